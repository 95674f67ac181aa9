"""A project's transcoders: the list, the forms that add one, and each one's curves and figures."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html, no_update

from topolens.analysis.circuits.settings import TrainingSettings
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import USER_ERRORS, callback, go_to
from topolens.dashboard.charts import line_chart, line_figure
from topolens.dashboard.prompts.form import model_field
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress, status_tag
from topolens.dashboard.widgets import card, facts, field, heading, options_of, table
from topolens.i18n import N_, _, numeral
from topolens.models.circuits.stored import TRANSCODER_KINDS, transcoder_title
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.circuits.estimating import training_cost
from topolens.workers.kind import page_of
from topolens.workers.submit import prepare, submit

SAMPLED = "sampled"
MEASURES = {
    "nmse": (N_("Normalised MSE"), N_("The share of the MLP outputs' variance that is not reconstructed.")),
    "l0": (N_("Active features"), N_("L0: how many features of a layer fire on a token, on average.")),
}
NUMBERS = {
    "features": (N_("Features a layer"), N_("By default one for each neuron, or 512 in the paper's recipe.")),
    "active": (
        N_("Active features"),
        N_("How many should fire on a token. The paper's recipe ignores this."),
    ),
    "steps": (N_("Steps"), N_("More steps read more text, and take longer.")),
}
FIELDS = ("model", "recipe", "corpus", "skip", *NUMBERS)


def _training_form(actor: Actor, project: Project) -> html.Details:
    def select(name: str, choices: dict[str, str]) -> dbc.Select:
        options = options_of(choices)
        return dbc.Select(options, next(iter(choices)), id=f"train-{name}", size="sm")

    corpora = runs.search(actor, project.id, CORPUS_KINDS, ["done"], limit=50)
    texts = {SAMPLED: _("Text that the model writes")} | {
        run.id: run.parameters.get("name", run.id) for run in corpora
    }
    recipes = {"top-k": _("Top-k, starting from the neurons"), "elia": _("The ELIA paper's")}
    fields = [
        model_field(actor, project.id, "train-model", DEFAULT_CAUSAL),
        field(_("Recipe"), select("recipe", recipes)),
        field(_("Text"), select("corpus", texts)),
    ]
    for name, (title, meaning) in NUMBERS.items():
        usual = TrainingSettings.model_fields[name].default
        number = dbc.Input(
            id=f"train-{name}", type="number", value=usual, size="sm", placeholder=_("automatic")
        )
        fields.append(field(_(title), number, _(meaning)))
    start = [
        dbc.Button(_("Train"), id="train-start", size="sm"),
        dbc.Checkbox(id="train-skip", value=False, label=_("With a linear skip"), className="m-0"),
        html.Span(id="train-estimate", className="muted", role="status"),
    ]
    return fold(
        _("Train a transcoder"),
        html.Div(fields, className="train-fields"),
        html.Div(start, className="actions"),
    )


def _published_form(actor: Actor, project: Project) -> html.Details:
    name = field(
        _("Hub name or folder"),
        dbc.Input(id="published-name", size="sm"),
        _("In circuit-tracer's safetensors layout."),
    )
    form = [
        model_field(actor, project.id, "published-model", ""),
        name,
        dbc.Button(_("Add"), id="published-add", color="light", size="sm"),
    ]
    return fold(_("Add a published transcoder"), html.Div(form, className="inline-form"))


def transcoders_card(actor: Actor, project: Project) -> html.Section | None:
    rows = [
        [
            html.A(transcoder_title(run), href=page_of(run)),
            html.Span(run.parameters["model"], className="muted"),
            _("error {nmse:.2f}, {l0:.0f} active").format(**run.result)
            if "nmse" in run.result
            else status_tag(run),
        ]
        for run in runs.search(actor, project.id, TRANSCODER_KINDS)
    ]
    edits = projects.may(actor, project.id, "editor")
    if not (rows or edits):
        return None
    lead = _("A transcoder rewrites the model's neurons as sparse features, which are often easier to read.")
    return card(
        _("Transcoders"),
        html.P(lead, className="muted mb-2"),
        table([_("Transcoder"), _("Model"), _("Result")], rows) if rows else None,
        _training_form(actor, project) if edits else None,
        _published_form(actor, project) if edits and actor.user.is_admin else None,
        dcc.Store("train-project", data=project.id),
    )


def _request(form: dict[str, Any]) -> dict[str, Any]:
    values = form | {"model": (form["model"] or "").strip()}
    return {name: value for name, value in values.items() if value not in (None, "", SAMPLED)}


@callback(
    Output("train-estimate", "children"),
    Input("train-project", "data"),
    {name: Input(f"train-{name}", "value") for name in FIELDS},
)
def show_estimate(actor: Actor, project_id: str, form: dict[str, Any]) -> str:
    try:
        return training_cost(prepare(actor, "transcoder", _request(form)).parameters)
    except USER_ERRORS as error:
        return str(error)


@callback(
    Input("train-start", "n_clicks"),
    State("train-project", "data"),
    {name: State(f"train-{name}", "value") for name in FIELDS},
    prevent_initial_call=True,
)
def train(actor: Actor, clicks: int, project_id: str, form: dict[str, Any]) -> None:
    go_to(page_of(submit(actor, project_id, "transcoder", _request(form))))


@callback(
    Input("published-add", "n_clicks"),
    State("train-project", "data"),
    State("published-model", "value"),
    State("published-name", "value"),
    prevent_initial_call=True,
)
def add_published(actor: Actor, clicks: int, project_id: str, model: str | None, name: str | None) -> None:
    values = {"model": (model or "").strip(), "name": (name or "").strip()}
    go_to(page_of(submit(actor, project_id, "published_transcoder", values)))


def _curve(run: Run, measure: str) -> dict[str, Any]:
    curves = run.result.get("curves", {})
    line = {"name": "", "x": curves.get("step", []), "y": curves.get(measure, []), "mode": "lines"}
    return line_figure([line], {"title": {"text": _("Steps")}}, {"rangemode": "tozero"})


def _report(run: Run) -> html.Section:
    found = run.result
    shown = {_("Model"): run.parameters["model"], _("Features a layer"): numeral(found["features"], ",")}
    if "nmse" in found:
        shown |= {
            _("Trained on"): _("{tokens:,} tokens in {steps:,} steps").format(**found),
            _("Held out"): _("{held_out_tokens:,} tokens, for the figures below").format(**found),
            _("Normalised MSE"): numeral(found["nmse"], ".3f"),
            _("Active features"): numeral(found["l0"], ".1f"),
            _("Dead features"): numeral(found["dead"], ".1%"),
            _("Loss"): _("{replacement_loss:.2f} with the MLPs replaced, {model_loss:.2f} without").format(
                **found
            ),
        }
    return card("", facts(shown))


@page("/projects/{project_id}/transcoders/{run_id}", N_("Transcoder"))
def transcoder_page(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, *TRANSCODER_KINDS)
    record = dbc.Button(_("How it was made"), href=record_url(run), external_link=True, color="light")
    charts = [
        line_chart(_(title), _(meaning), _curve(run, measure), id=f"transcoder-{measure}")
        for measure, (title, meaning) in MEASURES.items()
    ]
    curves = card("", html.Div(charts, className="line-charts")) if run.kind == "transcoder" else None
    if run.status == "done":
        address = f"/projects/{run.project_id}/circuits?transcoder={run.id}"
        use = dbc.Button(_("Trace with it"), href=address, external_link=True)
        return [heading(transcoder_title(run), "", record, use), _report(run), curves]
    lead = _("You can leave this page. If the run stops, Retry goes on from its last checkpoint.")
    live = [dcc.Store("transcoder-run", data=run.id), dcc.Interval("transcoder-tick", 1500)] if curves else []
    return [heading(transcoder_title(run), lead, record), card("", run_progress(actor, run)), curves, *live]


@callback(
    *(Output(f"transcoder-{measure}", "figure") for measure in MEASURES),
    Input("transcoder-tick", "n_intervals"),
    State("transcoder-run", "data"),
    prevent_initial_call=True,
)
def redraw(actor: Actor, ticks: int, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, "transcoder")
    return [_curve(run, measure) if run.status == "running" else no_update for measure in MEASURES]
