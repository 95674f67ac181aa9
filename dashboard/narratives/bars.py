"""Series as bars, in plain HTML, with each item marked so that a claim can light it up."""

from typing import Any

from dash import html

from topolens.analysis.narratives.facts import Series


def item(series: Series, at: int) -> dict[str, Any]:
    return {"data-item": f"{series.id}:{series.keys[at]}", "title": f"{series.names[at]}: {series.shown(at)}"}


def extremes(series: Series, count: int, lowest_first: bool = False) -> list[int]:
    """The first `count` by rank, and the last."""
    order = series.ranked(lowest_first)
    return order[:count] + order[count:][-1:]


def bars(series: Series, items: list[int], heading: Any = None, full: float = 0) -> html.Div:
    """`full` is the value of a whole bar, if that should be more than the largest."""
    values = [series.values[at] for at in items]
    low, high = min(0, *values), max(full, *values)
    reach = (high - low) or 1
    rows = []
    for at, value in zip(items, values, strict=True):
        place = {"marginLeft": f"{(min(value, 0) - low) / reach:.2%}", "width": f"{abs(value) / reach:.2%}"}
        bar = html.Div(
            html.Div(style=place, className="against" if value < 0 else "for"), className="bar-track"
        )
        cells = [html.Span(series.names[at], className="bar-name"), bar, html.Span(series.shown(at))]
        rows.append(html.Div(cells, className="bar-row", **item(series, at)))
    return html.Div([heading and html.H3(heading), *rows], className="bars")


def columns(series: Series, heading: Any) -> html.Div:
    """One upright bar for each layer."""
    top, every = max(series.values) or 1, 1 + len(series.values) // 12
    drawn = [
        html.Div(
            [html.Div(style={"height": f"{value / top:.2%}"}), html.Span("" if int(key) % every else key)],
            **item(series, at),
        )
        for at, (key, value) in enumerate(zip(series.keys, series.values, strict=True))
    ]
    scale = html.Span(series.shown(series.ranked()[0]), className="columns-top")
    return html.Div([html.H3(heading), scale, html.Div(drawn, className="columns")])
