from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from topolens.analysis.influence.documents import Document, corpus_documents, read_documents
from topolens.analysis.influence.index import SHARD, PassageIndex, embed_documents, nearest
from topolens.analysis.influence.result import MULTILINGUAL_ENCODER
from topolens.analysis.influence.size import WEB_PAGE, size_of
from topolens.analysis.influence.training_data import SOURCES, fetch_sample, source_for
from topolens.analysis.loading import locate
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.influence import stored
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.workers.influence.estimating import require_room
from topolens.workers.job import Job


def index(job: Job) -> dict[str, Any]:
    job.step(_("Reading the documents"))
    # Counting first finds a faulty line, or a lack of room, before hours of encoding.
    size = size_of(_documents(job, counting=True)) if job.inputs else WEB_PAGE.times(job.parameters.documents)
    require_room(size)
    job.step(_("Loading the model; the first use downloads it"))
    revision = locate(MULTILINGUAL_ENCODER)[1]
    encoder = f"{MULTILINGUAL_ENCODER}@{revision}"
    job.used_model(encoder, revision)
    passages = 0
    for number, (shard, vectors) in enumerate(embed_documents(_documents(job), encoder)):
        job.write(stored.shard_name(number), stored.PASSAGES.dump_json(shard))
        job.write("vectors", vectors.astype("<f2").tobytes())
        passages, documents = passages + len(shard), shard[-1].document + 1
        job.step(_("{count:,} passages indexed").format(count=passages))
        job.progress(passages / size.passages if job.inputs else documents / job.parameters.documents)
    sizes = {"documents": documents, "passages": passages, "width": vectors.shape[1]}
    return {**sizes, "shard": SHARD, "model": encoder}


def _documents(job: Job, counting: bool = False) -> Iterator[Document]:
    if corpus := job.inputs.get("corpus"):
        documents = corpus_documents(load_corpus(corpus))
    elif upload := job.inputs.get("file"):
        documents = read_documents(stored.open_upload(upload), upload.parameters["name"])
    else:
        documents = fetch_sample(job.parameters.training_data, job.parameters.documents)
    for document in documents:
        if counting:
            job.progress(0)  # where a cancelled run stops
        yield document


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
