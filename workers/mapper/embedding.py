"""Embed a corpus, writing each block of vectors as it is made."""

import time
from typing import Any

from topolens.analysis.embeddings.embedding import plan_embedding
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.workers.corpus.estimating import arithmetic, model_shape, why_too_large
from topolens.workers.job import Job


def embed(job: Job) -> dict[str, Any]:
    asked = job.parameters
    job.step(_("Loading the model; the first use downloads it"))
    corpus = load_corpus(job.inputs["corpus"])
    plan = plan_embedding(corpus, asked.model, asked.layers, asked.where, asked.pooling)
    if refusal := why_too_large(len(plan.token_ids), len(plan.layers), plan.width, on_worker=True):
        raise InputError(refusal)
    started, shape = time.monotonic(), model_shape(plan.model)
    job.used_model(plan.model, plan.revision)
    job.step(_("Embedding {count:,} tokens").format(count=len(plan.token_ids)))
    job.write_arrays("tokens", {"token_ids": plan.token_ids, "windowed": plan.windowed})
    for block in plan.blocks(job.progress):
        for layer, vectors in block.items():
            job.write_rows(f"layer-{layer}", vectors)
    return {
        "tokens": len(plan.token_ids),
        "layers": plan.layers,
        "width": plan.width,
        "model": plan.model,
        "pooling": asked.pooling,
        "notices": plan.notices,
        # Later estimates take their speed from these two.
        "seconds": time.monotonic() - started,
        "flops": shape and arithmetic(corpus, plan.token_ids, shape, max(plan.layers)),
    }
