"""Store files and what they hold, as runs. A file is read first, so one that is refused leaves nothing."""

import hashlib
from pathlib import PureWindowsPath
from typing import Any

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.reading import read_corpus
from topolens.analysis.corpus.vectors import read_vectors
from topolens.analysis.embeddings.cloud import Cloud
from topolens.models.provenance import activity
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers import delivery
from topolens.workers.job import Job
from topolens.workers.kind import page_of
from topolens.workers.submit import record

NamedFile = tuple[str, bytes]


def corpus_facts(corpus: Corpus) -> dict[str, Any]:
    """The result of a run that makes a corpus."""
    return {
        "tokens": len(corpus.tokens),
        "sentences": len(corpus.sentences),
        "attributes": {name: int(corpus.tokens[name].notna().sum()) for name in corpus.attributes},
        "notices": corpus.notices,
    }


def file_name(given: str | None) -> str:
    """The name without its folders, short enough to store, and with its ending."""
    return "".join(filter(str.isprintable, PureWindowsPath(given or "").name))[-255:] or "corpus"


def _upload(actor: Actor, project_id: str, name: str, data: bytes) -> Run:
    described = {"name": file_name(name), "sha256": hashlib.sha256(data).hexdigest()}
    return record(actor, project_id, "upload", described, {"bytes": len(data)}, {"file": [data]})


def import_corpus(
    actor: Actor, project_id: str, name: str, data: bytes, options: ReadOptions | None = None
) -> Run:
    """The caller commits."""
    projects.require(actor, project_id, "editor")
    options = options or ReadOptions()
    corpus = read_corpus(data, name=name, **dict(options))
    # Packed before the first write, which on SQLite makes other writers wait.
    facts, stored = corpus_facts(corpus), {"corpus": [corpus.to_bytes()]}
    values = {"file": _upload(actor, project_id, name, data).id, "name": file_name(name), "options": options}
    run = record(actor, project_id, "corpus", values, facts, dict(stored))
    activity.record(actor, project_id, "corpus.import", label=file_name(name), url=page_of(run))
    return run


def import_vectors(
    actor: Actor,
    project_id: str,
    vectors: NamedFile,
    metadata: NamedFile | None = None,
    array: str | None = None,
    options: ReadOptions | None = None,
) -> Run:
    """Store them as an embedding with the single layer 0, commit, and queue its graph."""
    projects.require(actor, project_id, "editor")
    options = options or ReadOptions()
    cloud = _cloud(vectors, metadata, array, options)
    assert cloud.corpus is not None and cloud.token_ids is not None
    name, matrix = file_name(vectors[0]), cloud.vectors.astype("<f4", copy=False)
    upload = _upload(actor, project_id, *vectors)
    table = _upload(actor, project_id, *metadata) if metadata else upload
    values = {"file": table.id, "name": table.parameters["name"], "options": options}
    corpus = record(
        actor,
        project_id,
        "corpus",
        values | {"vectors": upload.id, "array": array},
        corpus_facts(cloud.corpus),
        {"corpus": [cloud.corpus.to_bytes()]},
    )
    shape = {"tokens": len(matrix), "width": matrix.shape[1], "layers": [0]}
    run = record(
        actor,
        project_id,
        "vectors",
        {"file": upload.id, "corpus": corpus.id, "name": name, "array": array},
        shape | {"model": None, "pooling": "mean", "notices": []},
        {"tokens": [files.pack_arrays({"token_ids": cloud.token_ids})], "layer-0": [matrix.tobytes()]},
    )
    activity.record(actor, project_id, "vectors.import", label=name, url=page_of(run))
    actor.session.commit()
    delivery.deliver()
    return run


def _cloud(vectors: NamedFile, metadata: NamedFile | None, array: str | None, options: ReadOptions) -> Cloud:
    table_name, table = metadata or (None, None)
    names = {"name": vectors[0], "metadata_name": table_name, "array": array}
    return read_vectors(vectors[1], table, **names, **dict(options))


def read(job: Job) -> dict[str, Any]:
    """Read a file that is already stored."""
    asked, table, vectors = job.parameters, job.inputs["file"], job.inputs.get("vectors")
    if vectors is None:
        corpus = read_corpus(files.read(table, "file"), name=asked.name, **dict(asked.options))
    else:
        metadata = None if table.id == vectors.id else (asked.name, files.read(table, "file"))
        cloud = _cloud(
            (vectors.parameters["name"], files.read(vectors, "file")), metadata, asked.array, asked.options
        )
        assert cloud.corpus is not None
        corpus = cloud.corpus
    job.write("corpus", corpus.to_bytes())
    return corpus_facts(corpus)
