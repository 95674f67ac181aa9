"""The Cytoscape canvas, and a graph with its selection as a tile."""

from typing import Any

import dash_cytoscape as cyto
import numpy as np
from dash import MATCH, Input, Output, dcc, html

from topolens.dashboard.callbacks import in_browser
from topolens.dashboard.mapper import details, drawing
from topolens.dashboard.mapper.scene import NotReadyError, scene_of
from topolens.dashboard.mapper.selection import selected, selection_of
from topolens.dashboard.mapper.view import View
from topolens.dashboard.tiles import tile
from topolens.models.mapper.elements import ids_of
from topolens.models.schema import new_id
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated

TILE_LINES = 12


def canvas(name: str) -> cyto.Cytoscape:
    """`graph.js` fills it directly: passing thousands of elements as props would take seconds."""
    size = {"position": "absolute", "inset": 0, "width": "100%", "height": "100%"}
    return cyto.Cytoscape(
        id=name,
        layout={"name": "preset"},
        autoRefreshLayout=False,
        style=size,
        minZoom=0.02,
        maxZoom=4,
    )


@tile("graph")
def graph_tile(actor: Actor, target: Target, options: dict[str, Any]) -> html.Div:
    view = validated(View, options | {"graph": target.run_id, "select": selection_of(target)})
    scene, name = scene_of(actor, View(graph=target.run_id)), f"tile-{new_id()}"
    points = None
    try:
        points = view.projection and drawing.points_for_browser(actor, scene, view)
        drawn = drawing.draw(actor, scene, view)
    except NotReadyError:  # the projection was pinned before it was made
        drawn = drawing.draw(actor, scene, view.model_copy(update={"layout": "force"}))
    chosen = [selected(actor, scene, each) for each in (view.select, view.compare)]
    data = {
        "canvas": name,
        "elements": drawing.cytoscape_elements(scene, drawn),
        "legend": drawn.colouring.legend,
        "points": points,
        "chosen": [
            each
            and {"kind": each.kind, "nodes": each.nodes, "tokens": ids_of(scene.graph)[each.rows].tolist()}
            for each in chosen
        ],
    }
    caption = html.Div(" ".join([drawing.headline(scene), *drawn.notices]), className="pane-caption")
    panes = [html.Div([canvas(name), caption], className="pane"), points and scatter()]
    evidence = None
    if element := chosen[0]:
        lines = details.lines_of(actor, scene, view, element.rows)
        spread = np.unique(np.linspace(0, len(element.rows) - 1, TILE_LINES).astype(int))
        evidence = html.Div(
            [details.counts_of(actor, scene, view, {"": element.rows}), lines.items(spread)],
            className="graph-evidence",
        )
    picture = html.Div(
        [html.Div(panes, className="panes"), html.Div(className="legend")], className="graph-picture"
    )
    return html.Div(
        [picture, evidence, dcc.Store(id={"graph-tile": name}, data=data)], className="graph-tile"
    )


def scatter(*children: Any, **options: Any) -> html.Div:
    return html.Div(
        [html.Canvas(), html.Div(className="pane-caption"), *children], className="pane scatter", **options
    )


in_browser("mapper.tile", Output({"graph-tile": MATCH}, "clear_data"), Input({"graph-tile": MATCH}, "data"))
