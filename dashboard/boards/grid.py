"""A board's tiles, the same on its page, behind a link and in an exported file."""

import logging
from collections.abc import Callable
from typing import Any

from dash import html

from topolens.dashboard.notes.display import note_view
from topolens.dashboard.notes.markdown import markdown
from topolens.dashboard.provenance.verdicts import standing_line
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.sessions.progress import progress_view
from topolens.dashboard.tiles import render_tile, target_url
from topolens.i18n import _
from topolens.models.boards.tables import Board, Tile
from topolens.models.notes import notes
from topolens.models.notes.tables import Note
from topolens.models.provenance import reviews
from topolens.models.sessions import sessions
from topolens.models.team.actor import Actor

log = logging.getLogger(__name__)


def _note(actor: Actor, note: Note) -> Any:
    if note.deleted_at:
        return html.P(_("This note has been deleted."), className="muted")
    return [
        html.P(standing_line(note, reviews.of(actor, note.id))) if note.is_finding else None,
        note_view(note),
    ]


def _content(actor: Actor, tile: Tile) -> Any:
    try:
        if tile.target:
            return render_tile(actor, tile.target, tile.view)
        if tile.note:
            return _note(actor, tile.note)
        return progress_view(actor, tile.session) if tile.session else None
    except Exception:  # one tile must not take the board down with it
        log.exception("The tile %s cannot be shown", tile.id)
        return html.P(_("This view cannot be shown. Open its source, and pin it again."), className="muted")


def _origin(tile: Tile) -> tuple[str, str | None, str | None]:
    """The tile's title, and the addresses of its source and its provenance."""
    if tile.target:
        return tile.target.label, target_url(tile.target), record_url(tile.target.run)
    if note := tile.note:
        provenance = reviews.url_of(note) if note.is_finding else record_url(note.target.run)
        return _("Finding") if note.is_finding else _("Note"), notes.url_of(note), provenance
    if session := tile.session:
        return (
            session.name,
            sessions.url_of(session),
            f"/projects/{session.project_id}/review/activity?action=session",
        )
    return "", None, None


def _tile(actor: Actor, tile: Tile, controls: list[Any]) -> html.Section:
    title, *addresses = _origin(tile)
    links = [
        html.A(name, href=href)
        for name, href in zip((_("Source"), _("Provenance")), addresses, strict=True)
        if href
    ]
    parts = [
        html.Header([html.H2(title, title=title), *links]) if title else None,
        html.Div(_content(actor, tile), className="tile-content", tabIndex=0) if title else None,
        html.Div(markdown(tile.caption), id={"tile": tile.id, "part": "text"}, className="tile-caption"),
        *controls,
    ]
    return html.Section(
        parts,
        className="board-tile" if title else "board-tile text",
        style={"--width": tile.width, "height": tile.height or "auto"},
        **{"data-tile": tile.id, "data-height": tile.height},
    )


def grid(actor: Actor, board: Board, controls: Callable[[Tile], list[Any]] = lambda tile: []) -> html.Div:
    tiles = [_tile(actor, tile, controls(tile)) for tile in board.tiles]
    return html.Div(tiles, className="board-grid", **{"data-board": board.id})
