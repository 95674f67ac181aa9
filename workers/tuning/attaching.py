"""Place tokens that a graph was not built from, such as held-out ones, on its nodes."""

from typing import Any

import numpy as np

from topolens.analysis.embeddings.embedding import plan_embedding
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import load_graph
from topolens.workers.job import Job

_AT_ONCE = 2000


def attach(job: Job) -> dict[str, Any]:
    graph = load_graph(job.inputs["graph"])
    cloud = graph.cloud
    assert cloud.model is not None and cloud.layer is not None
    corpus, where = load_corpus(job.inputs["corpus"]), job.parameters.where
    plan = plan_embedding(corpus, cloud.model, [cloud.layer], where, cloud.pooling)
    job.used_model(plan.model, plan.revision)
    job.step(_("Embedding {count:,} tokens").format(count=len(plan.token_ids)))
    found = []
    for block in plan.blocks(job.progress):
        vectors = block[cloud.layer]
        for start in range(0, len(vectors), _AT_ONCE):
            found += graph.locate(vectors[start : start + _AT_ONCE])
    places = [
        (token, node) for token, at in zip(plan.token_ids, found, strict=True) if at for node in at.nodes
    ]
    job.write_arrays(
        "attached", {"token_ids": plan.token_ids, "places": np.array(places, int).reshape(-1, 2)}
    )
    return {"tokens": len(found), "attached": sum(at is not None for at in found), "notices": plan.notices}
