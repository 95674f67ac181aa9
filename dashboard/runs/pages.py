"""The list of a project's runs, and the record of one."""

import json
from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.dashboard.callbacks import callback
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url, run_chain
from topolens.dashboard.runs.progress import run_progress, status_tag
from topolens.dashboard.widgets import card, empty_state, facts, heading, moment, table
from topolens.i18n import N_, _
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe, kinds, page_of

PAGE_SIZE = 30


def _duration(run: Run) -> str:
    if run.status != "done" or not run.started_at or not run.finished_at:
        return ""
    return _("{seconds:.1f} s").format(seconds=(run.finished_at - run.started_at).total_seconds())


@page("/projects/{project_id}/runs", N_("Runs"), tab=80)
def run_list(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    options = {"": _("All kinds")} | {kind.name: _(kind.title) for kind in kinds().values()}
    lead = _("Every computation in this project. Results never change, and asking again reuses them.")
    older = dbc.Button(_("Show older"), id="runs-older", color="light", size="sm", n_clicks=0)
    return [
        heading(
            _("Runs"),
            lead,
            html.Label([html.Span(_("Kind"), hidden=True), dbc.Select(options, "", id="runs-kind")]),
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
    found = runs.search(actor, project_id, [kind] if kind else [], limit=wanted)
    rows = [
        [
            html.A(describe(run), href=record_url(run)),
            [status_tag(run), f" {run.progress:.0%}" if run.status == "running" else ""],
            run.author.name,
            moment(run.created_at),
            _duration(run),
        ]
        for run in found
    ]
    listed = table([_("Run"), _("Status"), _("By"), _("Asked"), _("Took")], rows)
    nothing = empty_state(
        _("No runs yet"), _("Upload a corpus or analyse a prompt, and its runs appear here.")
    )
    return listed if rows else nothing, {"display": "none"} if len(found) < wanted else {}


@page("/projects/{project_id}/runs/{run_id}", N_("Run"))
def run_record(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id)
    shown_elsewhere = run.status == "done" and page_of(run) != record_url(run)
    about = {
        _("Status"): status_tag(run),
        _("Id"): html.Code(run.id),
        _("By"): run.author.name,
        _("Asked"): moment(run.created_at),
        _("Took"): _duration(run),
        _("Model"): run.model,
        _("Revision"): run.model_revision,
        _("Seed"): run.seed,
        _("Packages"): ", ".join(f"{name} {version}" for name, version in run.versions.items()),
    }
    parameters = {
        name: html.Code(json.dumps(value, ensure_ascii=False)[:2000])
        for name, value in run.parameters.items()
    }
    return [
        heading(
            describe(run),
            "",
            shown_elsewhere and dbc.Button(_("Open the result"), href=page_of(run), external_link=True),
        ),
        run.status != "done" and card("", run_progress(actor, run)),
        card(_("Record"), facts(about)),
        card(_("Parameters"), facts(parameters)),
        card(_("Made from"), run_chain(actor, run)),
    ]
