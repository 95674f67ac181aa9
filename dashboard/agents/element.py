"""The panel that explains a selection, verifies the explanation, and offers others.

The Store `state` names the selection and the explanation on show. Each region is drawn by its own callback,
so a verification that arrives never wipes a form that is being filled in.
"""

from typing import Any

from dash import ALL, MATCH, Input, Output, State, dcc, html

from topolens.dashboard.agents import tools
from topolens.dashboard.agents.display import explanation_view, fold, verdict_tag, writer_tag
from topolens.dashboard.agents.requests import ask_or_find, may_ask, selection_of, verification_for
from topolens.dashboard.agents.tools import part, show_button
from topolens.dashboard.agents.verification import verification_view
from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.runs.progress import run_progress
from topolens.i18n import _
from topolens.models.agents.stored import EXPLANATION_KINDS, explanation_of, explanations_of, verification_of
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.schema import new_id
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.kind import page_of


def element_panel(
    actor: Actor, target: Target, other: Target | None = None, shown: Run | None = None
) -> html.Section:
    """Opens on `shown`, or the latest edit, or the built-in explanation."""
    key = new_id()
    state = {"element": target.id, "other": other and other.id, "run": shown and shown.id}
    stores = [dcc.Store(id=part(key, name)) for name in ("written", "tested", "ranked", "tool")]
    regions = [html.Div(id=part(key, name)) for name in ("text", "verification", "buttons", "form", "others")]
    return html.Section(
        [*regions, dcc.Store(id=part(key, "state"), data=state), dcc.Store(id=part(key, "shown")), *stores],
        className="agent-panel",
    )


@callback(
    Output(part(MATCH, "text"), "children"),
    Output(part(MATCH, "buttons"), "children"),
    Output(part(MATCH, "shown"), "data"),
    Input(part(MATCH, "state"), "data"),
    Input(part(MATCH, "written"), "data"),
)
def draw_text(actor: Actor, state: dict[str, Any], _written: Any) -> tuple[Any, Any, str | None]:
    key, (element, other) = tools.panel_key(), _selection(actor, state)
    title = html.H2(_("Comparison") if other else _("Explanation"))
    run = runs.get(actor, state["run"], *EXPLANATION_KINDS) if state["run"] else _first(actor, element, other)
    if run is None:
        advice = _("Nobody has explained this yet. An annotator or editor does so by selecting it.")
        return [title, html.P(advice, className="muted")], None, None
    if run.status != "done":
        back = show_button(key, "", _("Back to the first explanation")) if state["run"] else None
        return [title, run_progress(actor, run, part(key, "written")), back], None, None
    explanation = explanation_of(run)
    head = [title, writer_tag(explanation, run.author.name)]
    if original := run.parameters.get("original"):
        head.append(show_button(key, original, _("Show the original"), "head"))
    head.append(html.A(_("Details"), href=page_of(run), className="agent-details"))
    buttons = tools.buttons(actor, key, run) if may_ask(actor, run.project_id) else None
    return [html.Div(head, className="actions"), explanation_view(explanation)], buttons, run.id


@callback(
    Output(part(MATCH, "verification"), "children"),
    Output(part(MATCH, "others"), "children"),
    Input(part(MATCH, "shown"), "data"),
    Input(part(MATCH, "tested"), "data"),
    State(part(MATCH, "state"), "data"),
    prevent_initial_call=True,
)
def draw_verification(
    actor: Actor, shown: str | None, _tested: Any, state: dict[str, Any]
) -> tuple[Any, Any]:
    if shown is None:
        return None, None
    key, run = tools.panel_key(), runs.finished(actor, shown, *EXPLANATION_KINDS)
    others = [
        _other(actor, key, each)
        for each in explanations_of(actor, *_selection(actor, state))
        if each.id != run.id
    ]
    title = _("Other explanations of this selection ({count})").format(count=len(others))
    listed = fold(title, html.Ul(others, className="choices")) if others else None
    if (test := verification_for(actor, run)) is None:
        return html.P(_("Not verified yet."), className="muted"), listed
    if test.status != "done":
        return run_progress(actor, test, part(key, "tested")), listed
    return verification_view(test.result), listed


@callback(
    Output(part(MATCH, "state"), "data"),
    Input({"agent": MATCH, "show": ALL, "at": ALL}, "n_clicks"),
    State(part(MATCH, "state"), "data"),
    prevent_initial_call=True,
)
def show(actor: Actor, _clicks: list[int | None], state: dict[str, Any]) -> dict[str, Any]:
    return state | {"run": clicked()["show"]}


def _selection(actor: Actor, state: dict[str, Any]) -> tuple[Target, Target | None]:
    element, *other = selection_of(actor, state)
    return element, other[0] if other else None


def _first(actor: Actor, element: Target, other: Target | None) -> Run | None:
    known = explanations_of(actor, element, other)
    if edit := next((run for run in known if run.parameters.get("original")), None):
        return edit
    built_in = ask_or_find(
        actor, element.project_id, "explanation", element=element.id, other=other and other.id
    )
    return built_in or next(iter(known), None)


def _other(actor: Actor, key: str, run: Run) -> html.Li:
    explanation, test = explanation_of(run), verification_of(actor, run)
    tags = [writer_tag(explanation, run.author.name), test and verdict_tag(test.result["verdict"])]
    line = html.Div([*tags, show_button(key, run.id, _("Show"))], className="actions")
    return html.Li([line, html.P(explanation.text)])
