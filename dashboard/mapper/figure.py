"""A figure fit to publish: the graph, its legend and a caption that states the method."""

import io
import textwrap

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Wedge

from topolens.dashboard.mapper.drawing import Drawing
from topolens.i18n import numeral

WIDTH, GRAPH_WIDTH = 7.2, 5.5  # inches; the whole fits across two columns
LINE = 0.125
LEGEND_ROWS = 30


def render(drawing: Drawing, chosen: tuple[int, ...], caption: str, file_type: str) -> bytes:
    lines = textwrap.wrap(caption, 140)
    below = LINE * (len(lines) + 1)
    centres, reach = drawing.positions[drawing.nodes], drawing.radii[drawing.nodes, None] + 8
    corners = np.vstack([centres - reach, centres + reach]) if len(centres) else np.zeros((1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    span = np.maximum(high - low, 300)
    height = float(np.clip(GRAPH_WIDTH * span[1] / span[0], 3.8, 7))
    figure = Figure((WIDTH, height + below))
    axes = figure.add_axes((0, below / (height + below), GRAPH_WIDTH / WIDTH, height / (height + below)))
    middle = (low + high) / 2
    axes.set(
        xlim=middle[0] + span[0] * np.array([-0.5, 0.5]),
        ylim=middle[1] + span[1] * np.array([0.5, -0.5]),
        aspect=1,
    )
    axes.set_axis_off()
    _graph(axes, drawing, chosen, points_per_unit=72 * min(GRAPH_WIDTH / span[0], height / span[1]))
    _legend(figure, drawing)
    figure.text(
        0.01, LINE / 2 / (height + below), "\n".join(lines), fontsize=6.5, va="bottom", parse_math=False
    )
    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):  # text stays text
        figure.savefig(buffer, format=file_type, dpi=300, bbox_inches="tight")
    return buffer.getvalue()


def _graph(axes: Axes, drawing: Drawing, chosen: tuple[int, ...], points_per_unit: float) -> None:
    opacity = np.where(drawing.dimmed, 0.15, 1)
    inks = [to_rgba("#aab2c0", opacity[edge].min()) for edge in drawing.edges]
    widths = drawing.widths * points_per_unit
    axes.add_collection(
        LineCollection(list(drawing.positions[drawing.edges]), linewidths=widths, colors=inks, zorder=1)
    )
    shapes: list[Patch] = []
    fills = []
    for node in drawing.nodes:
        centre, radius, angle = tuple(drawing.positions[node]), drawing.radii[node], -90.0
        for colour, share in drawing.colouring.pies[node]:
            shapes.append(
                Circle(centre, radius) if share == 1 else Wedge(centre, radius, angle, angle + 360 * share)
            )
            fills.append(to_rgba(colour, float(opacity[node])))
            angle += 360 * share
    axes.add_collection(PatchCollection(shapes, facecolors=fills, linewidths=0, zorder=2))
    rings = [
        Circle(tuple(drawing.positions[node]), drawing.radii[node] + 2)
        for node in np.intersect1d(chosen, drawing.nodes).astype(int)
    ]
    axes.add_collection(
        PatchCollection(rings, facecolors="none", edgecolors="black", linewidths=0.7, zorder=3)
    )


def _legend(figure: Figure, drawing: Drawing) -> None:
    legend, left = drawing.colouring.legend, GRAPH_WIDTH / WIDTH + 0.01
    if "scale" in legend:
        scale = ScalarMappable(
            Normalize(float(legend["low"]), float(legend["high"])), ListedColormap(legend["scale"])
        )
        bar = figure.colorbar(scale, cax=figure.add_axes((left + 0.02, 0.5, 0.018, 0.42)))
        bar.set_label(legend["name"], fontsize=7, parse_math=False)
        bar.ax.tick_params(labelsize=6.5)
        return
    entries = [*legend["labels"], *filter(None, [legend["other"]])]
    shown = figure.legend(
        [Patch(color=colour) for _label, colour, _count in entries],
        [
            f" {label[:28]} ({numeral(count, ',')})" for label, _colour, count in entries
        ],  # a leading "_" would hide it
        title=legend["name"],
        loc="upper left",
        bbox_to_anchor=(left, 1),
        ncols=1 + (len(entries) > LEGEND_ROWS),
        alignment="left",
        frameon=False,
        fontsize=6,
        title_fontsize=7,
        handlelength=0.8,
        handletextpad=0.2,
        labelspacing=0.35,
        columnspacing=0.8,
    )
    for text in (*shown.get_texts(), shown.get_title()):
        text.set_parse_math(False)
