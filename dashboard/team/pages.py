"""The list of one's projects."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, html

from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.keeping.importing import import_card
from topolens.dashboard.routing import page
from topolens.dashboard.team import account, admin, project_settings
from topolens.dashboard.team.sign_in import router
from topolens.dashboard.widgets import card, empty_state, field, heading
from topolens.i18n import N_, _, ngettext
from topolens.models.team import members, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Membership
from topolens.workers.examples import streusle

__all__ = ["account", "admin", "project_settings", "router"]


def _project_card(actor: Actor, mine: Membership) -> html.A:
    project = mine.project
    count = len(members.of_project(actor, project.id))
    people = ngettext("{count} member", "{count} members", count).format(count=count)
    footer = [
        html.Span(_(projects.ROLE_NAMES[mine.role]), className="tag info"),
        html.Span(_("archived"), className="tag warn") if project.archived_at else None,
        html.Span(f"{people} · {project.created_at:%Y-%m-%d}"),
    ]
    parts = [html.H2(project.name), html.P(project.description), html.Footer(footer)]
    return html.A(parts, href=f"/projects/{project.id}", className="panel project-card")


@page("/", N_("Projects"))
def project_list(actor: Actor, query: dict[str, str]) -> list[Any]:
    mine = sorted(projects.memberships(actor), key=lambda each: each.project.archived_at is not None)
    cards = html.Div([_project_card(actor, each) for each in mine], className="project-grid")
    nothing = empty_state(_("No projects yet"), _("Name one below, or start from the STREUSLE example."))
    name = field(_("Name"), dbc.Input(id="project-name", maxLength=projects.MAX_NAME))
    example = [
        dbc.Button(_("Fetch the STREUSLE example"), id="project-streusle", color="light", size="sm"),
        html.Span(_("Downloads a public corpus of prepositions and their senses."), className="muted small"),
    ]
    return [
        heading(
            _("Projects"), _("A project holds corpora, analyses and notes, and the people who share them.")
        ),
        cards if mine else nothing,
        card(
            _("New project"),
            html.Div([name, dbc.Button(_("Create project"), id="project-create")], className="field-row"),
            html.Div(example, className="actions"),
        ),
        import_card(actor),
    ]


@callback(
    Input("project-create", "n_clicks"),
    Input("project-name", "n_submit"),
    State("project-name", "value"),
    running=[(Output("project-create", "disabled"), True, False)],
    prevent_initial_call=True,
)
def create_project(actor: Actor, clicks: int | None, submits: int | None, name: str | None) -> None:
    go_to(f"/projects/{projects.create(actor, name or '').id}")


@callback(Input("project-streusle", "n_clicks"), prevent_initial_call=True)
def fetch_streusle(actor: Actor, clicks: int) -> None:
    go_to(f"/projects/{streusle.start(actor).id}/mapper")
