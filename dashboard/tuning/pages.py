"""A fine-tuning run: its curves as it trains, and then each epoch's model and graphs."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html, no_update

from topolens.analysis.tuning.names import tuned_name
from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.charts import line_chart, line_key
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tuning import card as form
from topolens.dashboard.tuning import mapper_controls
from topolens.dashboard.tuning.curves import curve
from topolens.dashboard.widgets import card, facts, heading, table, term
from topolens.i18n import N_, _, numeral, reworded
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.models.tuning import checkpoints
from topolens.workers.kind import page_of
from topolens.workers.tuning import exploring

__all__ = ["form", "mapper_controls"]

MEASURES = {
    "accuracy": (N_("Accuracy"), N_("The share of labelled tokens that the model gets right.")),
    "loss": (
        N_("Loss"),
        N_("Cross-entropy. If it rises on held-out tokens, the model is learning by heart."),
    ),
}


def _curves(run: Run) -> html.Section:
    charts = [
        line_chart(_(title), _(meaning), curve(run, measure), id=f"tuning-{measure}")
        for measure, (title, meaning) in MEASURES.items()
    ]
    key = line_key(_("training"), *([_("held-out")] if exploring.held_out_corpus(run) else []))
    return card("", html.Div(charts, className="line-charts"), key)


def _epochs(run: Run) -> html.Section:
    scores = {point["epoch"]: point for point in run.result["validation"]}
    rows = [
        [
            epoch,
            *(
                [numeral(scores[epoch]["accuracy"], ".1%"), numeral(scores[epoch]["loss"], ".3f")]
                if scores
                else []
            ),
            html.Code(tuned_name(run.id, epoch)),
            html.A(_("Download"), href=f"/api/v1/runs/{run.id}/model?epoch={epoch}"),
        ]
        for epoch in range(1, run.parameters["epochs"] + 1)
    ]
    columns = [
        _("Epoch"),
        *([_("Held-out accuracy"), _("Held-out loss")] if scores else []),
        term(_("Model name"), _("Use it wherever this project asks for a model.")),
        term(_("Folder"), _("A zip file of a Hugging Face folder, for use anywhere.")),
    ]
    return card(_("Checkpoints"), table(columns, rows))


def _about(run: Run) -> html.Section:
    done = run.result
    shown = {
        _("Started from"): run.parameters["model"],
        _("Trained on"): _("{training_tokens:,} tokens with {labels:,} labels").format(**done),
        _("Held out"): _("{validation_tokens:,} tokens").format(**done),
    }
    return card(
        "", facts(shown), *(html.P(reworded(each), className="muted mt-2 mb-0") for each in done["notices"])
    )


def _to_graphs(actor: Actor, run: Run) -> Any:
    if embedding := exploring.explored(actor, run):
        return dbc.Button(_("Open graphs"), href=page_of(embedding), external_link=True)
    return projects.may(actor, run.project_id, "editor") and dbc.Button(_("Map each epoch"), id="tuning-map")


@page("/projects/{project_id}/tuning/{run_id}", N_("Fine-tuning"))
def tuning_page(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, checkpoints.KIND)
    record = dbc.Button(_("How it was made"), href=record_url(run), external_link=True, color="light")
    shown = dcc.Store(id="tuning-run", data=run.id)
    if run.status == "done":
        top = heading(checkpoints.title_of(run), "", record, _to_graphs(actor, run))
        return [top, _curves(run), _epochs(run), _about(run), shown]
    lead = _("You can leave this page. If the run stops, Retry goes on from the last epoch that it saved.")
    return [
        heading(checkpoints.title_of(run), lead, record),
        card("", run_progress(actor, run)),
        _curves(run),
        shown,
        dcc.Interval(id="tuning-tick", interval=1500),
    ]


@callback(
    *(Output(f"tuning-{measure}", "figure") for measure in MEASURES),
    Input("tuning-tick", "n_intervals"),
    State("tuning-run", "data"),
    prevent_initial_call=True,
)
def redraw(actor: Actor, ticks: int, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, checkpoints.KIND)
    return [curve(run, measure) if run.status == "running" else no_update for measure in MEASURES]


@callback(Input("tuning-map", "n_clicks"), State("tuning-run", "data"), prevent_initial_call=True)
def map_epochs(actor: Actor, clicks: int, run_id: str) -> None:
    go_to(page_of(exploring.explore(actor, runs.finished(actor, run_id, checkpoints.KIND))))
