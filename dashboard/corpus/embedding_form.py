"""Choose a model, layers and tokens, see what it will cost, and start the embedding."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.analysis.corpus.corpus import EVERY_WORD, FOCUS
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.dashboard.callbacks import USER_ERRORS, callback, go_to
from topolens.dashboard.widgets import card, field, options_of
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.runs import approved_models, runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.tuning.checkpoints import tuned_models
from topolens.workers.corpus.estimating import estimate_for
from topolens.workers.corpus.layers import parse_layers
from topolens.workers.kind import page_of
from topolens.workers.submit import submit

POOLINGS = {
    "mean": N_("Mean of the word's pieces"),
    "first": N_("First piece"),
    "last": N_("Last piece"),
    "sentence": N_("Whole sentence"),
}
LISTED = "word="  # completed by the field below it
ANOTHER = "another model"  # no hub name has a space
_FIELDS = ("model", "other-model", "layers", "tokens", "values", "pooling")


def _token_choices(corpus: Run) -> dict[str, str]:
    filled, total = corpus.result["attributes"], corpus.result["tokens"]
    choices = {FOCUS: _("Focus words ({count:,})").format(count=filled[FOCUS])} if FOCUS in filled else {}
    choices[EVERY_WORD] = _("Every word ({count:,})").format(count=total)
    for name, count in filled.items():
        if 0 < count < total and name != FOCUS:
            choices[name] = _("Words with “{name}” ({count:,})").format(name=name, count=count)
    choices[LISTED] = _("Certain words…")
    return choices | {f"{name}=": _("Certain values of “{name}”…").format(name=name) for name in filled}


def _select(name: str, choices: dict[str, str], value: str | None = None) -> dbc.Select:
    options = options_of(choices)
    return dbc.Select(options, value or next(iter(choices)), id=f"embed-{name}")


def _text(name: str, placeholder: str) -> dbc.Input:
    whole = name == "other-model"  # the hub is not asked about every half-typed name
    return dbc.Input(id=f"embed-{name}", placeholder=placeholder, debounce=whole, autoComplete="off")


def embedding_form(actor: Actor, corpus: Run) -> html.Section:
    models = {name: name for name in approved_models.names(actor)} | tuned_models(actor, corpus.project_id)
    if actor.user.is_admin:
        models[ANOTHER] = _("Another model…")
    other = field(_("Hub name or folder"), _text("other-model", "FacebookAI/roberta-base"))
    values = field(_("Separated by commas"), _text("values", "as, since, until"))
    fields = [
        html.Div(
            [
                field(
                    _("Model"), _select("model", models, DEFAULT_ENCODER), _("An admin can add more models.")
                ),
                html.Div(other, id="embed-other-shown", hidden=True),
            ]
        ),
        field(
            _("Layers"),
            _text("layers", _("all, or 1, 4, 9-12")),
            _("Each gets its own graph. Layer 0 is the input to the model's first block."),
        ),
        html.Div(
            [
                field(
                    _("Tokens"),
                    _select("tokens", _token_choices(corpus)),
                    _("The words that get a vector. The model still reads their whole sentences."),
                ),
                html.Div(values, id="embed-values-shown", hidden=True),
            ]
        ),
        field(
            _("Pooling"),
            _select("pooling", {name: _(label) for name, label in POOLINGS.items()}),
            _("A model cuts a word into pieces. This is how their vectors become one."),
        ),
    ]
    return card(
        _("New embedding"),
        html.Div(fields, className="embed-fields"),
        html.Div(
            [
                dbc.Button(_("Embed and build graphs"), id="embed-start"),
                html.Span(id="embed-estimate", role="status"),
            ],
            className="actions",
        ),
        dcc.Store(id="embed-corpus", data=corpus.id),
    )


def _request(corpus: Run, form: dict[str, Any]) -> dict[str, Any]:
    model = (form["other-model"] or "").strip() if form["model"] == ANOTHER else form["model"]
    if not model:
        raise InputError(_("Type the model's name."))
    where = form["tokens"]
    if where.endswith("="):
        if not (form["values"] or "").strip():
            raise InputError(_("List the words or values to keep."))
        where += form["values"].strip()
    elif where == next(iter(_token_choices(corpus))):
        where = None  # the default, spelled as other callers do, so that their run is reused
    layers = parse_layers(form["layers"])
    return {"corpus": corpus.id, "model": model, "layers": layers, "where": where, "pooling": form["pooling"]}


@callback(
    Output("embed-other-shown", "hidden"),
    Output("embed-values-shown", "hidden"),
    Input("embed-model", "value"),
    Input("embed-tokens", "value"),
    prevent_initial_call=True,
)
def reveal(actor: Actor, model: str, tokens: str) -> tuple[bool, bool]:
    return model != ANOTHER, not tokens.endswith("=")


@callback(
    Output("embed-estimate", "children"),
    Output("embed-estimate", "className"),
    Output("embed-start", "disabled"),
    Input("embed-corpus", "data"),
    {name: Input(f"embed-{name}", "value") for name in _FIELDS},
)
def show_estimate(actor: Actor, corpus_id: str, form: dict[str, Any]) -> tuple[str, str, bool]:
    try:
        found = estimate_for(actor, _request(runs.finished(actor, corpus_id), form))
    except USER_ERRORS as error:
        return str(error), "embed-refusal", True
    return (found.refusal, "embed-refusal", True) if found.refusal else (str(found), "muted", False)


@callback(
    Input("embed-start", "n_clicks"),
    State("embed-corpus", "data"),
    {name: State(f"embed-{name}", "value") for name in _FIELDS},
    prevent_initial_call=True,
)
def start(actor: Actor, clicks: int, corpus_id: str, form: dict[str, Any]) -> None:
    corpus = runs.finished(actor, corpus_id)
    go_to(page_of(submit(actor, corpus.project_id, "embedding", _request(corpus, form))))
