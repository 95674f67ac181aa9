"""Boards, their tiles and their links over HTTP."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from topolens.dashboard.boards.sharing import link_url
from topolens.dashboard.boards.standalone import standalone
from topolens.dashboard.http import SignedIn, download
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.boards import boards, links

router = APIRouter(tags=["boards"])


class _Body(BaseModel):
    model_config = ConfigDict(from_attributes=True, extra="forbid")


class TileIn(_Body):
    """Name one of the three ids, or none for a text tile."""

    target_id: str | None = None
    note_id: str | None = None
    session_id: str | None = None
    view: dict[str, Any] = Field({}, description="A target's display options.")
    caption: str = Field("", description="Markdown.")


class TileChange(_Body):
    caption: str | None = None
    width: int | None = Field(None, description="In twelfths of the board.")
    height: int | None = Field(None, description="In pixels; 0 fits the content.")


class TileOut(TileIn):
    id: str
    width: int
    height: int


class BoardIn(_Body):
    title: str
    shared: bool = Field(False, description="Whether everyone in the project can see it.")


class BoardChange(_Body):
    title: str | None = None
    shared: bool | None = None
    order: list[str] | None = Field(None, max_length=boards.MAX_TILES, description="All its tiles' ids.")


class BoardOut(BoardIn):
    id: str
    project_id: str
    author_id: str
    created_at: datetime
    tiles: list[TileOut]


class LinkIn(_Body):
    days: float | None = Field(links.DEFAULT_DAYS, description="How long it lasts; null until it is revoked.")


class LinkOut(_Body):
    id: str
    author_id: str
    created_at: datetime
    expires_at: datetime | None
    url: str | None = Field(None, description="Given only when the link is made.")


@router.get("/projects/{project_id}/boards")
def list_boards(actor: SignedIn, project_id: str) -> list[BoardOut]:
    return [BoardOut.model_validate(board) for board in boards.visible(actor, project_id)]


@router.post("/projects/{project_id}/boards", status_code=201)
def create_board(actor: SignedIn, project_id: str, body: BoardIn) -> BoardOut:
    return BoardOut.model_validate(boards.create(actor, project_id, body.title, body.shared))


@router.get("/boards/{board_id}")
def get_board(actor: SignedIn, board_id: str) -> BoardOut:
    return BoardOut.model_validate(boards.get(actor, board_id))


@router.patch("/boards/{board_id}")
def change_board(actor: SignedIn, board_id: str, body: BoardChange) -> BoardOut:
    if body.order is not None:
        boards.arrange(actor, board_id, body.order)
    return BoardOut.model_validate(boards.change(actor, board_id, body.title, body.shared))


@router.delete("/boards/{board_id}", status_code=204)
def delete_board(actor: SignedIn, board_id: str) -> None:
    boards.delete(actor, board_id)


@router.get("/boards/{board_id}/export")
def export_board(request: Request, actor: SignedIn, board_id: str) -> Response:
    """One HTML file that opens offline."""
    board = boards.get(actor, board_id)
    return download(
        standalone(actor, board, str(request.base_url))[0].encode(), f"{board.title}.html", "text/html"
    )


@router.post("/boards/{board_id}/tiles", status_code=201)
def add_tile(actor: SignedIn, board_id: str, body: TileIn) -> TileOut:
    boards.editable(actor, board_id)
    named = [
        boards.subject(actor, kind, found)
        for kind in boards.SUBJECTS
        if (found := getattr(body, f"{kind}_id"))
    ]
    if len(named) > 1:
        raise InputError(_("A tile shows one thing: a target, a note or a session."))
    return TileOut.model_validate(
        boards.pin(actor, board_id, next(iter(named), None), body.view, body.caption)
    )


@router.patch("/tiles/{tile_id}")
def change_tile(actor: SignedIn, tile_id: str, body: TileChange) -> TileOut:
    return TileOut.model_validate(boards.change_tile(actor, tile_id, body.caption, body.width, body.height))


@router.delete("/tiles/{tile_id}", status_code=204)
def remove_tile(actor: SignedIn, tile_id: str) -> None:
    boards.unpin(actor, tile_id)


@router.get("/boards/{board_id}/links")
def list_links(actor: SignedIn, board_id: str) -> list[LinkOut]:
    return [LinkOut.model_validate(link) for link in links.live(actor, board_id)]


@router.post("/boards/{board_id}/links", status_code=201)
def create_link(request: Request, actor: SignedIn, board_id: str, body: LinkIn) -> LinkOut:
    """A read-only link for people without an account."""
    link, secret = links.create(actor, board_id, body.days)
    return LinkOut.model_validate(link).model_copy(update={"url": link_url(str(request.base_url), secret)})


@router.delete("/boards/{board_id}/links/{link_id}", status_code=204)
def revoke_link(actor: SignedIn, board_id: str, link_id: str) -> None:
    links.revoke(actor, board_id, link_id)
