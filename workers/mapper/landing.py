"""Find where a typed word lands in a graph."""

from typing import Any

from sklearn.metrics import pairwise_distances_argmin_min

from topolens.analysis.corpus.focus import typed_sentence
from topolens.analysis.embeddings.embedding import embed_spans
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper.elements import ids_of
from topolens.models.mapper.stored import load_graph
from topolens.workers.job import Job


def land(job: Job) -> dict[str, Any]:
    graph = load_graph(job.inputs["graph"])
    cloud: Any = graph.cloud
    if cloud.model is None:
        raise InputError(_("These vectors came ready-made, so there is no model to read a new sentence."))
    text, start, end = typed_sentence(job.parameters.sentence)
    job.step(_("Reading the sentence"))
    vector = embed_spans(cloud.model, [text], [(start, end)], cloud.layer, cloud.pooling)
    if location := graph.locate(vector)[0]:
        row, distance = location.row, location.distance
    else:
        rows, distances = pairwise_distances_argmin_min(vector, cloud.vectors, metric=graph.settings.metric)
        row, distance = rows[0], distances[0]
    return {
        "nodes": location.nodes if location else [],
        "token": int(ids_of(graph)[row]),
        "distance": float(distance),
    }
