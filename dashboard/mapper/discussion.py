"""What follows a selection once its details are on screen: the explanation, the notes and the pin."""

from typing import Any
from urllib.parse import urlencode

from dash import Input, Output, State, dcc, html

from topolens.analysis.mapper.notices import worded
from topolens.dashboard.agents.element import element_panel
from topolens.dashboard.agents.trajectory import trajectory_panel
from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback
from topolens.dashboard.mapper.controls import action
from topolens.dashboard.mapper.scene import Scene, scene_of
from topolens.dashboard.mapper.selection import selected, written
from topolens.dashboard.mapper.view import View
from topolens.dashboard.notes.thread import notes_on
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.widgets import facts, term
from topolens.i18n import _, numeral, reworded
from topolens.models.mapper.elements import target_of
from topolens.models.notes.carrying import Place, graph_notes
from topolens.models.notes.tables import Note
from topolens.models.provenance import log
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe, validated

MOST_NOTED = 12
PINNED = {"colour", "size", "width", "jaccard", "layout", "projection", "search", "only", "compare"}


def _target(actor: Actor, scene: Scene, run: Run, selection: str) -> Target | None:
    element = selected(actor, scene, selection)
    return target_of(actor, run, element) if element else None


def _figures(scene: Scene) -> list[Any]:
    summary = scene.summary
    loops = _("Independent cycles in the graph, not counting triangles whose nodes share a token.")
    shown = {
        _("Tokens"): _("{count:,}, of which {noise:,} are noise").format(count=scene.graph.size, **summary),
        _("Edges"): numeral(summary["edges"], ","),
        _("Loops"): summary["loops"] is not None and term(numeral(summary["loops"], ","), loops),
    }
    notices = [*map(reworded, scene.embedding.result["notices"]), *map(worded, scene.graph.notes)]
    return [facts(shown), *(html.P(notice, className="muted small mt-2 mb-0") for notice in notices)]


def _noted(scene: Scene, placed: list[tuple[Note, Place]]) -> list[Any]:
    links = []
    for note, place in placed:
        words = ", ".join(note.current.keywords) or note.current.claim or note.current.text
        selection = written(scene.graph, place.kind, place.nodes, note.target_id)
        links.append(action(words[:120], "set", css="btn-link mapper-noted", select=selection))
    return links


@callback(
    Output("mapper-explanation", "children"),
    Output("mapper-notes", "children"),
    Output("mapper-pin", "children"),
    Output("mapper-about", "children"),
    Input("mapper-view", "data"),
    prevent_initial_call=True,
)
def discuss(actor: Actor, asked: dict[str, Any]) -> tuple[Any, ...]:
    view = validated(View, asked)
    scene = scene_of(actor, view)
    if not (run := scene.run):
        keep = projects.may(actor, scene.embedding.project_id, "editor") and action(
            _("Keep and annotate"), "keep", css="btn-primary"
        )
        advice = html.P(
            _("This graph is a draft. Once it is kept, its parts can be explained and annotated."),
            className="muted",
        )
        return [advice, keep], None, None, html.Section(_figures(scene))
    element = _target(actor, scene, run, view.select)
    target = element or targets.point_at(actor, run, "graph", {}, describe(run))
    address = f"/projects/{run.project_id}/mapper?{urlencode(asked)}"
    if len(address) <= log.MAX_FACT:
        log.record_view(actor, run.project_id, address, target.label)
    pin, notes = (
        pin_button(actor, target, view.model_dump(include=PINNED, exclude_defaults=True)),
        notes_on(actor, target),
    )
    if element:
        return element_panel(actor, element, _target(actor, scene, run, view.compare)), notes, pin, None
    placed = graph_notes(actor, run, MOST_NOTED)
    session = projects.may(actor, run.project_id, "editor") and html.A(
        _("Annotate as a team"),
        href=f"/projects/{run.project_id}/sessions/new?graph={run.id}",
        className="btn btn-sm btn-light",
    )
    record = html.A(_("How it was made"), href=record_url(run), className="btn btn-sm btn-light")
    about = [
        html.Section([*_figures(scene), html.Div([record, pin, session], className="actions mt-2")]),
        html.Section([html.H3(_("Annotated parts")), *_noted(scene, placed)]) if placed else None,
        html.Section(notes),
    ]
    return None, None, None, about


def trajectory_fold() -> html.Details:
    title = html.Summary(_("Trajectory between two sentences"), id="mapper-trajectory-open")
    return html.Details(
        [title, html.Div(id="mapper-trajectory"), dcc.Store(id="mapper-trajectory-graph")],
        className="mapper-fold",
    )


@callback(
    Output("mapper-trajectory", "children"),
    Input("mapper-trajectory-open", "n_clicks"),
    Input("mapper-trajectory-graph", "data"),
    State("mapper-view", "data"),
    prevent_initial_call=True,
)
def show_trajectory(actor: Actor, clicks: int | None, graph: str | None, asked: dict[str, str]) -> Any:
    if not (clicks or 0) % 2:  # folded
        return None
    view = validated(View, asked)
    scene = scene_of(actor, view)
    if not scene.run:
        return html.P(_("Keep this graph first."), className="muted")
    return trajectory_panel(actor, scene.run, _target(actor, scene, scene.run, view.select))
