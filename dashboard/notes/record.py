"""One note: its thread, evidence, history, and the chain of runs behind it."""

from dataclasses import replace
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, dcc, html, no_update

from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.notes.display import version_body
from topolens.dashboard.notes.thread import notes_on
from topolens.dashboard.provenance.verdicts import standing_line
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import run_chain
from topolens.dashboard.tiles import render_tile, target_url
from topolens.dashboard.widgets import card, field, heading, moment
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.models.notes.tables import Note, NoteVersion
from topolens.models.provenance import reviews
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe

CHANGES = {
    "written": N_("Written by {name}"),
    "edited": N_("Version {number}, by {name}"),
    "conflict": N_("An edit by {name} that clashed with another"),
    "deleted": N_("Deleted by {name}"),
    "restored": N_("Restored by {name}"),
}


def _named(target: Target) -> str:
    return f"{target.label} ({describe(target.run)})"


def _step(step: NoteVersion) -> html.Li:
    what = _(CHANGES[step.change]).format(name=step.author.name, number=step.number)
    title = [what, html.Span(f" · {moment(step.created_at)}", className="muted")]
    cited = [
        html.Div(
            (_("Evidence: {target}") if each.supports else _("Counter-example: {target}")).format(
                target=each.target.label
            ),
            className="muted small",
        )
        for each in step.citations
    ]
    if not (body := version_body(step) + cited):
        return html.Li(title)
    return html.Li(
        html.Details([html.Summary(title), html.Div(body, className="note")], open=step.change == "conflict")
    )


def _evidence(actor: Actor, note: Note) -> html.Section:
    changes = notes.may_change(actor, note)

    def line(target: Target, supports: bool, removable: bool) -> html.Li:
        tag = html.Span(
            _("for") if supports else _("against"), className=f"tag {'good' if supports else 'bad'}"
        )
        remove = dbc.Button(_("Remove"), id={"cite": "remove", "target": target.id}, color="link", size="sm")
        return html.Li(
            [tag, " ", html.A(_named(target), href=target_url(target)), remove if removable else None]
        )

    lines = [
        line(note.target, True, False),
        *(line(c.target, c.supports, changes) for c in note.current.citations),
    ]
    listed = html.Ul(lines, className="list-unstyled")
    if not changes:
        return card(_("Evidence"), listed)
    options = [{"label": _named(each), "value": each.id} for each in notes.citable(actor, note)]
    meaning = _("Whatever was selected lately in this project. Select a thing on its page to find it here.")
    buttons = [
        dbc.Button(_("Add as evidence"), id={"cite": "for", "target": ""}, color="light", size="sm"),
        dbc.Button(
            _("Add as counter-example"), id={"cite": "against", "target": ""}, color="light", size="sm"
        ),
    ]
    return card(
        _("Evidence"),
        listed,
        field(_("Cite another result"), dbc.Select(options, id="cite-target", size="sm"), meaning),
        html.Div(buttons, className="actions"),
        dcc.Store(id="cite-version", data=note.version),
    )


def _record(actor: Actor, note: Note) -> list[Any]:
    steps = [_step(step) for step in reversed(notes.history(actor, note.id))]
    parts = [card(_("History"), html.Ul(steps, className="note-history"))]
    if note.is_finding and not note.deleted_at:
        review = html.A(_("Review and reproduce"), href=reviews.url_of(note))
        standing = html.Div([standing_line(note, reviews.of(actor, note.id)), review], className="actions")
        parts = [_evidence(actor, note), card(_("Review"), standing), *parts]
    return [*parts, dcc.Store(id="note-seen", data=note.changes)]


@page("/projects/{project_id}/notes/{note_id}", N_("Note"))
def note_record(actor: Actor, query: dict[str, str], project: Project, note_id: str) -> list[Any]:
    note = notes.get(actor, note_id)
    target, first = note.target, notes.get(actor, note.parent_id or note.id)
    source = dbc.Button(
        _("Open where it was written"), href=target_url(target), external_link=True, color="light", size="sm"
    )
    left = [
        card("", notes_on(actor, target, first, "note-stamp")),
        html.Div(_record(actor, note), id="note-record"),
    ]
    right = [
        card("", render_tile(actor, target)),
        card(_("Made from"), run_chain(actor, target.run)),
    ]
    return [
        heading(
            _("Finding") if note.is_finding else _("Note"), _named(target), source, pin_button(actor, note)
        ),
        html.Div([html.Div(left), html.Div(right)], className="note-page"),
        dcc.Store(id="note-id", data=note.id),
        dcc.Store(id="note-stamp"),
    ]


@callback(
    Output("note-record", "children"),
    Input("note-stamp", "data"),
    State("note-id", "data"),
    State("note-seen", "data"),
    prevent_initial_call=True,
)
def refresh_record(actor: Actor, stamp: int, note_id: str, seen: int) -> Any:
    note = notes.get(actor, note_id)
    return no_update if note.changes == seen else _record(actor, note)


@callback(
    Output("note-record", "children", allow_duplicate=True),
    Input({"cite": ALL, "target": ALL}, "n_clicks"),
    State("note-id", "data", allow_optional=True),
    State("cite-version", "data", allow_optional=True),
    State("cite-target", "value", allow_optional=True),
    prevent_initial_call=True,
)
def cite(actor: Actor, clicks: list[int | None], note_id: str, version: int, chosen: str | None) -> list[Any]:
    button = clicked()
    if not (target_id := button["target"] or chosen):
        raise InputError(_("Choose a result first."))
    content = Content.of(notes.get(actor, note_id).current)
    cited = {
        "for": set(content.evidence) - {target_id},
        "against": set(content.counter_evidence) - {target_id},
    }
    cited.get(button["cite"], set()).add(target_id)
    content = replace(content, evidence=list(cited["for"]), counter_evidence=list(cited["against"]))
    return _record(actor, notes.edit(actor, note_id, version, content))
