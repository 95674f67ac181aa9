"""The controls on a tile. Moving and resizing happen in `boards.js`, which saves through the API."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, MATCH, Input, Output, State, dcc, html

from topolens.dashboard.callbacks import callback, clicked, go_to, in_browser
from topolens.dashboard.notes.markdown import markdown
from topolens.dashboard.widgets import field
from topolens.i18n import _
from topolens.models.boards import boards
from topolens.models.boards.tables import Tile
from topolens.models.team.actor import Actor


def _handle(glyph: str, name: str, hint: str, class_name: str) -> html.Button:
    return html.Button(glyph, className=class_name, title=hint, **{"aria-label": name})


def tile_controls(tile: Tile) -> list[Any]:
    is_text = not (tile.target_id or tile.note_id or tile.session_id)
    box = dbc.Textarea(id={"tile": tile.id, "part": "draft"}, value=tile.caption, rows=4 if is_text else 2)
    form = [
        field(_("Text, in Markdown") if is_text else _("Caption, in Markdown"), box),
        dbc.Button(_("Save"), id={"tile": tile.id, "part": "save"}, size="sm"),
    ]
    question = _("Remove this tile from the board?")
    tools = [
        _handle("⠿", _("Move"), _("Drag to move, or use the arrow keys"), "tile-move"),
        html.Button(_("Edit") if is_text else _("Caption"), id={"tile": tile.id, "part": "edit"}),
        dcc.ConfirmDialogProvider(
            html.Button(_("Remove")), id={"tile": tile.id, "part": "remove"}, message=question
        ),
        _handle(
            "◢",
            _("Resize"),
            _("Drag to resize, or use the arrow keys; Enter fits the content"),
            "tile-resize",
        ),
    ]
    return [
        html.Div(
            form,
            id={"tile": tile.id, "part": "form"},
            hidden=bool(tile.caption) or not is_text,
            className="tile-form",
        ),
        html.Footer(tools),
        dcc.Store(id={"tile": tile.id, "part": "was"}, data=tile.caption),
    ]


@callback(
    Output({"tile": MATCH, "part": "text"}, "children"),
    Output({"tile": MATCH, "part": "was"}, "data"),
    Output({"tile": MATCH, "part": "form"}, "hidden", allow_duplicate=True),
    Input({"tile": MATCH, "part": "save"}, "n_clicks"),
    State({"tile": MATCH, "part": "was"}, "data"),
    State({"tile": MATCH, "part": "draft"}, "value"),
    prevent_initial_call=True,
)
def save_text(actor: Actor, clicks: int, was: str, draft: str | None) -> tuple[Any, str, bool]:
    caption = boards.replace_caption(actor, clicked()["tile"], was, draft or "").caption
    return markdown(caption), caption, True


@callback(Input({"tile": ALL, "part": "remove"}, "submit_n_clicks"), prevent_initial_call=True)
def remove(actor: Actor, clicks: list[int | None]) -> None:
    boards.unpin(actor, clicked()["tile"])
    go_to()


in_browser(
    "boards.toggle",
    Output({"tile": MATCH, "part": "form"}, "hidden"),
    Input({"tile": MATCH, "part": "edit"}, "n_clicks"),
    State({"tile": MATCH, "part": "form"}, "hidden"),
    prevent_initial_call=True,
)
