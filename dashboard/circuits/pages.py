"""The list of a project's circuits, with the forms that trace or import one."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, State, dcc, html

from topolens.analysis.circuits.settings import TraceSettings
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.circuits import workspace
from topolens.dashboard.circuits.transcoders import transcoders_card
from topolens.dashboard.corpus.upload import file_zone
from topolens.dashboard.prompts.form import EXAMPLES, model_field
from topolens.dashboard.routing import page
from topolens.dashboard.runs.progress import status_tag
from topolens.dashboard.widgets import card, field, heading, options_of, table
from topolens.errors import InputError
from topolens.i18n import N_, _, numeral
from topolens.models.circuits.stored import CIRCUIT_KINDS, TRANSCODER_KINDS, transcoder_title
from topolens.models.corpus import staging
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.circuits.importing import import_circuit
from topolens.workers.circuits.starting import trace_and_label
from topolens.workers.kind import page_of

__all__ = ["workspace"]

NEURONS = "neurons"
NUMBERS = {
    "budget": (N_("Node budget"), N_("How many features become nodes. The others count as unexplained.")),
    "node_threshold": (
        N_("Keep of the nodes"),
        N_("Pruning keeps the nodes that hold this share of the influence."),
    ),
    "edge_threshold": (
        N_("Keep of the edges"),
        N_("Pruning keeps the edges that hold this share of the influence."),
    ),
}


def _form(actor: Actor, project: Project, query: dict[str, str]) -> html.Section:
    bases = {NEURONS: _("The model's neurons")} | {
        run.id: f"{transcoder_title(run)} · {run.parameters['model'].rpartition('/')[2]}"
        for run in runs.search(actor, project.id, TRANSCODER_KINDS, ["done"])
    }
    chosen = query["transcoder"] if query.get("transcoder") in bases else NEURONS
    basis = dbc.Select(options_of(bases), chosen, id="trace-basis")
    prompt = dbc.Textarea(
        id="trace-prompt", rows=1, spellcheck=False, placeholder=_("Type the start of a text")
    )
    kinds = _("Neurons need no training. A transcoder's features are sparser, and it brings its own model.")
    top = [
        field(_("Prompt"), prompt, _("The start of a text, for the model to continue.")),
        field(_("Features"), basis, kinds),
        dbc.Button(_("Trace"), id={"trace": -1}),
    ]
    examples = [
        dbc.Button(text, id={"trace": at}, color="light", size="sm") for at, text in enumerate(EXAMPLES)
    ]
    options = [model_field(actor, project.id, "trace-model", DEFAULT_CAUSAL)]
    for name, (title, meaning) in NUMBERS.items():
        usual = TraceSettings.model_fields[name].default
        number = dbc.Input(id=f"trace-{name}", type="number", value=usual, step="any", size="sm")
        options.append(field(_(title), number, _(meaning)))
    options.append(dbc.Checkbox(id="trace-chat", value=False, label=_("Send as a chat message")))
    formats = _("Or drop it here. The JSON that Neuronpedia and circuit-tracer write.")
    return card(
        "",
        html.Div(top, className="prompt-row trace-row"),
        html.Div([html.Span(_("Or try"), className="muted"), *examples], className="actions"),
        fold(
            _("Model: {name}, and other options").format(name=DEFAULT_CAUSAL),
            html.Div(options, className="trace-options"),
        ),
        fold(_("Import a graph"), file_zone(project, "graph", _("Choose a file"), formats)),
        dcc.Store("trace-project", data=project.id),
    )


def _row(run: Run) -> list[Any]:
    asked, found = run.parameters, run.result
    link = html.A((asked.get("prompt") or found["prompt"])[:120], href=page_of(run))
    basis = (
        _("imported") if "prompt" not in asked else _("transcoder") if asked["transcoder"] else _("neurons")
    )
    source = html.Span(f"{asked.get('model') or asked['name']} · {basis}", className="muted")
    if run.status != "done":
        return [link, status_tag(run), "", source]
    return [
        link,
        f"{visible(found['token'])} ({numeral(found['probability'], '.0%')})",
        numeral(1 - found["replacement"], ".0%"),
        source,
    ]


@page("/projects/{project_id}/circuits", N_("Circuits"), tab=25)
def circuits_page(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    lead = _("Follow a model's next token back through its features to the prompt, and test what you find.")
    rows = [_row(run) for run in runs.search(actor, project.id, CIRCUIT_KINDS, limit=30)]
    edits = projects.may(actor, project.id, "editor")
    nothing = html.P(
        _("No circuit has been traced yet. An editor of this project can start."), className="muted"
    )
    columns = [_("Prompt"), _("Next token"), _("Unexplained"), _("Model")]
    return [
        heading(_("Circuits"), lead),
        _form(actor, project, query) if edits else None if rows else nothing,
        card(_("Recent circuits"), table(columns, rows)) if rows else None,
        transcoders_card(actor, project),
    ]


@callback(
    Input({"trace": ALL}, "n_clicks"),
    State("trace-project", "data", allow_optional=True),
    {
        name: State(f"trace-{name}", "value", allow_optional=True)
        for name in ("prompt", "basis", "model", "chat", *NUMBERS)
    },
    prevent_initial_call=True,
)
def trace(actor: Actor, clicks: Any, project_id: str, form: dict[str, Any]) -> None:
    example, values = clicked()["trace"], dict(form)
    values["prompt"] = EXAMPLES[example] if example >= 0 else values["prompt"] or ""
    if not values["prompt"].strip():
        raise InputError(_("The prompt is empty. Type the text that the model should continue."))
    values["model"] = (values["model"] or "").strip() or DEFAULT_CAUSAL
    if (basis := values.pop("basis")) != NEURONS:
        values |= {
            "transcoder": basis,
            "model": runs.get(actor, basis, *TRANSCODER_KINDS).parameters["model"],
        }
    go_to(page_of(trace_and_label(actor, project_id, values)))


@callback(Input("upload-graph", "data"), State("trace-project", "data"), prevent_initial_call=True)
def receive(actor: Actor, staged: dict[str, str], project_id: str) -> None:
    clicked()
    run = import_circuit(actor, project_id, staged["name"], staging.path_of(actor, staged["id"]).read_bytes())
    staging.discard(actor, staged["id"])
    go_to(page_of(run))
