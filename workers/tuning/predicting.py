"""Derive a corpus that has a model's predictions as attributes."""

from typing import Any

import numpy as np

from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.loading import load_model
from topolens.analysis.tuning.attributes import HELD_OUT, RIGHT, TRAINING, added_names, with_predictions
from topolens.analysis.tuning.predicting import predict
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.database import transaction
from topolens.models.runs import files, runs
from topolens.workers.corpus.importing import corpus_facts
from topolens.workers.job import Job


def label_corpus(job: Job) -> dict[str, Any]:
    asked, corpus = job.parameters, load_corpus(job.inputs["corpus"])
    label = attribute_name(asked.label)
    token_ids = corpus.select(asked.where or (label if label in corpus.tokens else None))
    model = load_model(asked.model, "tokens")
    job.used_model(model.name, model.revision)
    job.step(_("Labelling {count:,} tokens").format(count=len(token_ids)))
    labelled = with_predictions(corpus, label, predict(model, corpus, token_ids, job.progress), _split(job))
    job.write("corpus", labelled.to_bytes())
    names = added_names(label, corpus.attributes)
    outcomes = labelled.tokens[names.outcome].dropna() if label in corpus.tokens else ()
    accuracy = float(np.mean(np.asarray(outcomes) == RIGHT)) if len(outcomes) else None
    return corpus_facts(labelled) | {"accuracy": accuracy, "added": names._asdict()}


def _split(job: Job) -> dict[str, np.ndarray]:
    """The sides of the model's training that lie in this corpus."""
    if (tuning := job.inputs.get("model")) is None:
        return {}
    with transaction() as session:
        sources = runs.inputs(session, tuning)
    homes = {TRAINING: sources["corpus"], HELD_OUT: sources.get("validation", sources["corpus"])}
    sides = files.read_arrays(tuning, "split")
    return {side: ids for side, ids in sides.items() if homes[side].id == job.inputs["corpus"].id}
