"""What the buttons of a circuit's page do. Each gives the changes to the view that follow from it."""

from collections.abc import Callable
from typing import Any

from dash import Input, Output, State

from topolens import i18n
from topolens.dashboard.callbacks import callback, clicked, go_to, in_browser
from topolens.dashboard.circuits.narrative import subject_of
from topolens.dashboard.circuits.scene import Scene, View
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.agents import consent
from topolens.models.circuits import marks
from topolens.models.circuits.stored import CIRCUIT_KINDS
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.schema import new_id
from topolens.models.team.actor import Actor
from topolens.workers.circuits.kinds import MOST_LLM_LABELS
from topolens.workers.kind import validated
from topolens.workers.submit import submit

Values = dict[str, Any]


def _submit(scene: Scene, kind: str, **values: Any) -> Run:
    return submit(scene.actor, scene.run.project_id, kind, {"circuit": scene.run.id} | values)


def _writer(scene: Scene) -> Values:
    return {"llm": consent.status(scene.actor, scene.run.project_id).setup, "language": i18n.language.get()}


def _pin(scene: Scene, asked: Values) -> Values:
    for id in scene.selected:
        if id in scene.markup.pinned:
            marks.remove(scene.actor, scene.run, id, is_group=False)
        else:
            marks.pin(scene.actor, scene.run, id)
    return {}


def _group(scene: Scene, asked: Values) -> Values:
    return {"group": marks.group(scene.actor, scene.run, asked["group"] or "", scene.selected), "node": ""}


def _ungroup(scene: Scene, asked: Values) -> Values:
    marks.remove(scene.actor, scene.run, scene.view.group, is_group=True)
    return {"group": ""}


def _intervene(scene: Scene, asked: Values) -> Values:
    if asked["factor"] is None and scene.view.view == "ablation" and not asked["contrast"]:
        raise InputError(_("The factor must be a number. 0 ablates."))
    change = {"contrast": asked["contrast"]} if asked["contrast"] else {"factor": asked["factor"] or 0}
    run = _submit(scene, "intervention", nodes=asked.get("nodes"), top=asked.get("top"), **change)
    return {"view": "ablation", "test": run.id}


def _curve(scene: Scene, asked: Values) -> Values:
    return {"test": _submit(scene, "faithfulness_curve", contrast=asked["contrast"] or None).id}


def _survey(scene: Scene, asked: Values) -> Values:
    _submit(scene, "feature_survey", corpus=asked.get("corpus"))
    return {}


def _label(scene: Scene, asked: Values) -> Values:
    values = {
        "survey": scene.survey_run and scene.survey_run.id,
        "units": list(scene.labels)[:MOST_LLM_LABELS],
    }
    submit(scene.actor, scene.run.project_id, "feature_labels", values | _writer(scene))
    return {}


def _narrate(scene: Scene, asked: Values) -> Values:
    survey = scene.survey_run.id if scene.survey_run and scene.view.view == "feature" else None
    return {
        "told": _submit(scene, "circuit_narrative", **subject_of(scene), survey=survey, **_writer(scene)).id
    }


def _colour(scene: Scene, asked: Values) -> Values:
    run = _submit(
        scene, "feature_activation", embedding=asked.get("embedding"), node=scene.focus and scene.focus.id
    )
    go_to(f"/projects/{run.project_id}/mapper?embedding={run.parameters['embedding']}&colour=run:{run.id}")
    return {}


ACTIONS: dict[str, Callable[[Scene, Values], Values]] = {
    action.__name__.lstrip("_"): action
    for action in (_pin, _group, _ungroup, _intervene, _curve, _survey, _label, _narrate, _colour)
}


@callback(
    Output("circuit-changes", "data"),
    Input("circuit-asked", "data"),
    State("circuit-run", "data"),
    State("circuit-view", "data"),
    *(State(f"circuit-{name}", "value", allow_optional=True) for name in ("group", "factor", "contrast")),
    prevent_initial_call=True,
)
def act(
    actor: Actor, button: Values, run_id: str, view: Values, group: str, factor: float, contrast: str
) -> Values:
    clicked()
    scene = Scene(actor, runs.finished(actor, run_id, *CIRCUIT_KINDS), validated(View, view))
    typed = {"group": group, "factor": factor, "contrast": contrast}
    return {"changes": ACTIONS[button["do"]](scene, button["with"] | typed), "once": new_id()}


in_browser("circuits.change", Input("circuit-changes", "data"), prevent_initial_call=True)
