"""Share a board with its project or by link, and serve it to a link's holder."""

from html import escape
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, html
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from topolens.dashboard.boards.pinning import audience
from topolens.dashboard.boards.standalone import standalone
from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.team.secret_box import full_link
from topolens.dashboard.widgets import copy_button, field, moment, table
from topolens.errors import NotFoundError
from topolens.i18n import _, ngettext
from topolens.models.boards import boards, links
from topolens.models.boards.tables import Board
from topolens.models.database import transaction
from topolens.models.team import projects
from topolens.models.team.actor import Actor

router = APIRouter()

GONE = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Topolens</title>
<link rel="icon" href="/assets/icon.svg"><link rel="stylesheet" href="/assets/vendor/bootstrap.min.css">
<link rel="stylesheet" href="/assets/base.css">
<main class="empty-state"><h1>{title}</h1><p>{advice}</p></main>"""


def link_url(origin: str, secret: str) -> str:
    return full_link(origin, f"/shared/{secret}")


@router.get("/shared/{secret}")
def shared_board(request: Request, secret: str) -> HTMLResponse:
    with transaction() as session:
        try:
            link = links.follow(session, secret)
        except NotFoundError as error:
            advice = _("Ask the person who sent it for a new one.")
            return HTMLResponse(GONE.format(title=escape(str(error)), advice=escape(advice)), 404)
        page, policy = standalone(Actor(session, link.author), link.board, str(request.base_url))
        session.rollback()  # whatever a tile does, a link's holder changes nothing
    return HTMLResponse(page, headers={"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"})


def _links(board: Board) -> Any:
    rows = [
        [
            f"{link.author.name}, {moment(link.created_at)}",
            moment(link.expires_at) or _("never"),
            dbc.Button(_("Revoke"), id={"link-revoke": link.id}, color="light", size="sm"),
        ]
        for link in board.live_links
    ]
    return table([_("Made by"), _("Expires"), ""], rows) if rows else None


def share_dialog(actor: Actor, board: Board) -> dbc.Modal:
    lifetimes = [
        {
            "value": str(days),
            "label": ngettext("After {count} day", "After {count} days", days).format(count=days),
        }
        for days in (1, 7, 30, 365)
    ]
    expiry = dbc.Select(
        [*lifetimes, {"value": "never", "label": _("Never")}], str(links.DEFAULT_DAYS), id="link-days"
    )
    create = dbc.Button(
        _("Create link"), id="link-create", disabled=not projects.may(actor, board.project_id, "editor")
    )
    by_link = [
        html.H3(_("Read-only link"), className="mt-3"),
        html.P(
            _("Whoever has the link sees this board as it changes, with no account, and nothing else."),
            className="muted",
        ),
        html.Div([field(_("Expires"), expiry), create], className="inline-form"),
        html.Div(id="link-new"),
        html.Div(_links(board), id="link-list"),
    ]
    switch = dbc.Switch(
        id="board-shared",
        label=_("Everyone in the project can see it"),
        value=board.shared,
        disabled=not boards.may_edit(actor, board),
    )
    body = [switch, html.P(_("Otherwise only its author and the project's owners can."), className="muted")]
    return dbc.Modal(
        [
            dbc.ModalHeader(html.H2(_("Share this board"), id="share-title", className="m-0")),
            dbc.ModalBody([*body, *(by_link if links.may_manage(actor, board.project_id) else [])]),
        ],
        id="share-dialog",
        labelledby="share-title",
    )


@callback(
    Output("board-audience", "children"),
    Input("board-shared", "value"),
    State("board", "data"),
    prevent_initial_call=True,
)
def share(actor: Actor, shared: bool, board_id: str) -> html.Span:
    return audience(boards.change(actor, board_id, shared=bool(shared)))


@callback(
    Output("link-new", "children"),
    Output("link-list", "children"),
    Output("board-audience", "children", allow_duplicate=True),
    Input("link-create", "n_clicks"),
    Input({"link-revoke": ALL}, "n_clicks"),
    State("link-days", "value"),
    State("board", "data"),
    prevent_initial_call=True,
)
def change_links(actor: Actor, creates: int, revokes: list[int], days: str, board_id: str) -> tuple[Any, ...]:
    board, made = boards.get(actor, board_id), None
    if (control := clicked()) == "link-create":
        url = link_url(ctx.origin, links.create(actor, board_id, int(days) if days.isdecimal() else None)[1])
        box = dbc.Input(id="link-url", value=url, readonly=True)
        copy = copy_button(url)
        made = html.Div(
            [field(_("The link. Copy it now: it is not shown again."), box), copy], className="inline-form"
        )
    else:
        links.revoke(actor, board_id, control["link-revoke"])
    return made, _links(board), audience(board)
