"""Line charts. `assets/charts.css` colours them, so that they follow the theme."""

from typing import Any

from dash import dcc, html

from topolens.dashboard.widgets import term
from topolens.i18n import separators


def line_figure(
    lines: list[dict[str, Any]], x_axis: dict[str, Any], y_axis: dict[str, Any]
) -> dict[str, Any]:
    """Of two lines, the first is the quiet one."""
    still = {"fixedrange": True, "zeroline": False}
    layout = {
        "xaxis": x_axis | still,
        "yaxis": y_axis | still,
        "margin": {"l": 48, "r": 8, "t": 8, "b": 44, "pad": 5},
        "showlegend": False,
        "separators": separators(),
        "paper_bgcolor": "transparent",
        "plot_bgcolor": "transparent",
    }
    return {"data": lines, "layout": layout}


def line_chart(title: str, meaning: str, figure: dict[str, Any], **props: Any) -> html.Div:
    graph = dcc.Graph(
        figure=figure, config={"displayModeBar": False}, responsive=True, style={"height": "240px"}, **props
    )
    return html.Div([html.H3(term(title, meaning)), graph], className="line-chart")


def line_key(*names: str) -> html.Div:
    return html.Div([html.Span(name) for name in names], className="line-key")
