"""Start a reproduction, and read its report."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, dcc, html

from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.provenance.comparing import differences_table, files_table, outcome_tag
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import card, heading, moment, table
from topolens.i18n import N_, _
from topolens.models.keeping import deleting
from topolens.models.notes.tables import Note
from topolens.models.provenance import lineage, reproductions, reviews
from topolens.models.provenance.differences import between
from topolens.models.provenance.tables import Reproduction, Step
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe
from topolens.workers.provenance.reproducing import reproduce

_SUMMARIES = {
    "identical": N_("Reproduced: every step gave the same result."),
    "close": N_("Reproduced: the results differ only by rounding."),
    "different": N_("Not reproduced: the first step to differ is “{step}”."),
    "failed": N_("The step “{step}” did not finish."),
    "running": N_("Running every step again. You can leave this page."),
}


def reproduce_card(actor: Actor, subject: Run | Note) -> html.Section:
    rows = [
        [
            html.A(moment(each.created_at), href=reproductions.url_of(each)),
            each.author.name,
            outcome_tag(reproductions.outcome(each)),
        ]
        for each in reproductions.search(actor, subject.project_id, subject.id)
    ]
    lead = _("Run every step again from the first file, using no stored result, and compare the outcomes.")
    start = dbc.Button(_("Reproduce"), id="reproduce", color="light")
    line = [
        html.Span(lead, className="muted"),
        start if projects.may(actor, subject.project_id, "editor") else None,
    ]
    return card(
        _("Reproduction"),
        html.Div(line, className="actions justify-content-between"),
        table([_("Started"), _("By"), _("Outcome")], rows) if rows else None,
        dcc.Store(id="reproduce-subject", data=subject.id),
    )


@callback(Input("reproduce", "n_clicks"), State("reproduce-subject", "data"), prevent_initial_call=True)
def start(actor: Actor, clicks: int, subject_id: str) -> None:
    go_to(reproductions.url_of(reproduce(actor, lineage.subject(actor, subject_id))))


def _findings(step: Step) -> list[Any]:
    compared, sides = step.comparison.result, (_("Original"), _("Rerun"))
    rows = [
        [path, html.Code(first), html.Code(second)]
        for path, first, second in compared["result"]["differences"]
    ]
    changed = list(between(step.original, step.rerun)["circumstances"])
    return [
        html.Div(table([_("Result"), *sides], rows), className="differences") if rows else None,
        files_table(step.comparison, only_changed=True),
        html.Details(
            [html.Summary(_("The model or the packages have changed")), differences_table(changed, *sides)]
        )
        if changed
        else None,
    ]


def _step(actor: Actor, step: Step, is_next: bool) -> html.Li:
    kept = step.rerun_id == step.original_id
    line = [
        html.A(describe(step.original), href=record_url(step.original)),
        outcome_tag(reproductions.step_outcome(step)),
        html.Span(_("source data: only its stored copy is checked"), className="muted small")
        if kept
        else html.A(_("the rerun"), href=record_url(step.rerun), className="small"),
    ]
    if step.comparison.status == "done":
        return html.Li([html.Div(line, className="actions"), *_findings(step)])
    return html.Li(
        [html.Div(line, className="actions"), run_progress(actor, step.comparison) if is_next else None]
    )


def _subject_link(actor: Actor, reproduction: Reproduction) -> html.A:
    note = actor.session.get(Note, reproduction.subject_id)
    href = reviews.url_of(note) if note else record_url(reproduction.steps[-1].original)
    return dbc.Button(
        _("Back to the finding") if note else _("Back to the run"),
        href=href,
        color="light",
        external_link=True,
    )


@page("/projects/{project_id}/review/reproductions/{reproduction_id}", N_("Reproduction"))
def report(actor: Actor, query: dict[str, str], project: Project, reproduction_id: str) -> list[Any]:
    reproduction = reproductions.get(actor, reproduction_id)
    outcome, steps = reproductions.outcome(reproduction), reproduction.steps
    telling = next(step for step in steps if reproductions.step_outcome(step) == outcome)
    awaited = (
        telling
        if outcome == "running"
        else next((step for step in steps if step.comparison.status != "done"), None)
    )
    remove = dcc.ConfirmDialogProvider(
        dbc.Button(_("Delete the reruns"), color="danger", outline=True, size="sm"),
        id="reproduction-delete",
        message=_("Delete this report and its reruns, to free their storage? The originals stay."),
    )
    summary = _(_SUMMARIES[outcome]).format(step=describe(telling.original))
    return [
        heading(
            _("Reproduction"),
            f"{reproduction.author.name} · {moment(reproduction.created_at)}",
            _subject_link(actor, reproduction),
        ),
        card(
            summary,
            html.Ol([_step(actor, step, step is awaited) for step in steps], className="reproduction-steps"),
        ),
        remove if projects.may(actor, reproduction.project_id, "editor") else None,
        dcc.Store(id="reproduction", data=reproduction.id),
    ]


@callback(
    Input("reproduction-delete", "submit_n_clicks"), State("reproduction", "data"), prevent_initial_call=True
)
def delete(actor: Actor, clicks: int | None, reproduction_id: str) -> None:
    clicked()
    back = _subject_link(actor, reproductions.get(actor, reproduction_id)).href
    deleting.delete_reproduction(actor, reproduction_id)
    go_to(back)
