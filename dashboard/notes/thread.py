"""The notes of one target, with the form to add one.

The list is redrawn when a note changes. The form lies outside it, so nothing that one is typing is lost.
"""

from dataclasses import replace
from typing import Any

import dash_bootstrap_components as dbc
from dash import MATCH, Input, Output, State, dcc, html, set_props
from dash.exceptions import PreventUpdate

from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.notes.display import note_view, version_body
from topolens.dashboard.tiles import target_url
from topolens.dashboard.widgets import field
from topolens.errors import ConflictError
from topolens.i18n import _
from topolens.models.notes import carrying, notes
from topolens.models.notes.content import Content, split_words
from topolens.models.notes.tables import Note
from topolens.models.schema import new_id
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe

POLL_MS = 1000
MAX_CARRIED = 20
FIELDS = ("text", "keywords", "tags", "claim", "counter_examples")


def notes_on(
    actor: Actor, target: Target, only: Note | None = None, signal: str | None = None
) -> html.Section:
    """With `only`, that note's thread alone. The Store with id `signal` gets new data when notes change."""
    key, writes = new_id(), projects.may(actor, target.project_id, "annotator")
    place = {"target": target.id, "only": only and only.id, "signal": signal}
    return html.Section(
        [
            None if only else html.H3(_("Notes")),
            html.Div(_threads(actor, place), id={"thread": key, "part": "list"}),
            _form(key, bool(only)) if writes else None,
            dcc.Store(id={"thread": key, "part": "place"}, data=place),
            dcc.Store(id={"thread": key, "part": "stamp"}, data=notes.stamp(actor, target.project_id)),
            dcc.Store(id={"thread": key, "part": "changed"}),
            dcc.Store(id={"thread": key, "part": "asked"}),
            dcc.Interval(id={"thread": key, "part": "tick"}, interval=POLL_MS),
        ],
        className="note-thread",
        **{"data-thread": key},
    )


def _action(note: Note, do: str, label: str) -> html.Button:
    """`notes.js` passes the click on. Dash would fire a callback on all such buttons when the panel goes."""
    return html.Button(label, className="btn btn-link btn-sm", **{"data-note": note.id, "data-do": do})


def _entry(actor: Actor, note: Note, linked: bool) -> Any:
    changes = notes.may_change(actor, note)
    history = html.A(_("History and source"), href=notes.url_of(note)) if linked else None
    if note.deleted_at:
        undo = _action(note, "restore", _("Undo")) if changes else None
        return html.Div(
            [_("A note by {name} was deleted.").format(name=note.author.name), undo], className="note-gone"
        )
    replies = not note.parent_id and projects.may(actor, note.project_id, "annotator")
    return note_view(
        note,
        _action(note, "reply", _("Reply")) if replies else None,
        _action(note, "edit", _("Edit")) if changes else None,
        _action(note, "delete", _("Delete")) if changes else None,
        history,
    )


def _threads(actor: Actor, place: dict[str, Any]) -> list[Any]:
    threads: dict[str, list[Any]] = {}
    for note in notes.on_target(actor, place["target"]):
        if place["only"] in (None, first := note.parent_id or note.id):
            threads.setdefault(first, []).append(_entry(actor, note, note.id != place["only"]))
    shown = [html.Div([first, html.Div(rest, className="note-replies")]) for first, *rest in threads.values()]
    carried = [] if place["only"] else carrying.carried_to(actor, targets.get(actor, place["target"]))
    if carried:
        shown.append(html.H4(_("From other graphs"), className="note-divider"))
        shown += [_carried(note, where) for note, where in carried[-MAX_CARRIED:]]
    if len(carried) > MAX_CARRIED:
        more = _("The latest {shown} of {count}. The Notes tab has all.")
        shown.append(html.P(more.format(shown=MAX_CARRIED, count=len(carried)), className="muted small"))
    return shown or [html.P(_("No notes here yet."), className="muted small")]


def _carried(note: Note, place: carrying.Place) -> html.Article:
    overlap = (
        _("{shared:,} of its {total:,} tokens sit together here, in a node of {size:,}.")
        if place.kind == "node"
        else _("{shared:,} of its {total:,} tokens sit together here, in a component of {size:,}.")
    )
    source = html.A(describe(note.target.run), href=target_url(note.target))
    return note_view(note, html.Span(overlap.format(**vars(place)), className="muted"), source)


def _form(key: str, replying: bool) -> html.Div:
    def line(name: str, label: str, meaning: str) -> html.Label:
        return field(label, dbc.Input(id={"thread": key, "part": name}, value="", size="sm"), meaning)

    def area(name: str, label: str, meaning: str) -> html.Label:
        return field(
            label, dbc.Textarea(id={"thread": key, "part": name}, value="", rows=2, size="sm"), meaning
        )

    more = [
        html.Summary(_("Keywords, tags, finding")),
        line("keywords", _("Keywords"), _("What this is about, separated by commas. They label the graph.")),
        line("tags", _("Tags"), _("For sorting notes, such as “to check”. Separate them by commas.")),
        line("claim", _("Claim"), _("A claim makes this note a finding, which a colleague can review.")),
        area("counter_examples", _("Counter-examples"), _("The cases that speak against the claim.")),
    ]
    buttons = [
        dbc.Button(_("Save note"), id={"thread": key, "part": "save"}, size="sm"),
        dbc.Button(
            _("Cancel"),
            id={"thread": key, "part": "cancel"},
            size="sm",
            color="light",
            className="note-cancel",
        ),
    ]
    return html.Div(
        [
            html.Div(id={"thread": key, "part": "banner"}, className="note-banner", role="status"),
            area(
                "text",
                _("Your reply") if replying else _("Your note"),
                _("Markdown works. Ctrl+Enter saves."),
            ),
            html.Details(more, id={"thread": key, "part": "more"}),
            html.Div(buttons, className="actions"),
            dcc.Store(id={"thread": key, "part": "mode"}, data={}),
        ],
        className="note-form",
    )


def _set_form(key: str, mode: dict[str, Any], banner: Any, content: Content | None) -> None:
    set_props({"thread": key, "part": "mode"}, {"data": mode})
    set_props({"thread": key, "part": "banner"}, {"children": banner})
    if content:
        for name in FIELDS:
            value = getattr(content, name)
            set_props(
                {"thread": key, "part": name},
                {"value": value if isinstance(value, str) else ", ".join(value)},
            )
        set_props(
            {"thread": key, "part": "more"}, {"open": bool(content.claim or content.tags or content.keywords)}
        )


@callback(
    Output({"thread": MATCH, "part": "list"}, "children"),
    Output({"thread": MATCH, "part": "stamp"}, "data"),
    Input({"thread": MATCH, "part": "tick"}, "n_intervals"),
    Input({"thread": MATCH, "part": "changed"}, "data"),
    State({"thread": MATCH, "part": "place"}, "data"),
    State({"thread": MATCH, "part": "stamp"}, "data"),
    prevent_initial_call=True,
)
def refresh_notes(
    actor: Actor, ticks: int, changed: str, place: dict[str, Any], seen: int
) -> tuple[Any, int]:
    stamp = notes.stamp(actor, targets.get(actor, place["target"]).project_id)
    if stamp == seen:
        raise PreventUpdate
    if place["signal"]:
        set_props(place["signal"], {"data": stamp})
    return _threads(actor, place), stamp


@callback(
    Output({"thread": MATCH, "part": "changed"}, "data"),
    Input({"thread": MATCH, "part": "asked"}, "data"),
    prevent_initial_call=True,
)
def act_on_note(actor: Actor, button: dict[str, Any]) -> str:
    key, note = clicked()["thread"], notes.get(actor, button["note"])
    if button["do"] == "edit":
        mode = {"edit": note.id, "version": note.version}
        _set_form(
            key, mode, _("Editing a note by {name}").format(name=note.author.name), Content.of(note.current)
        )
    elif button["do"] == "reply":
        _set_form(key, {"reply": note.id}, _("Replying to {name}").format(name=note.author.name), None)
    else:
        (notes.delete if button["do"] == "delete" else notes.restore)(actor, note.id)
    return new_id()


@callback(
    Output({"thread": MATCH, "part": "changed"}, "data", allow_duplicate=True),
    Input({"thread": MATCH, "part": "save"}, "n_clicks"),
    Input({"thread": MATCH, "part": "cancel"}, "n_clicks"),
    State({"thread": MATCH, "part": "place"}, "data"),
    State({"thread": MATCH, "part": "mode"}, "data"),
    *(State({"thread": MATCH, "part": name}, "value") for name in FIELDS),
    prevent_initial_call=True,
)
def save_note(
    actor: Actor, saves: int, cancels: int, place: dict[str, Any], mode: dict[str, Any], *typed: str | None
) -> str:
    button, key = clicked()["part"], clicked()["thread"]
    text, keywords, tags, claim, against = (value or "" for value in typed)
    content = Content(text, split_words(tags), split_words(keywords), claim, against)
    if button == "save" and "edit" in mode:
        note = notes.get(actor, mode["edit"])
        if claim.strip():
            cited = Content.of(note.current)
            content = replace(content, evidence=cited.evidence, counter_evidence=cited.counter_evidence)
        try:
            notes.edit(actor, note.id, mode["version"], content)
        except ConflictError as conflict:
            advice = _("The saved text is below, and yours is still in the form. Merge them and save again.")
            banner = [html.P(f"{conflict} {advice}"), html.Div(version_body(note.current), className="note")]
            _set_form(
                key, {**mode, "version": note.version}, str(conflict) if note.deleted_at else banner, None
            )
            return new_id()
    elif button == "save":
        notes.write(actor, place["target"], content, mode.get("reply") or place["only"])
    _set_form(key, {}, None, Content())
    return new_id()
