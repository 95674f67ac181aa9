"""The button that pins a view to a board. Its menu is fetched only when it is opened."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, MATCH, Input, Output, State, dcc, html, set_props

from topolens.dashboard.callbacks import callback, clicked
from topolens.i18n import _
from topolens.models.boards import boards
from topolens.models.boards.tables import Board
from topolens.models.schema import new_id
from topolens.models.team import projects
from topolens.models.team.actor import Actor


def audience(board: Board) -> html.Span:
    if board.live_links:
        return html.Span(_("shared by link"), className="tag warn")
    return (
        html.Span(_("project"), className="tag info")
        if board.shared
        else html.Span(_("private"), className="tag")
    )


def pin_button(actor: Actor, target: boards.Subject, view: dict[str, Any] | None = None) -> html.Div | None:
    """Pins a target, a note or a session. Nothing is shown to those who cannot make boards."""
    if not projects.may(actor, target.project_id, "annotator"):
        return None
    key = new_id()
    return html.Div(
        [
            html.Button(
                _("Pin to a board"), id={"pin": key, "part": "open"}, className="btn btn-light btn-sm"
            ),
            html.Div(id={"pin": key, "part": "menu"}),
            dcc.Store(
                id={"pin": key, "part": "what"},
                data={"kind": boards.kind_of(target), "id": target.id, "view": view or {}},
            ),
        ],
        className="pin",
    )


@callback(
    Output({"pin": MATCH, "part": "menu"}, "children"),
    Input({"pin": MATCH, "part": "open"}, "n_clicks"),
    State({"pin": MATCH, "part": "what"}, "data"),
    prevent_initial_call=True,
)
def open_menu(actor: Actor, clicks: int, what: dict[str, Any]) -> Any:
    key = clicked()["pin"]
    project_id = boards.subject(actor, what["kind"], what["id"]).project_id
    projects.require(actor, project_id, "annotator")
    choices = [
        html.Button(
            [board.title, " ", audience(board)], id={"pin": key, "board": board.id}, className="dropdown-item"
        )
        for board in boards.visible(actor, project_id)
        if boards.may_edit(actor, board)
    ]
    title = dbc.Input(
        id={"pin": key, "part": "title"},
        size="sm",
        maxLength=boards.MAX_TITLE,
        placeholder=_("Untitled board"),
    )
    new = [
        html.Label([html.Span(_("New board")), title], className="field"),
        html.Button(_("Create and pin"), id={"pin": key, "board": ""}, className="btn btn-primary btn-sm"),
    ]
    return dbc.Modal(
        [
            dbc.ModalHeader(html.H2(_("Pin to a board"), id=f"pin-title-{key}", className="m-0")),
            dbc.ModalBody([html.Div(choices, className="pin-boards"), *new]),
        ],
        id={"pin": key, "part": "dialog"},
        is_open=True,
        labelledby=f"pin-title-{key}",
        size="sm",
    )


@callback(
    Output({"pin": MATCH, "part": "dialog"}, "is_open"),
    Input({"pin": MATCH, "board": ALL}, "n_clicks"),
    Input({"pin": MATCH, "part": "title"}, "n_submit"),
    State({"pin": MATCH, "part": "title"}, "value"),
    State({"pin": MATCH, "part": "what"}, "data"),
    prevent_initial_call=True,
)
def pin(actor: Actor, clicks: list[int], submits: int, title: str | None, what: dict[str, Any]) -> bool:
    board_id = clicked().get("board")
    subject = boards.subject(actor, what["kind"], what["id"])
    board_id = board_id or boards.create(actor, subject.project_id, title or _("Untitled board")).id
    board = boards.pin(actor, board_id, subject, what["view"]).board
    message = [_("Pinned to"), " ", html.A(board.title, href=boards.url_of(board))]
    set_props("toast", {"children": message, "color": "success", "is_open": True})
    return False
