"""Store a file and the corpus that it holds, as two runs."""

import hashlib
from typing import Any

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.reading import read_corpus
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.job import Job
from topolens.workers.submit import record


def _facts(corpus: Corpus) -> dict[str, Any]:
    return {
        "tokens": len(corpus.tokens),
        "sentences": len(corpus.sentences),
        "attributes": {name: int(corpus.tokens[name].notna().sum()) for name in corpus.attributes},
        "notices": corpus.notices,
    }


def import_corpus(
    actor: Actor, project_id: str, name: str, data: bytes, options: ReadOptions | None = None
) -> Run:
    """The file is read first, so a file that is refused leaves nothing behind."""
    projects.require(actor, project_id, "editor")
    options = options or ReadOptions()
    corpus = read_corpus(data, name=name, **dict(options))
    described = {"name": name, "sha256": hashlib.sha256(data).hexdigest()}
    upload = record(actor, project_id, "upload", described, {"bytes": len(data)}, {"file": [data]})
    values = {"file": upload.id, "name": name, "options": options}
    return record(actor, project_id, "corpus", values, _facts(corpus), {"corpus": [corpus.to_bytes()]})


def read(job: Job) -> dict[str, Any]:
    data = files.read(job.inputs["file"], "file")
    corpus = read_corpus(data, name=job.parameters.name, **dict(job.parameters.options))
    job.write("corpus", corpus.to_bytes())
    return _facts(corpus)
