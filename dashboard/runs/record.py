"""The record of one run: its lineage, its files, and reproducing, comparing and deleting it."""

from typing import Any
from urllib.parse import quote

import dash_bootstrap_components as dbc
from dash import Input, State, dcc, html

from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.provenance.comparing import diff_url
from topolens.dashboard.provenance.lineage import lineage_card
from topolens.dashboard.provenance.reproducing import reproduce_card
from topolens.dashboard.routing import page
from topolens.dashboard.runs.about import size
from topolens.dashboard.runs.chain import record_url, run_chain
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import card, heading
from topolens.i18n import N_, _, ngettext
from topolens.models.keeping import deleting, storage
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe, page_of


def _deletion(actor: Actor, run: Run) -> Any:
    others = runs.dependents(actor.session, run.id)
    if cited := deleting.citations(actor.session, [run.id, *others]):
        return html.P(deleting.cited_by(cited), className="muted m-0")
    label = ngettext(
        "Delete it and {count:,} run made from it", "Delete it and {count:,} runs made from it", len(others)
    )
    label = label.format(count=len(others)) if others else _("Delete this run")
    button = dbc.Button(label, color="danger", outline=True, size="sm")
    question = _("{action}? This cannot be undone.").format(action=label)
    return [
        dcc.ConfirmDialogProvider(button, id="run-delete", message=question),
        dcc.Store(id="run-doomed", data={"run": run.id, "others": bool(others)}),
    ]


def _storage(actor: Actor, run: Run) -> html.Section:
    held = storage.files_of(actor.session, run) if run.status == "done" else {}
    links = [
        html.Li([html.A(name, href=f"/api/v1/runs/{run.id}/files/{quote(name, safe='')}"), f" {size(count)}"])
        for name, count in held.items()
    ]
    files = (
        html.Ul(links, className="run-files") if links else html.P(_("It has no files."), className="muted")
    )
    return card(
        _("Files"),
        files,
        html.Div(_deletion(actor, run)) if projects.may(actor, run.project_id, "editor") else None,
    )


@page("/projects/{project_id}/runs/{run_id}", N_("Run"))
def run_record(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id)
    done = run.status == "done"
    actions = (
        [dbc.Button(_("Compare with…"), href=diff_url(run), color="light", external_link=True)]
        if done
        else []
    )
    if done and page_of(run) != record_url(run):
        actions.append(dbc.Button(_("Open the result"), href=page_of(run), external_link=True))
    return [
        heading(describe(run), _("This run was made to check another.") if run.reproduces else "", *actions),
        None if done else card("", run_progress(actor, run)),
        lineage_card(actor, run),
        reproduce_card(actor, run) if done else None,
        html.Div(
            [card(_("Made from"), run_chain(actor, run)), _storage(actor, run)], className="side-by-side"
        ),
    ]


@callback(Input("run-delete", "submit_n_clicks"), State("run-doomed", "data"), prevent_initial_call=True)
def delete(actor: Actor, clicks: int | None, doomed: dict[str, Any]) -> None:
    clicked()
    run = runs.get(actor, doomed["run"])
    deleting.delete_run(actor, run.id, describe(run), doomed["others"])
    go_to(f"/projects/{run.project_id}/runs")
