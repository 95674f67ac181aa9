"""The layer strip: each layer's figures, and how the selected tokens split and merge from one to the next."""

from typing import Any
from urllib.parse import quote

import numpy as np
from dash import Input, Output, html

from topolens.analysis.mapper import flow
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.summary import purity
from topolens.dashboard.callbacks import callback
from topolens.dashboard.mapper.controls import action
from topolens.dashboard.mapper.scene import Scene, scene_of
from topolens.dashboard.mapper.selection import selected
from topolens.dashboard.mapper.view import View
from topolens.dashboard.widgets import term
from topolens.i18n import _, numeral
from topolens.models.mapper.attributes import attributes_of, label_attribute
from topolens.models.mapper.stored import load_graph
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated

REFRESH_MS = 1500
MOST_BANDS = 6  # smaller components share the last band
HEIGHT, STEP, BAR, GAP = 40, 100, 14, 1.5


def _graphs(actor: Actor, scene: Scene) -> tuple[dict[int, Graph], bool]:
    """The stored graph that a click on each layer would show, and whether more are on their way."""
    alike = scene.asked.model_dump() | ({} if isinstance(scene.asked.eps, str) else {"eps": "auto"})
    made = runs.search(actor, scene.embedding.project_id, ["graph"], made_from=scene.embedding.id, limit=1000)
    matching = [run for run in made if run.parameters | {"layer": alike["layer"]} == alike]
    graphs = {run.parameters["layer"]: load_graph(run) for run in matching if run.status == "done"}
    return dict(sorted((graphs | {scene.asked.layer: scene.graph}).items())), any(
        run.status in ACTIVE for run in matching
    )


def _ribbons(groups: np.ndarray, columns: list[int], width: int) -> str:
    """An alluvial diagram, as an SVG address. It holds only numbers."""
    bands = np.where(groups == flow.NOISE, MOST_BANDS, np.minimum(groups, MOST_BANDS - 1))
    unit = (HEIGHT - GAP * MOST_BANDS) / groups.shape[1]
    sizes = np.array([np.bincount(row, minlength=MOST_BANDS + 1) for row in bands]) * unit
    steps = sizes + GAP * (sizes > 0)
    tops = np.cumsum(steps, axis=1) - steps + (HEIGHT + GAP - steps.sum(axis=1, keepdims=True)) / 2
    shapes = []
    for i, column in enumerate(columns):
        x = (column + 0.5) * STEP
        for band in np.flatnonzero(sizes[i]):
            fill = "#b4bcc9" if band == MOST_BANDS else "#4a78dd"
            shapes.append(
                f'<rect x="{x - BAR / 2}" y="{tops[i, band]:.2f}" width="{BAR}" '
                f'height="{sizes[i, band]:.2f}" fill="{fill}"/>'
            )
        if i + 1 == len(columns):
            break
        left, right = x + BAR / 2, (columns[i + 1] + 0.5) * STEP - BAR / 2
        starts, ends, middle = tops[i].copy(), tops[i + 1].copy(), (left + right) / 2
        for (a, b), count in zip(*np.unique(bands[i : i + 2].T, axis=0, return_counts=True), strict=True):
            y, z, h = round(starts[a], 2), round(ends[b], 2), round(count * unit, 2)
            there = f"M{left} {y}C{middle} {y} {middle} {z} {right} {z}v{h}"
            shapes.append(
                f'<path d="{there}C{middle} {z + h} {middle} {y + h} {left} {y + h}z" '
                'fill="#4a78dd" opacity=".25"/>'
            )
            starts[a] += h
            ends[b] += h
    frame = (
        f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width * STEP} {HEIGHT}" preserveAspectRatio="none"'
    )
    return "data:image/svg+xml," + quote(f"<svg {frame}>{''.join(shapes)}</svg>")


@callback(
    Output("mapper-strip", "children"),
    Output("mapper-strip-tick", "disabled"),
    Input("mapper-view", "data"),
    Input("mapper-strip-tick", "n_intervals"),
    prevent_initial_call=True,
)
def show_strip(actor: Actor, asked: dict[str, Any], ticks: int | None) -> tuple[Any, bool]:
    view = validated(View, asked)
    scene = scene_of(actor, view)
    (graphs, building), layers = _graphs(actor, scene), scene.embedding.result["layers"]
    table, element = attributes_of(actor, scene.embedding), selected(actor, scene, view.select)
    label = label_attribute(table, view.colour)
    codes = table[label].cat.codes.to_numpy().astype(int)
    counts, picture = [len(graph.components) for graph in graphs.values()], None
    if element:
        groups = flow.groups(list(graphs.values()), element.rows)
        counts = (groups.max(axis=1) + 1).tolist()
        address = _ribbons(groups, [layers.index(layer) for layer in graphs], len(layers))
        picture = html.Img(src=address, alt=_("How the selected tokens split and merge through the layers"))
    figures = {}
    for (layer, graph), count in zip(graphs.items(), counts, strict=True):
        share = purity(graph, codes, element.rows if element else None)
        figures[layer] = f"{numeral(count, ',')}\n{'–' if share is None else numeral(share, '.0%')}"
    cells = [
        action(
            [html.B(layer), figures.get(layer, "·\n·")],
            "layer",
            css="layer" + " active" * (layer == scene.asked.layer),
            layer=layer,
        )
        for layer in layers
    ]
    names = [
        term(
            _("Layer"),
            _("Click one, or use the left and right arrow keys. The selection follows its tokens."),
        ),
        term(
            _("Components"),
            _("How many components hold the selected tokens, or with no selection the whole graph's."),
        ),
        term(
            _("Purity"),
            _("The share of tokens that have their node's commonest {label}.").format(label=label),
        ),
        element
        and term(_("Selection"), _("Each block is a component that holds selected tokens; grey is noise.")),
    ]
    return [
        html.Div(names, className="names"),
        html.Div([html.Div(cells), picture], className="layers"),
    ], not building
