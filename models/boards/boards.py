"""Make, find and arrange boards. A board is its author's until it is shared with the project."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import or_, select, update

from topolens.errors import ConflictError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.boards.tables import Board, Tile
from topolens.models.notes.tables import Note
from topolens.models.provenance.activity import record
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor

COLUMNS, MIN_WIDTH = 12, 3
MIN_HEIGHT, MAX_HEIGHT = 80, 2000
MAX_TITLE, MAX_CAPTION, MAX_VIEW, MAX_TILES = 200, 20_000, 1_000_000, 100

Subject = Target | Note | AnnotationSession
SUBJECTS: dict[str, type[Subject]] = {"target": Target, "note": Note, "session": AnnotationSession}


def kind_of(subject: Subject) -> str:
    return next(kind for kind, table in SUBJECTS.items() if isinstance(subject, table))


def subject(actor: Actor, kind: str, subject_id: str) -> Subject:
    found: Any = projects.fetch(actor, SUBJECTS[kind], subject_id)
    return found


def url_of(board: Board) -> str:
    return f"/projects/{board.project_id}/boards/{board.id}"


def log(actor: Actor, board: Board, action: str, **facts: Any) -> None:
    # All members read the log, so it does not name a private board.
    named = {"label": board.title, "url": url_of(board)} if board.shared else {}
    record(actor, board.project_id, action, board=board.id, **named, **facts)


def _owns_project(actor: Actor, project_id: str) -> bool:
    return projects.role_in(actor, project_id) == "owner"


def visible(actor: Actor, project_id: str) -> list[Board]:
    projects.require(actor, project_id)
    query = select(Board).filter_by(project_id=project_id).order_by(Board.created_at.desc())
    if not _owns_project(actor, project_id):
        query = query.where(or_(Board.shared, Board.author_id == actor.user.id))
    return list(actor.session.scalars(query))


def get(actor: Actor, board_id: str) -> Board:
    board = projects.fetch(actor, Board, board_id)
    if not (board.shared or board.author_id == actor.user.id or _owns_project(actor, board.project_id)):
        raise NotFoundError(_("This board has not been shared with the project."))
    return board


def may_edit(actor: Actor, board: Board) -> bool:
    # What is pinned to a board with a link leaves the project, and that is for editors to decide.
    mine = board.author_id == actor.user.id and not board.live_links
    return projects.may(actor, board.project_id, "annotator" if mine else "editor")


def editable(actor: Actor, board_id: str) -> Board:
    board = get(actor, board_id)
    if not may_edit(actor, board):
        projects.require(actor, board.project_id, "editor")
    return board


def _title(title: str) -> str:
    if not 0 < len(title := title.strip()) <= MAX_TITLE:
        raise InputError(_("Give the board a title of 1 to {limit} characters.").format(limit=MAX_TITLE))
    return title


def _caption(caption: str) -> str:
    if len(caption) > MAX_CAPTION:
        raise InputError(_("A tile's text may have at most {limit:,} characters.").format(limit=MAX_CAPTION))
    return caption.strip()


def create(actor: Actor, project_id: str, title: str, shared: bool = False) -> Board:
    projects.require(actor, project_id, "annotator")
    board = Board(project_id=project_id, author_id=actor.user.id, title=_title(title), shared=shared)
    actor.session.add(board)
    actor.session.flush()
    log(actor, board, "board.create")
    return board


def change(actor: Actor, board_id: str, title: str | None = None, shared: bool | None = None) -> Board:
    board = editable(actor, board_id)
    if title is not None and _title(title) != board.title:
        board.title = _title(title)
        log(actor, board, "board.rename")
    if shared is not None and shared != board.shared:
        board.shared = shared
        log(actor, board, "board.share" if shared else "board.unshare")
    return board


def delete(actor: Actor, board_id: str) -> None:
    board = editable(actor, board_id)
    log(actor, board, "board.delete")
    actor.session.delete(board)


def pin(
    actor: Actor,
    board_id: str,
    subject: Subject | None,
    view: dict[str, Any] | None = None,
    caption: str = "",
) -> Tile:
    """Add a tile at the end. Without a subject it is a text tile, and `caption` is its text."""
    board = editable(actor, board_id)
    if subject is not None and subject.project_id != board.project_id:
        raise InputError(_("A board can only show what is in its own project."))
    if len(board.tiles) >= MAX_TILES:
        raise InputError(_("A board holds at most {limit} tiles. Start another.").format(limit=MAX_TILES))
    if len(json.dumps(view)) > MAX_VIEW:
        raise InputError(
            _("A tile's display options may take at most {limit:,} bytes.").format(limit=MAX_VIEW)
        )
    position = max((tile.position for tile in board.tiles), default=0) + 1
    width = COLUMNS if subject is None else COLUMNS // 2
    tile = Tile(view=view or {}, caption=_caption(caption), position=position, width=width, height=0)
    board.tiles.append(tile)
    if subject is not None:
        setattr(tile, kind_of(subject), subject)
    actor.session.flush()
    log(actor, board, "board.pin", tile=tile.id)
    return tile


def _editable_tile(actor: Actor, tile_id: str) -> Tile:
    tile = actor.session.get(Tile, tile_id)
    editable(actor, tile.board_id if tile else "")
    assert tile is not None
    return tile


def change_tile(
    actor: Actor,
    tile_id: str,
    caption: str | None = None,
    width: int | None = None,
    height: int | None = None,
) -> Tile:
    tile = _editable_tile(actor, tile_id)
    if width is not None and not MIN_WIDTH <= width <= COLUMNS:
        raise InputError(_("A tile is {least} to {most} columns wide.").format(least=MIN_WIDTH, most=COLUMNS))
    if height and not MIN_HEIGHT <= height <= MAX_HEIGHT:
        message = _("A tile is {least} to {most} pixels high, or 0 to fit its content.")
        raise InputError(message.format(least=MIN_HEIGHT, most=MAX_HEIGHT))
    tile.caption = tile.caption if caption is None else _caption(caption)
    tile.width = width or tile.width
    tile.height = tile.height if height is None else height
    log(actor, tile.board, "board.resize" if caption is None else "board.caption", tile=tile.id)
    return tile


def replace_caption(actor: Actor, tile_id: str, was: str, caption: str) -> Tile:
    """Refused if someone has changed it since it was read."""
    tile = _editable_tile(actor, tile_id)
    unchanged = update(Tile).filter_by(id=tile.id, caption=was).values(caption=_caption(caption))
    if actor.session.scalar(unchanged.returning(Tile.id)) is None:
        raise ConflictError(_("Someone changed this text meanwhile. Copy yours, then reload the board."))
    log(actor, tile.board, "board.caption", tile=tile.id)
    return tile


def unpin(actor: Actor, tile_id: str) -> None:
    tile = _editable_tile(actor, tile_id)
    log(actor, tile.board, "board.unpin", tile=tile.id)
    tile.board.tiles.remove(tile)


def arrange(actor: Actor, board_id: str, tile_ids: Sequence[str]) -> Board:
    board = editable(actor, board_id)
    if sorted(tile_ids) != sorted(tile.id for tile in board.tiles):
        raise ConflictError(_("The board's tiles have changed meanwhile. Reload it and arrange them again."))
    for tile in board.tiles:
        tile.position = tile_ids.index(tile.id)
    board.tiles.sort(key=lambda tile: tile.position)
    log(actor, board, "board.arrange")
    return board
