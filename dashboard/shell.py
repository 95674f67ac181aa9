"""The frame around every page."""

from typing import Any
from urllib.parse import parse_qsl

import dash_bootstrap_components as dbc
from dash import Input, Output, dcc, html

from topolens.dashboard.callbacks import USER_ERRORS, callback, in_browser
from topolens.dashboard.routing import PAGES, resolve
from topolens.dashboard.team.connection import away_notice
from topolens.dashboard.widgets import empty_state
from topolens.i18n import _
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

# The tab that pages belong to, where their address does not say so.
_TABS = {
    **dict.fromkeys(["upload", "corpora", "tuning"], ""),
    **dict.fromkeys(["explanations", "trajectories"], "mapper"),
    "transcoders": "circuits",
    "keeping": "settings",
}


def root() -> html.Div:
    toast = dbc.Alert(id="toast", is_open=False, dismissable=True, duration=8000, className="shell-toast")
    return html.Div([dcc.Store(id="route"), dcc.Store(id="redirect"), html.Div(id="shell"), toast], id="root")


def _bar(actor: Actor, project: Project | None, path: str) -> html.Header:
    tabs = []
    if project:
        section = [*path.split("/"), ""][3]
        current = f"/projects/{project.id}/{_TABS.get(section, section)}".rstrip("/")
        for each in sorted((each for each in PAGES if each.tab is not None), key=lambda each: each.tab or 0):
            href = each.path.format(project_id=project.id)
            marks = {"className": "active", "aria-current": "page"} if href == current else {}
            tabs.append(html.A(_(each.title), href=href, **marks))
    return html.Header(
        [
            html.A(_("Skip to the content"), href="#content", className="skip-link"),
            html.A([html.Img(src="/assets/icon.svg", alt=""), "Topolens"], href="/", className="brand"),
            project and html.Span(project.name, className="project-name", title=project.name),
            html.Nav(tabs, **{"aria-label": _("Project")}),
            html.A(actor.user.name, href="/account", className="account"),
        ],
        className="shell-bar",
    )


@callback(Output("shell", "children"), Input("route", "data"), prevent_initial_call=True)
def show_page(actor: Actor, route: dict[str, str]) -> list[Any]:
    project, wide, title = None, False, ""
    try:
        found, arguments = resolve(route["path"])
        if "project_id" in arguments:
            project = arguments["project"] = projects.require(actor, arguments.pop("project_id"))
        content = found.layout(actor, dict(parse_qsl(route["query"].removeprefix("?"))), **arguments)
        wide, title = found.wide, _(found.title)
    except USER_ERRORS as error:
        content = empty_state(
            _("This page cannot be shown"), str(error), html.A(_("Your projects"), href="/")
        )
    main = html.Main(content, id="content", tabIndex=-1, className="page-wide" if wide else "page")
    return [_bar(actor, project, route["path"]), main, away_notice(), dcc.Store(id="page-title", data=title)]


in_browser("shell.route", Output("route", "data"), Input("root", "id"))
in_browser("shell.redirect", Input("redirect", "data"), prevent_initial_call=True)
in_browser("shell.title", Output("page-title", "clear_data"), Input("page-title", "data"))
