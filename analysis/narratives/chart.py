"""A view as a picture, for an LLM that reads images."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from topolens.analysis.narratives.facts import Facts, Series

SHOWN = 15


def chart_png(facts: Facts) -> bytes:
    panels = [series for series in facts.series if len(series.values) > 1] or facts.series
    with rc_context({"text.parse_math": False, "font.size": 8}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the summary has the words that the font lacks
        figure = Figure((8, 5), dpi=100, layout="constrained")
        if facts.heatmap:
            _heatmap(figure, *facts.heatmap)
        elif facts.points is not None:
            _map(figure.add_subplot(projection="3d"), facts.points, panels[0])
        else:
            for axes, series in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
                _series(axes, series)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png")
    return buffer.getvalue()


def _heatmap(figure: Figure, rows: list[str], columns: list[str], cells: np.ndarray) -> None:
    axes, reach = figure.add_subplot(), float(np.nanmax(np.abs(cells))) or 1.0
    figure.colorbar(axes.imshow(cells, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto"))
    for axis, names in ((axes.yaxis, rows), (axes.xaxis, columns)):
        ticks = range(0, len(names), 1 + len(names) // 40)
        axis.set_ticks(ticks, [names[at][:20] for at in ticks])
    axes.tick_params("x", rotation=60)
    axes.set(xlabel="output", ylabel="earlier word")


def _map(axes: Any, points: np.ndarray, distance: Series) -> None:
    axes.scatter(*points[:-1].T, alpha=0.4)
    axes.scatter(*points[-1], color="red", marker="D", s=60, label="prompt")
    for at in distance.ranked(lowest_first=True)[:3]:
        axes.text(*points[at], distance.names[at][:30])
    axes.legend()


def _series(axes: Any, series: Series) -> None:
    axes.set_title(series.title)
    if series.order == "layers":
        axes.plot([int(key) for key in series.keys], series.values, marker=".")
        axes.set_xlabel("layer")
    else:
        top = series.ranked()[:SHOWN][::-1]
        axes.barh(
            range(len(top)),
            [series.values[at] for at in top],
            tick_label=[series.names[at][:30] for at in top],
        )
