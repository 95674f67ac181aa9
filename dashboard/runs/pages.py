"""The list of a project's runs."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.dashboard.callbacks import callback
from topolens.dashboard.routing import page
from topolens.dashboard.runs import record
from topolens.dashboard.runs.about import duration
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import status_tag
from topolens.dashboard.widgets import card, empty_state, heading, moment, table
from topolens.i18n import N_, _, numeral
from topolens.models.runs import runs
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe, kinds

__all__ = ["record"]

PAGE_SIZE = 30


@page("/projects/{project_id}/runs", N_("Runs"), tab=80)
def run_list(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    options = {"*": _("All kinds")} | {kind.name: _(kind.title) for kind in kinds().values()}
    lead = _("Every computation in this project. Results never change, and asking again reuses them.")
    older = dbc.Button(_("Show older"), id="runs-older", color="light", size="sm", n_clicks=0)
    return [
        heading(
            _("Runs"),
            lead,
            html.Label(
                [html.Span(_("Kind"), className="visually-hidden"), dbc.Select(options, "*", id="runs-kind")]
            ),
        ),
        card("", html.Div(id="runs-table")),
        older,
        dcc.Store(id="runs-project", data=project.id),
        dcc.Interval(id="runs-tick", interval=2000),
    ]


@callback(
    Output("runs-table", "children"),
    Output("runs-older", "style"),
    Input("runs-kind", "value"),
    Input("runs-older", "n_clicks"),
    Input("runs-tick", "n_intervals"),
    State("runs-project", "data"),
)
def list_runs(actor: Actor, kind: str, older: int, ticks: int | None, project_id: str) -> tuple[Any, Any]:
    wanted = PAGE_SIZE * (older + 1)
    found = runs.search(actor, project_id, [kind] if kind in kinds() else [], limit=wanted)
    rows = [
        [
            html.A(describe(run), href=record_url(run)),
            [status_tag(run), f" {numeral(run.progress, '.0%')}" if run.status == "running" else ""],
            run.author.name,
            moment(run.created_at),
            duration(run),
        ]
        for run in found
    ]
    listed = table([_("Run"), _("Status"), _("By"), _("Asked"), _("Took")], rows)
    nothing = empty_state(
        _("No runs yet"), _("Upload a corpus or analyse a prompt, and its runs appear here.")
    )
    return listed if rows else nothing, {"display": "none"} if len(found) < wanted else {}
