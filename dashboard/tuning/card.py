"""On a corpus's page: the models tuned on it, and the form to start another."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.analysis.corpus.corpus import FOCUS
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.analysis.tuning.settings import MOST_EPOCHS, TuningSettings
from topolens.analysis.tuning.task import MOST_LABELS
from topolens.dashboard.callbacks import USER_ERRORS, callback, go_to
from topolens.dashboard.runs.progress import status_tag
from topolens.dashboard.widgets import card, field, options_of
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.corpus.stored import load_corpus
from topolens.models.runs import approved_models, files, runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.tuning import checkpoints
from topolens.workers.kind import page_of
from topolens.workers.submit import submit
from topolens.workers.tuning.exploring import explore
from topolens.workers.tuning.kinds import HELD_OUT_SHARE, estimate_for

SHARES = {str(HELD_OUT_SHARE): N_("A tenth of the sentences"), "0.2": N_("A fifth of the sentences")}
NUMBERS = {
    "epochs": N_("Epochs"),
    "learning_rate": N_("Learning rate"),
    "batch_size": N_("Batch size"),
    "seed": N_("Seed"),
}
FIELDS = ("model", "label", "validation", *NUMBERS)


@files.remembered(32)
def _learnable(corpus_run: Run) -> dict[str, int]:
    corpus = load_corpus(corpus_run)
    counts = {name: corpus.tokens[name].nunique() for name in corpus.attributes if name != FOCUS}
    return {name: count for name, count in counts.items() if 2 <= count <= MOST_LABELS}


def _select(name: str, choices: dict[str, str], value: str) -> dbc.Select:
    options = options_of(choices)
    return dbc.Select(options, value, id=f"tune-{name}")


def _number(name: str, **limits: Any) -> html.Label:
    declared = TuningSettings.model_fields[name]
    control = dbc.Input(value=declared.default, id=f"tune-{name}", type="number", **limits)
    return field(_(NUMBERS[name]), control, _(declared.description or ""))


def _form(actor: Actor, corpus: Run) -> html.Details:
    filled = corpus.result["attributes"]
    labels = {
        name: _("{name} ({count:,} labels)").format(name=name, count=count)
        for name, count in _learnable(corpus).items()
    }
    models = {name: name for name in approved_models.names(actor)}
    models |= checkpoints.tuned_models(actor, corpus.project_id)
    others = runs.search(actor, corpus.project_id, ["corpus"], ["done"])
    validation = {share: _(name) for share, name in SHARES.items()}
    validation |= {each.id: each.parameters["name"] for each in others if each.id != corpus.id}
    validation["0"] = _("Nothing")
    held_out = _("The model never trains on these, so they show how well it does on new text.")
    fields = [
        field(_("Model"), _select("model", models, DEFAULT_ENCODER), _("Training changes a copy of it.")),
        # An attribute that only some words have is most likely the one that the corpus was made for.
        field(_("Attribute to learn"), _select("label", labels, min(labels, key=filled.get))),
        field(_("Hold out"), _select("validation", validation, str(HELD_OUT_SHARE)), held_out),
        _number("epochs", min=1, max=MOST_EPOCHS),
        _number("learning_rate", step="any"),
        _number("batch_size", min=1),
        _number("seed", min=0),
    ]
    button = dbc.Button(_("Fine-tune and map each epoch"), id="tune-start")
    return html.Details(
        [
            html.Summary(_("Teach a model to predict an attribute"), id="tune-summary"),
            html.Div(fields, className="tune-fields"),
            html.Div([button, html.Span(id="tune-estimate", role="status")], className="actions"),
            dcc.Store(id="tune-corpus", data=corpus.id),
        ],
        className="tune-form",
    )


def _listed(run: Run) -> html.Li:
    scores = run.result.get("validation") if run.status == "done" else None
    outcome = scores and _("{accuracy:.1%} of held-out tokens right").format(**scores[-1])
    link = html.A(checkpoints.title_of(run), href=page_of(run))
    return html.Li([link, " ", html.Span(outcome, className="muted") if outcome else status_tag(run)])


def tuning_card(actor: Actor, corpus_run: Run) -> html.Section | None:
    """None if there is nothing to list and nothing that the actor could train."""
    found = runs.search(actor, corpus_run.project_id, [checkpoints.KIND], made_from=corpus_run.id)
    may_train = projects.may(actor, corpus_run.project_id, "editor") and _learnable(corpus_run)
    if not (found or may_train):
        return None
    listed = html.Ul([_listed(run) for run in found], className="tune-list") if found else None
    return card(_("Fine-tuning"), listed, _form(actor, corpus_run) if may_train else None)


def _request(corpus_id: str, form: dict[str, Any]) -> dict[str, Any]:
    values = {**form, "corpus": corpus_id}
    if blank := next((title for name, title in NUMBERS.items() if form[name] is None), None):
        raise InputError(_("“{field}” needs a number within its limits.").format(field=_(blank)))
    if form["validation"] in (*SHARES, "0"):
        values["held_out"] = values.pop("validation")
    return values


@callback(
    Output("tune-estimate", "children"),
    Output("tune-estimate", "className"),
    Output("tune-start", "disabled"),
    Input("tune-summary", "n_clicks"),
    Input("tune-corpus", "data"),
    {name: Input(f"tune-{name}", "value") for name in FIELDS},
    prevent_initial_call=True,
)
def show_estimate(actor: Actor, clicks: int, corpus_id: str, form: dict[str, Any]) -> tuple[str, str, bool]:
    try:
        found = estimate_for(actor, _request(corpus_id, form), mapped=True)
    except USER_ERRORS as error:
        return str(error), "text-danger", True
    return (found.refusal, "text-danger", True) if found.refusal else (found.text, "muted", False)


@callback(
    Input("tune-start", "n_clicks"),
    State("tune-corpus", "data"),
    {name: State(f"tune-{name}", "value") for name in FIELDS},
    prevent_initial_call=True,
)
def start(actor: Actor, clicks: int, corpus_id: str, form: dict[str, Any]) -> None:
    run = submit(
        actor, runs.finished(actor, corpus_id).project_id, checkpoints.KIND, _request(corpus_id, form)
    )
    explore(actor, run)
    go_to(page_of(run))
