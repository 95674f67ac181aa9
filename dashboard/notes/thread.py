"""The notes of one target, redrawn when one of them changes."""

from typing import Any

from dash import MATCH, Input, Output, State, dcc, html, no_update, set_props
from dash.exceptions import PreventUpdate

from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.notes.display import note_view
from topolens.dashboard.notes.form import note_form, part, set_form
from topolens.dashboard.tiles import target_url
from topolens.i18n import _
from topolens.models.notes import carrying, changes, notes
from topolens.models.notes.content import Content
from topolens.models.notes.tables import Note
from topolens.models.schema import new_id
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe

POLL_MS = 1000
MOST_THREADS, MOST_CARRIED = 30, 10


def notes_on(
    actor: Actor, target: Target, only: Note | None = None, signal: str | None = None
) -> html.Section:
    """With `only`, that note's thread alone. The Store with id `signal` gets new data when notes change."""
    key, stamp = new_id(), changes.stamp(actor, target.project_id)
    place = {"target": target.id, "only": only.id if only else None, "signal": signal}
    place["draft"] = f"topolens-note {actor.user.id} {(only or target).id}"
    return html.Section(
        [
            None if only else html.H3(_("Notes")),
            html.Div(_threads(actor, target, place["only"]), id=part(key, "list")),
            note_form(key, bool(only)) if projects.may(actor, target.project_id, "annotator") else None,
            dcc.Store(id=part(key, "place"), data=place),
            dcc.Store(id=part(key, "stamp"), data=stamp),
            dcc.Store(id=part(key, "changed")),
            dcc.Store(id=part(key, "asked")),
            dcc.Interval(id=part(key, "tick"), interval=POLL_MS),
        ],
        className="note-thread",
        **{"data-thread": key},
    )


def _action(note: Note, do: str, label: str) -> html.Button:
    """`notes.js` passes the click on. Dash would fire a callback on all such buttons when the panel goes."""
    return html.Button(label, className="btn btn-link btn-sm", **{"data-note": note.id, "data-do": do})


def _entry(actor: Actor, note: Note, linked: bool) -> Any:
    allowed = notes.may_change(actor, note)
    history = html.A(_("History and source"), href=notes.url_of(note)) if linked else None
    if note.deleted_at:
        undo = _action(note, "restore", _("Undo")) if allowed else None
        return html.Div(
            [_("A note by {name} was deleted.").format(name=note.author.name), undo], className="note-gone"
        )
    replies = not note.parent_id and projects.may(actor, note.project_id, "annotator")
    return note_view(
        note,
        _action(note, "reply", _("Reply")) if replies else None,
        _action(note, "edit", _("Edit")) if allowed else None,
        _action(note, "delete", _("Delete")) if allowed else None,
        history,
    )


def _threads(actor: Actor, target: Target, only: str | None) -> list[Any]:
    threads: dict[str, list[Any]] = {}
    for note in notes.on_target(actor, target.id, MOST_THREADS, only):
        threads.setdefault(note.parent_id or note.id, []).append(_entry(actor, note, note.id != only))
    shown = [html.Div([first, html.Div(rest, className="note-replies")]) for first, *rest in threads.values()]
    if carried := [] if only else carrying.carried_to(actor, target, MOST_CARRIED):
        shown.append(html.H4(_("From other graphs"), className="note-divider"))
        shown += [_carried(note, where) for note, where in carried]
    if len(threads) == MOST_THREADS or len(carried) == MOST_CARRIED:
        shown.append(html.P(_("These are the latest notes. The Notes tab has all."), className="muted small"))
    return shown or [html.P(_("No notes here yet."), className="muted small")]


def _carried(note: Note, place: carrying.Place) -> html.Article:
    overlap = (
        _("{shared:,} of its {total:,} tokens sit together here, in a node of {size:,}.")
        if place.kind == "node"
        else _("{shared:,} of its {total:,} tokens sit together here, in a component of {size:,}.")
    )
    source = html.A(describe(note.target.run), href=target_url(note.target))
    return note_view(note, html.Span(overlap.format(**vars(place)), className="muted"), source)


@callback(
    Output(part(MATCH, "list"), "children"),
    Output(part(MATCH, "stamp"), "data"),
    Input(part(MATCH, "tick"), "n_intervals"),
    Input(part(MATCH, "changed"), "data"),
    State(part(MATCH, "place"), "data"),
    State(part(MATCH, "stamp"), "data"),
    prevent_initial_call=True,
)
def refresh_notes(
    actor: Actor, ticks: int, changed: str, place: dict[str, Any], seen: int
) -> tuple[Any, int]:
    target = targets.get(actor, place["target"])
    if (stamp := changes.stamp(actor, target.project_id)) == seen:
        raise PreventUpdate
    noted = [note.target_id for note in changes.since(actor, target.project_id, seen)]
    if target.id not in noted and not carrying.lying_on(actor, target, noted):
        return no_update, stamp
    if place["signal"]:
        set_props(place["signal"], {"data": stamp})
    return _threads(actor, target, place["only"]), stamp


@callback(
    Output(part(MATCH, "changed"), "data"),
    Input(part(MATCH, "asked"), "data"),
    prevent_initial_call=True,
)
def act_on_note(actor: Actor, button: dict[str, Any]) -> str:
    key, note = clicked()["thread"], notes.get(actor, button["note"])
    if button["do"] == "edit":
        banner = _("Editing a note by {name}").format(name=note.author.name)
        set_form(key, {"edit": note.id, "version": note.version}, banner, Content.of(note.current))
    elif button["do"] == "reply":
        set_form(key, {"reply": note.id}, _("Replying to {name}").format(name=note.author.name), None)
    else:
        (notes.delete if button["do"] == "delete" else notes.restore)(actor, note.id)
    return new_id()
