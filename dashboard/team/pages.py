"""The list of one's projects."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, html

from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.routing import page
from topolens.dashboard.team.sign_in import router
from topolens.dashboard.widgets import card, empty_state, field, heading
from topolens.i18n import N_, _
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.examples import streusle

__all__ = ["router"]


@page("/", N_("Projects"))
def project_list(actor: Actor, query: dict[str, str]) -> list[Any]:
    cards = [
        card(
            "",
            html.H2(html.A(each.project.name, href=f"/projects/{each.project_id}")),
            html.Div(each.project.description, className="muted"),
        )
        for each in projects.memberships(actor)
    ]
    return [
        heading(
            _("Projects"), _("A project holds corpora, analyses and notes, and the people who share them.")
        ),
        *(
            cards
            or [empty_state(_("No projects yet"), _("Name one below, or start from the STREUSLE example."))]
        ),
        card(
            _("New project"),
            field(_("Name"), dbc.Input(id="project-name", maxLength=projects.MAX_NAME)),
            dbc.Button(_("Create project"), id="project-create"),
            dbc.Button(_("Fetch the STREUSLE example"), id="project-streusle", color="link"),
        ),
    ]


@callback(
    Input("project-create", "n_clicks"),
    Input("project-name", "n_submit"),
    State("project-name", "value"),
    prevent_initial_call=True,
)
def create_project(actor: Actor, clicks: int | None, submits: int | None, name: str | None) -> None:
    go_to(f"/projects/{projects.create(actor, name or '').id}")


@callback(Input("project-streusle", "n_clicks"), prevent_initial_call=True)
def fetch_streusle(actor: Actor, clicks: int) -> None:
    go_to(f"/projects/{streusle.start(actor).id}/mapper")
