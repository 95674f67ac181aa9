"""Read stored circuits, and the runs that were made from them."""

from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from pydantic import TypeAdapter

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.circuits.circuit import Circuit
from topolens.analysis.circuits.labels import built_in_label
from topolens.analysis.circuits.profiles import Survey
from topolens.i18n import _
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

CIRCUIT_KINDS = ("circuit", "imported_circuit")
TRANSCODER_KINDS = ("transcoder", "published_transcoder")
SURVEY_JSON = TypeAdapter(Survey)


@files.remembered(16)
def load_circuit(run: Run) -> Circuit:
    circuit = Circuit.from_arrays(files.read_arrays(run, "circuit"))
    return replace(circuit, model=run.parameters.get("model", circuit.model))


def summary_of(circuit: Circuit) -> dict[str, Any]:
    """The result of a run that holds this circuit."""
    top = {
        "prompt": circuit.prompt,
        "token": circuit.top_logit.text,
        "probability": circuit.top_logit.probability,
    }
    return top | {"nodes": len(circuit.nodes), "edges": circuit.edges.nnz} | asdict(circuit.scores)


@files.remembered(16)
def load_survey(run: Run) -> Survey:
    return SURVEY_JSON.validate_json(files.read(run, "survey"))


def made_from(actor: Actor, run: Run, kind: str, *statuses: str) -> list[Run]:
    """Newest first."""
    return runs.search(actor, run.project_id, [kind], statuses, made_from=run.id)


def labels_of(actor: Actor, survey: Run, units: list[str]) -> dict[str, Explanation]:
    """By unit: the LLM's latest label where it has written one, and else the built-in one."""
    written = {
        unit: label
        for run in reversed(made_from(actor, survey, "feature_labels", "done"))
        for unit, label in run.result["labels"].items()
    }
    found = load_survey(survey)
    return {
        unit: Explanation.from_json(written[unit]) if unit in written else built_in_label(found, unit)
        for unit in units
        if unit in found.profiles
    }


def transcoder_title(run: Run) -> str:
    if run.kind == "published_transcoder":
        return PurePath(run.parameters["name"]).name
    return _("{recipe} transcoder {id}").format(recipe=run.parameters["recipe"], id=run.id[-4:])


def nodes_target(actor: Actor, run: Run, ids: list[str]) -> Target:
    """Some nodes of a circuit, or with none the whole of it."""
    circuit = load_circuit(run)
    names = [circuit.name(circuit.node(id)) for id in sorted(set(ids))]
    label = ", ".join(names[:4]) + ("…" if names[4:] else "") if names else _("Circuit")
    kind = "circuit_nodes" if ids else "circuit"
    return targets.point_at(actor, run, kind, {"nodes": sorted(set(ids))}, f"{label} · {circuit.prompt[:80]}")
