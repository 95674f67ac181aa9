"""Small pieces that many pages use, so that they look alike. Their styles are in `assets/base.css`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.i18n import _


def heading(title: str, lead: str = "", *actions: Any) -> html.Div:
    text = html.Div([html.H1(title), lead and html.P(lead, className="lead-line")])
    return html.Div([text, html.Div(list(actions), className="actions")], className="heading")


def card(title: str, *children: Any) -> html.Section:
    return html.Section([title and html.H2(title), *children], className="panel")


def empty_state(title: str, advice: str, *actions: Any) -> html.Div:
    return html.Div([html.H2(title), html.P(advice), *actions], className="empty-state")


def term(name: str, meaning: str) -> html.Span:
    """A word with its one-line explanation, shown on hover and on focus."""
    return html.Span(name, className="term", tabIndex=0, **{"data-meaning": meaning})


def field(label: str, control: Any, meaning: str = "") -> html.Label:
    return html.Label([html.Span(term(label, meaning) if meaning else label), control], className="field")


def tabs(id: str, panes: dict[str, tuple[str, Any]]) -> html.Div:
    """Up to three panes with their titles. They are radio buttons, as a keyboard cannot reach `dbc.Tabs`."""
    titles = {value: title for value, (title, _pane) in panes.items()}
    choice = dbc.RadioItems(titles, next(iter(panes)), id=id, className="tab-titles")
    return html.Div([choice, *(html.Div(pane) for _title, pane in panes.values())], className="tabs")


def copy_button(text: str) -> html.Button:
    """A keyboard cannot reach `dcc.Clipboard`."""
    marks = {"data-copy": text, "data-copied": _("Copied.")}
    return html.Button(_("Copy"), className="btn btn-light btn-sm", **marks)


def options_of(choices: dict[str, str]) -> list[dict[str, str]]:
    """For a select, from each value and its label. A list keeps the order where values look like numbers."""
    return [{"value": value, "label": label} for value, label in choices.items()]


def worded_options(choices: Mapping[Any, str]) -> list[dict[str, str]]:
    """The same from labels that are marked with `N_`."""
    return options_of({value: _(label) for value, label in choices.items()})


def table(columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> html.Table:
    head = html.Thead(html.Tr([html.Th(column) for column in columns]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    return html.Table([head, body], className="table plain-table")


def facts(values: dict[str, Any]) -> html.Dl:
    pairs = [(html.Dt(name), html.Dd(value)) for name, value in values.items() if value not in (None, "")]
    return html.Dl([part for pair in pairs for part in pair], className="facts")


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else ""
