from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from topolens.analysis.influence.documents import Document, corpus_documents, read_documents
from topolens.analysis.influence.index import SHARD, PassageIndex, embed_documents, nearest
from topolens.analysis.influence.result import MULTILINGUAL_ENCODER
from topolens.analysis.influence.training_data import SOURCES, fetch_sample, source_for
from topolens.analysis.loading import locate
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.influence import stored
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.workers.job import Job


def index(job: Job) -> dict[str, Any]:
    job.step(_("Loading the model; the first use downloads it"))
    revision = locate(MULTILINGUAL_ENCODER)[1]
    encoder = f"{MULTILINGUAL_ENCODER}@{revision}"
    job.used_model(encoder, revision)
    job.step(_("Reading the documents"))
    passages = 0
    with _documents(job) as (documents, count):
        for number, (shard, vectors) in enumerate(embed_documents(documents, encoder)):
            job.write(stored.shard_name(number), stored.PASSAGES.dump_json(shard))
            job.write("vectors", vectors.astype("<f2").tobytes())
            passages += len(shard)
            job.step(_("{count:,} passages indexed").format(count=passages))
            job.progress((shard[-1].document + 1) / count)
    sizes = {"documents": shard[-1].document + 1, "passages": passages, "width": vectors.shape[1]}
    return {**sizes, "shard": SHARD, "model": encoder}


@contextmanager
def _documents(job: Job) -> Iterator[tuple[Iterator[Document], int]]:
    """The documents, and how many there are."""
    if "corpus" in job.inputs:
        corpus = load_corpus(job.inputs["corpus"])
        yield corpus_documents(corpus), len(corpus.sentences)
    elif "file" in job.inputs:
        upload = job.inputs["file"]
        with TemporaryFile() as file:
            file.writelines(files.stream(upload, "file"))
            file.seek(0)
            count = 0  # counting first finds a faulty line before hours of encoding
            for _document in read_documents(file, upload.parameters["name"]):
                count += 1
                job.progress(0)
            file.seek(0)
            yield read_documents(file, upload.parameters["name"]), count
    else:
        yield fetch_sample(job.parameters.training_data, job.parameters.documents), job.parameters.documents


@files.remembered(1)
def _index_of(collection: Run) -> PassageIndex:
    return PassageIndex(stored.vector_shards(collection))


def trace(job: Job) -> dict[str, Any]:
    asked, collection = job.parameters, job.inputs["collection"]
    encoder = collection.result["model"]
    job.used_model(encoder, str(collection.model_revision))
    found = nearest(
        _index_of(collection), partial(stored.passage_at, collection), asked.prompt, encoder, asked.count
    )
    source = collection.parameters["training_data"]
    if source and source == source_for(asked.model):
        found = replace(found, training_data=SOURCES[source].title)
    return asdict(found)
