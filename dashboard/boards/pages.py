"""The list of a project's boards, and one board."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.dashboard.boards.editing import tile_controls
from topolens.dashboard.boards.grid import grid
from topolens.dashboard.boards.pinning import audience
from topolens.dashboard.boards.sharing import router, share_dialog
from topolens.dashboard.callbacks import callback, clicked, go_to, in_browser
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, empty_state, field, heading, moment, table
from topolens.i18n import N_, _
from topolens.models.boards import boards, links
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

__all__ = ["router"]


@page("/projects/{project_id}/boards", N_("Boards"), tab=60)
def board_list(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    rows = [
        [
            html.A(board.title, href=boards.url_of(board)),
            audience(board),
            len(board.tiles),
            board.author.name,
            moment(board.created_at),
        ]
        for board in boards.visible(actor, project.id)
    ]
    listed = card("", table([_("Board"), _("Seen by"), _("Tiles"), _("By"), _("Made")], rows))
    nothing = empty_state(
        _("No boards yet"), _("Press “Pin to a board” beside any result, and it becomes a tile.")
    )
    form = [
        field(_("Title"), dbc.Input(id="boards-title", maxLength=boards.MAX_TITLE)),
        dbc.Button(_("Create board"), id="boards-create"),
    ]
    return [
        heading(_("Boards"), _("Results side by side, to show to your team or to anyone with a link.")),
        listed if rows else nothing,
        card(_("New board"), html.Div(form, className="inline-form"))
        if projects.may(actor, project.id, "annotator")
        else None,
        dcc.Store(id="boards-project", data=project.id),
    ]


@callback(
    Input("boards-create", "n_clicks"),
    Input("boards-title", "n_submit"),
    State("boards-title", "value"),
    State("boards-project", "data"),
    prevent_initial_call=True,
)
def create(actor: Actor, clicks: int | None, submits: int | None, title: str | None, project_id: str) -> None:
    go_to(boards.url_of(boards.create(actor, project_id, title or "")))


@page("/projects/{project_id}/boards/{board_id}", N_("Board"), wide=True)
def board_page(actor: Actor, query: dict[str, str], project: Project, board_id: str) -> html.Div:
    board = boards.get(actor, board_id)
    editing = boards.may_edit(actor, board)
    title: Any = board.title
    actions = [html.Span(audience(board), id="board-audience")]
    if editing:
        box = dbc.Input(
            id="board-title",
            value=board.title,
            debounce=True,
            maxLength=boards.MAX_TITLE,
            className="board-title",
        )
        title = html.Label([html.Span(_("Title"), className="visually-hidden"), box], className="d-block")
        remove = dbc.Button(_("Delete"), color="light")
        actions += [
            dbc.Button(_("Add text"), id="board-text", color="light"),
            dcc.ConfirmDialogProvider(
                remove,
                id="board-delete",
                message=_("Delete this board and its links? What it shows stays in the project."),
            ),
        ]
    actions.append(
        dbc.Button(
            _("Export as HTML"), href=f"/api/v1/boards/{board.id}/export", color="light", external_link=True
        )
    )
    if editing or links.may_manage(actor, board.project_id):
        actions += [dbc.Button(_("Share"), id="board-share"), share_dialog(actor, board)]
    nothing = empty_state(
        _("Nothing is pinned yet"),
        _("Press “Pin to a board” beside a selection, an explanation, a finding or a session."),
    )
    tiles = grid(actor, board, tile_controls) if editing else grid(actor, board)
    parts = [
        heading(title, "", *actions),
        tiles if board.tiles else nothing,
        dcc.Store(id="board", data=board.id),
    ]
    return html.Div(parts, className="board-page")


@callback(Input("board-title", "value"), State("board", "data"), prevent_initial_call=True)
def rename(actor: Actor, title: str | None, board_id: str) -> None:
    boards.change(actor, board_id, title or "")


@callback(Input("board-text", "n_clicks"), State("board", "data"), prevent_initial_call=True)
def add_text(actor: Actor, clicks: int, board_id: str) -> None:
    tile = boards.pin(actor, board_id, None)
    boards.arrange(actor, board_id, [tile.id, *(other.id for other in tile.board.tiles if other is not tile)])
    go_to()


@callback(Input("board-delete", "submit_n_clicks"), State("board", "data"), prevent_initial_call=True)
def delete(actor: Actor, clicks: int | None, board_id: str) -> None:
    clicked()
    go_to(f"/projects/{boards.editable(actor, board_id).project_id}/boards")
    boards.delete(actor, board_id)


in_browser(
    "boards.open",
    Output("share-dialog", "is_open"),
    Input("board-share", "n_clicks"),
    prevent_initial_call=True,
)
