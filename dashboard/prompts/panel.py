"""One view of a result: its picture, its narrative, and the notes on it. Also the same as a tile.

With the built-in narrative, notes and pins go to the view. An LLM's narrative has its own.
"""

from dataclasses import dataclass
from typing import Any

from dash import ALL, MATCH, Input, Output, State, ctx, dcc, html
from pydantic import BaseModel, Field

from topolens import i18n
from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.attribution.result import Attribution
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.functions.result import Placement
from topolens.analysis.influence.result import Influence
from topolens.analysis.narratives.facts import Facts
from topolens.analysis.narratives.narrating import narrate
from topolens.analysis.narratives.views import VIEW_NAMES, Result, View, facts_of
from topolens.analysis.prompts.sequence import Unit
from topolens.dashboard.attribution.contrast import contrast_form
from topolens.dashboard.attribution.pictures import Control, attribution_picture, deletion_picture, heatmap
from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.functions.pictures import causal_picture, placement_picture
from topolens.dashboard.influence.pictures import influence_picture
from topolens.dashboard.narratives.display import narrative_heading, narrative_view
from topolens.dashboard.notes.thread import notes_on
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tiles import tile
from topolens.i18n import N_, _, reworded
from topolens.models.agents import consent
from topolens.models.prompts.stored import RESULT_KINDS, result_of, study_of
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.schema import new_id
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated
from topolens.workers.submit import submit

UNITS: dict[Unit, tuple[str, str]] = {
    "token": (N_("Tokens"), N_("The pieces of words that the model reads and writes.")),
    "word": (N_("Words"), N_("Each word gathers the scores of its tokens.")),
    "sentence": (N_("Sentences"), N_("Each sentence gathers the scores of its tokens.")),
}


class Focus(BaseModel):
    """The part of a result that is shown and told."""

    view: View | None = None
    unit: Unit = "word"
    output: int | None = Field(default=None, ge=0)  # by default the contrasted one, or the first


@dataclass(frozen=True)
class Shown:
    run: Run
    result: Result
    facts: Facts
    anchor: dict[str, Any]  # the focus, with nothing left open

    @classmethod
    def of(cls, run: Run, focus: Focus) -> "Shown":
        result, output = result_of(run), focus.output or 0
        if isinstance(result, Attribution) and result.contrast and focus.output is None:
            token = len(result.prompt) + result.contrast.output
            output = sum(span.end <= token for span in result.by(focus.unit).outputs)
        facts = facts_of(result, focus.view, focus.unit, output)
        return cls(run, result, facts, {"view": facts.view, "unit": focus.unit, "output": output})

    def picture(self, control: Control | None = None) -> list[Any]:
        result, facts = self.result, self.facts
        if isinstance(result, Attribution):
            return attribution_picture(
                result, result.by(self.anchor["unit"]), self.anchor["output"], facts, control
            )
        if isinstance(result, DeletionTest):
            return deletion_picture(result, facts)
        if isinstance(result, Influence):
            return influence_picture(result, facts)
        return (
            placement_picture(result, facts)
            if isinstance(result, Placement)
            else causal_picture(result, facts)
        )

    def story(self, narrative: Run | None) -> Explanation:
        if narrative and narrative.status == "done":
            return Explanation.from_json(narrative.result["explanation"])
        return narrate(self.result, **self.anchor)


def view_panel(actor: Actor, run: Run, focus: Focus, narrative: Run | None = None) -> html.Div:
    key = new_id()
    content = _content(actor, key, Shown.of(run, focus), narrative, False)
    return html.Div(
        [
            html.Div(content, id={"panel": key, "part": "content"}),
            dcc.Store(id={"panel": key, "part": "done"}),
        ]
    )


def _target(actor: Actor, shown: Shown, narrative: Run | None) -> Target:
    subject = study_of(actor, shown.run).prompt or shown.facts.context.get("task", "")
    label = f"{_(VIEW_NAMES[shown.anchor['view']])}: {subject[:60]}"
    if explained := shown.facts.context.get("explained"):
        label += f" → {explained[:30]}"
    if narrative and narrative.status == "done":
        return targets.point_at(actor, narrative, "explanation", {}, label)
    return targets.point_at(actor, shown.run, "view", shown.anchor, label)


def _earlier_by_llm(actor: Actor, shown: Shown) -> Run | None:
    for run in runs.search(actor, shown.run.project_id, ["narrative"], ["done"], made_from=shown.run.id):
        if run.parameters["llm"] and shown.anchor.items() <= run.parameters.items():
            return run
    return None


def _content(actor: Actor, key: str, shown: Shown, narrative: Run | None, with_heatmap: bool) -> html.Div:
    def control(action: str) -> dict[str, Any]:
        return {"id": {"panel": key, "do": action}}

    def button(label: Any, action: str, active: bool = False, **props: Any) -> html.Button:
        return html.Button(
            label, className="btn btn-light btn-sm" + " active" * active, **control(action), **props
        )

    run, picture, unit = shown.run, shown.picture(control), shown.anchor["unit"]
    if isinstance(shown.result, Attribution):
        grouped = shown.result.by(unit)
        units = [
            button(_(name), f"unit {each}", each == unit, **{"data-meaning": _(meaning)})
            for each, (name, meaning) in UNITS.items()
        ]
        switches = [html.Div(units, className="btn-group"), button(_("Heatmap"), "heatmap", with_heatmap)]
        text, *details = picture
        picture = [
            html.Div(switches, className="actions view-switches"),
            text,
            heatmap(grouped) if with_heatmap else None,
            *details,
            contrast_form(actor, run, shown.result, grouped.outputs[shown.anchor["output"]]),
        ]
    notices = [
        html.P(reworded(notice), className="prompt-notice") for notice in getattr(shown.result, "notices", [])
    ]

    llm, target = consent.status(actor, run.project_id), _target(actor, shown, narrative)
    if narrative:
        other = button(_("Built-in narrative"), "built-in")
    elif _earlier_by_llm(actor, shown):
        other = button(_("The LLM's narrative"), "earlier")
    elif llm.enabled and projects.may(actor, run.project_id, "annotator"):
        other = button(_("Ask {model}").format(model=llm.model), "llm")
    else:
        other = None
    waiting = narrative is not None and narrative.status != "done"
    source = html.A(_("How it was made"), href=record_url(target.run), className="small")
    side = [
        narrative_heading(),
        run_progress(actor, narrative, {"panel": key, "part": "done"}) if narrative and waiting else None,
        narrative_view(shown.story(narrative)),
        html.Div([pin_button(actor, target), other, source], className="actions view-actions"),
        notes_on(actor, target),
    ]
    state = {
        "run": run.id,
        "focus": shown.anchor,
        "narrative": narrative and narrative.id,
        "heatmap": with_heatmap,
    }
    parts = [html.Div(picture + notices, className="view-picture"), html.Div(side, className="view-side")]
    return html.Div(
        [*parts, dcc.Store(id={"panel": key, "part": "state"}, data=state)], className="view-panel"
    )


@callback(
    Output({"panel": MATCH, "part": "content"}, "children"),
    Input({"panel": MATCH, "do": ALL}, "n_clicks"),
    Input({"panel": MATCH, "part": "done"}, "data"),
    State({"panel": MATCH, "part": "state"}, "data"),
    prevent_initial_call=True,
)
def act(actor: Actor, clicks: list[int | None], done: Any, state: dict[str, Any]) -> html.Div:
    action, _space, argument = clicked().get("do", "").partition(" ")
    run, focus = runs.finished(actor, state["run"], *RESULT_KINDS), state["focus"]
    if action in ("unit", "output"):
        focus = {**focus, "output": None, action: argument}
    shown, narrative = Shown.of(run, validated(Focus, focus)), None
    if action == "llm":
        setup = consent.status(actor, run.project_id).setup
        asked = {"result": run.id, **shown.anchor, "llm": setup, "language": i18n.language.get()}
        narrative = submit(actor, run.project_id, "narrative", asked)
    elif action == "earlier":
        narrative = _earlier_by_llm(actor, shown)
    elif action in ("", "heatmap") and state["narrative"]:
        narrative = runs.get(actor, state["narrative"], "narrative")
    key = ctx.outputs_list["id"]["panel"]
    return _content(actor, key, shown, narrative, state["heatmap"] != (action == "heatmap"))


@tile(*RESULT_KINDS, "narrative")
def view_tile(actor: Actor, target: Target, view: dict[str, Any]) -> html.Div:
    run, narrative, focus = target.run, None, target.anchor
    if run.kind == "narrative":
        run, narrative, focus = runs.inputs(actor.session, run)["result"], run, run.parameters
    shown = Shown.of(run, validated(Focus, focus))
    return html.Div(
        [*shown.picture(), narrative_view(shown.story(narrative))], className="view-panel view-tile"
    )
