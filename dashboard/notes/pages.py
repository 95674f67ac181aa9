"""The notes of a project, with search."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html
from dash.exceptions import PreventUpdate

from topolens.dashboard.callbacks import callback
from topolens.dashboard.notes import record
from topolens.dashboard.notes.display import note_view
from topolens.dashboard.notes.thread import POLL_MS
from topolens.dashboard.routing import page
from topolens.dashboard.tiles import target_url
from topolens.dashboard.widgets import card, empty_state, field, heading
from topolens.i18n import N_, _
from topolens.models.notes import changes, notes
from topolens.models.notes.tables import Note
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe

__all__ = ["record"]

PAGE_SIZE = 30


@page("/projects/{project_id}/notes", N_("Notes"), tab=40)
def note_list(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    lead = _("What people have written in this project. A finding is a note with a claim and its evidence.")
    words = dbc.Input(id="notes-words", type="search", value=query.get("q", ""), debounce=200, maxLength=500)
    kinds = {"all": _("All notes"), "findings": _("Findings"), "deleted": _("Deleted notes")}
    filters = [
        field(
            _("Search"), words, _("Words in a note, its author's name or its target's. Write #tag for a tag.")
        ),
        field(_("Show"), dbc.Select(kinds, "all", id="notes-kind")),
    ]
    return [
        heading(_("Notes"), lead),
        html.Div(filters, className="field-row"),
        html.Div(id="notes-found"),
        dbc.Button(
            _("Show older"), id="notes-older", color="light", size="sm", n_clicks=0, className="d-none"
        ),
        dcc.Store(id="notes-project", data=project.id),
        dcc.Store(id="notes-stamp", data=changes.stamp(actor, project.id)),
        dcc.Interval(id="notes-tick", interval=POLL_MS),
    ]


def _found(note: Note) -> html.Section:
    where = (_("Reply on") if note.parent_id else _("On")) + " "
    return card(
        "",
        note_view(
            note,
            html.Span([where, html.A(note.target.label, href=target_url(note.target))], className="muted"),
            html.Span(describe(note.target.run), className="muted"),
            html.A(_("Open the finding") if note.is_finding else _("Open the note"), href=notes.url_of(note)),
        ),
    )


@callback(
    Output("notes-stamp", "data"),
    Input("notes-tick", "n_intervals"),
    State("notes-project", "data"),
    State("notes-stamp", "data"),
    prevent_initial_call=True,
)
def watch_notes(actor: Actor, ticks: int, project_id: str, seen: int | None) -> int:
    if (stamp := changes.stamp(actor, project_id)) == seen:
        raise PreventUpdate
    return stamp


@callback(
    Output("notes-found", "children"),
    Output("notes-older", "className"),
    Input("notes-words", "value"),
    Input("notes-kind", "value"),
    Input("notes-older", "n_clicks"),
    Input("notes-stamp", "data"),
    State("notes-project", "data"),
)
def search_notes(
    actor: Actor, words: str | None, kind: str, older: int, stamp: int | None, project_id: str
) -> tuple[Any, str]:
    wanted = PAGE_SIZE * (older + 1)
    found = notes.search(
        actor, project_id, words or "", [], kind == "findings", kind == "deleted", wanted + 1
    )
    if found:
        return [_found(note) for note in found[:wanted]], "" if len(found) > wanted else "d-none"
    if words or kind != "all":
        return empty_state(_("Nothing matches"), _("Try fewer words, or show all notes.")), "d-none"
    graphs = dbc.Button(_("Open the mapper"), href=f"/projects/{project_id}/mapper", external_link=True)
    return empty_state(
        _("No notes yet"), _("Select part of any result, and write beside it."), graphs
    ), "d-none"
