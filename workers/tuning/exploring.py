"""The runs that turn a fine-tuning into something to look at: predictions, and an embedding of each epoch."""

from typing import Any

from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.tuning.attributes import HELD_OUT, TRAINING, added_names
from topolens.analysis.tuning.names import tuned_name
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.submit import existing, submit

Request = tuple[str, dict[str, Any]]


def explore(actor: Actor, tuning: Run, layers: list[int] | None = None, every_epoch: bool = True) -> Run:
    """Queue them, and return the last epoch's embedding. The earlier epochs follow in the background."""
    last, project_id = tuning.parameters["epochs"], tuning.project_id
    predicted = submit(actor, project_id, *prediction(tuning, tuning.parameters["corpus"]))
    final = submit(actor, project_id, *embedding(actor, tuning, predicted, last, layers))
    if validation := tuning.parameters["validation"]:
        submit(actor, project_id, *prediction(tuning, validation))
    for epoch in range(last if every_epoch else 0):
        submit(actor, project_id, *embedding(actor, tuning, predicted, epoch, layers), background=True)
    return final


def explored(actor: Actor, tuning: Run) -> Run | None:
    """The last epoch's embedding, if `explore` has asked for it."""
    predicted = existing(actor, tuning.project_id, *prediction(tuning, tuning.parameters["corpus"]))
    last = tuning.parameters["epochs"]
    return predicted and existing(actor, tuning.project_id, *embedding(actor, tuning, predicted, last, None))


def prediction(tuning: Run, corpus_id: str) -> Request:
    model = tuned_name(tuning.id, tuning.parameters["epochs"])
    return "prediction", {"corpus": corpus_id, "model": model, "label": tuning.parameters["label"]}


def embedding(actor: Actor, tuning: Run, predicted: Run, epoch: int, layers: list[int] | None) -> Request:
    where = _side(actor, tuning, tuning.parameters["corpus"], TRAINING)
    model = tuned_name(tuning.id, epoch)
    return "embedding", {"corpus": predicted.id, "model": model, "where": where, "layers": layers}


def held_out_corpus(tuning: Run) -> str | None:
    asked = tuning.parameters
    return asked["validation"] or (asked["corpus"] if asked["held_out"] else None)


def attachment(actor: Actor, tuning: Run, graph: Run, start: bool) -> Run | None:
    """The held-out tokens placed on the graph. Without `start`, only if that has been asked for before."""
    ask = submit if start else existing
    if (corpus_id := held_out_corpus(tuning)) is None:
        return None
    if (predicted := ask(actor, tuning.project_id, *prediction(tuning, corpus_id))) is None:
        return None
    values = {"graph": graph.id, "corpus": predicted.id, "where": _side(actor, tuning, corpus_id, HELD_OUT)}
    return ask(actor, tuning.project_id, "attachment", values)


def _side(actor: Actor, tuning: Run, corpus_id: str, side: str) -> str:
    attributes = runs.finished(actor, corpus_id).result["attributes"]
    return f"{added_names(attribute_name(tuning.parameters['label']), attributes).split}={side}"
