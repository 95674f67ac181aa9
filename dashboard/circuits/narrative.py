"""The checked narrative of a circuit, a subnetwork or a feature."""

from typing import Any

from dash import html

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.circuits.stories import facts_of, narrate_circuit
from topolens.dashboard.circuits.controls import do, show
from topolens.dashboard.circuits.scene import Scene
from topolens.dashboard.narratives.display import narrative_heading, narrative_view
from topolens.dashboard.runs.progress import run_progress
from topolens.i18n import _
from topolens.models.agents import consent
from topolens.models.circuits.stored import made_from


def subject_of(scene: Scene) -> dict[str, Any]:
    """As a `circuit_narrative` run names it."""
    view = scene.view
    if not scene.focus or view.view not in ("subnetwork", "feature"):
        return {"view": "circuit"}
    reach = {"direction": view.direction, "depth": view.depth} if view.view == "subnetwork" else {}
    return {"view": view.view, "node": scene.focus.id, **reach}


def story_of(scene: Scene) -> Explanation:
    if scene.told and scene.told.status == "done":
        return Explanation.from_json(scene.told.result["explanation"])
    return narrate_circuit(facts_of(scene.circuit, **subject_of(scene), survey=scene.survey))


def _other_writer(scene: Scene) -> html.Button | None:
    if scene.told:
        return show(_("Built-in narrative"), told="")
    for run in made_from(scene.actor, scene.run, "circuit_narrative", "done"):
        if run.parameters["llm"] and subject_of(scene).items() <= run.parameters.items():
            return show(_("The LLM's narrative"), told=run.id)
    llm = consent.status(scene.actor, scene.run.project_id)
    return (
        do(_("Ask {model}").format(model=llm.model), "narrate")
        if llm.enabled and scene.may("annotator")
        else None
    )


def narrative_section(scene: Scene) -> html.Section:
    told = scene.told
    waiting = run_progress(scene.actor, told, "circuit-done") if told and told.status != "done" else None
    return html.Section([narrative_heading(), waiting, narrative_view(story_of(scene)), _other_writer(scene)])
