"""Read stored embeddings and graphs.

An embedding has the input `corpus`, the files `tokens` and `layer-N`, and in its result `tokens`, `layers`,
`width`, `model` (None for ready-made vectors), `pooling` and `notices`.
"""

import numpy as np

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.graph import Graph
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.database import transaction
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run

EMBEDDING_KINDS = ("embedding", "vectors")


def corpus_of(embedding: Run) -> Corpus:
    return load_corpus(runs.source(embedding, "corpus"))


@files.remembered(32)
def token_ids(embedding: Run) -> np.ndarray:
    return files.read_arrays(embedding, "tokens")["token_ids"]


def layers_by_interest(embedding: Run) -> list[int]:
    """Outwards from two thirds of the way up, where a word's senses tend to be furthest apart."""
    layers = embedding.result["layers"]
    return sorted(layers, key=lambda layer: abs(layer - max(layers) * 2 / 3))


def check_layer(embedding: Run, layer: int) -> None:
    if layer not in (layers := embedding.result["layers"]):
        message = _("Layer {layer} was not embedded. These were: {layers}.")
        raise InputError(message.format(layer=layer, layers=", ".join(map(str, layers))))


@files.remembered(3)
def load_cloud(embedding: Run, layer: int) -> Cloud:
    check_layer(embedding, layer)
    facts = embedding.result
    vectors = files.read_matrix(embedding, f"layer-{layer}", (facts["tokens"], facts["width"]))
    return Cloud(vectors, corpus_of(embedding), token_ids(embedding), facts["model"], layer, facts["pooling"])


class StoredCloud(Cloud):
    """Reads its vectors only when they are used, which showing a graph never does."""

    embedding: Run

    def __init__(self, embedding: Run, layer: int) -> None:
        facts = {name: embedding.result[name] for name in ("model", "pooling")}
        known = {"corpus": corpus_of(embedding), "token_ids": token_ids(embedding), "layer": layer}
        vars(self).update(facts, **known, embedding=embedding)

    @property
    def vectors(self) -> np.ndarray:
        return load_cloud(self.embedding, self.layer).vectors

    def __len__(self) -> int:
        return self.embedding.result["tokens"]


@files.remembered(32)
def load_graph(run: Run) -> Graph:
    cloud = StoredCloud(runs.source(run, "embedding"), run.parameters["layer"])
    return Graph.from_arrays(cloud, files.read_arrays(run, "graph"))


@files.remembered(32)
def load_layout(run: Run) -> np.ndarray:
    return files.read_arrays(run, "layout")["positions"]


@files.remembered(16)
def load_projection(run: Run) -> dict[str, np.ndarray]:
    return files.read_arrays(run, "projection")


@files.remembered(1024)
def root_corpus(run: Run) -> Run:
    """The imported corpus whose token ids this graph, embedding or corpus uses."""
    with transaction() as session:
        while parent := next(filter(None, map(runs.inputs(session, run).get, ("corpus", "embedding"))), None):
            run = parent
    return run
