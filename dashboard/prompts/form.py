"""The form that takes a prompt and starts its analyses."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, State, dcc, html

from topolens.analysis.attribution.result import MAX_OUTPUTS
from topolens.analysis.functions.prompt_set import guess_language
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.widgets import card, field
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.prompts.stored import recent_studies
from topolens.models.runs import runs
from topolens.models.team.actor import Actor
from topolens.workers.kind import page_of
from topolens.workers.submit import submit

EXAMPLES = (
    "The Eiffel Tower is in the city of",
    "The keys to the old cabinet",
    "The opposite of hot is",
    "Die Hauptstadt von Deutschland ist",
)


def model_field(actor: Actor, project_id: str, id: str, value: str) -> html.Label:
    models = dict.fromkeys([DEFAULT_CAUSAL, *(each.model for each in recent_studies(actor, project_id))])
    control = [
        dbc.Input(id=id, value=value, list=f"{id}-list", size="sm"),
        html.Datalist([html.Option(value=name) for name in models], id=f"{id}-list"),
    ]
    meaning = _(
        "A model that continues text, by its Hugging Face name or folder. Only admins can bring new ones."
    )
    return field(_("Model"), html.Div(control), meaning)


def prompt_form(place: Place) -> Any:
    study = place.study
    if not place.edits:
        return (
            card(
                "", html.Div(study.prompt, className="prompt-text"), html.Div(study.model, className="muted")
            )
            if study.prompt
            else None
        )
    run = place.run("attribution") if study.prompt else None
    asked = run.parameters if run else {}
    rows = min(6, 1 + study.prompt.count("\n") + len(study.prompt) // 120)
    prompt = dbc.Textarea(
        id="prompt-text",
        value=study.prompt,
        rows=rows,
        spellcheck=False,
        placeholder=_("Type the start of a text"),
    )
    top = [
        field(_("Prompt"), prompt, _("The start of a text, for the model to continue.")),
        dbc.Button(_("Analyse"), id={"analyse": -1}),
    ]
    examples = [
        dbc.Button(text, id={"analyse": at}, color="light", size="sm") for at, text in enumerate(EXAMPLES)
    ]
    options = [
        model_field(place.actor, place.project_id, "prompt-model", study.model),
        field(
            _("Continuation"),
            dbc.Input(
                id="prompt-continuation",
                value=asked.get("continuation") or "",
                size="sm",
                placeholder=_("written by the model"),
            ),
            _("Your own text to explain instead. It is appended as typed, so start a new word with a space."),
        ),
        field(
            _("Tokens to write"),
            dbc.Input(
                id="prompt-tokens",
                type="number",
                value=asked.get("new_tokens", 10),
                min=1,
                max=MAX_OUTPUTS,
                step=1,
                size="sm",
            ),
            _("A token is a word or a piece of one."),
        ),
        dbc.Checkbox(
            id="prompt-chat", value=asked.get("chat", study.chat), label=_("Send as a chat message")
        ),
    ]
    return card(
        "",
        html.Div(top, className="prompt-row"),
        None
        if study.prompt
        else html.Div([html.Span(_("Or try"), className="muted"), *examples], className="actions"),
        fold(
            _("Model: {name}, and other options").format(name=study.model),
            html.Div(options, className="prompt-options"),
        ),
        dcc.Store("prompt-project", data=place.project_id),
    )


@callback(
    Input({"analyse": ALL}, "n_clicks"),
    *(
        State(f"prompt-{name}", "value", allow_optional=True)
        for name in ("text", "model", "continuation", "tokens", "chat")
    ),
    State("prompt-project", "data", allow_optional=True),
    prevent_initial_call=True,
)
def analyse(
    actor: Actor,
    clicks: Any,
    prompt: str,
    model: str,
    continuation: str,
    tokens: int | None,
    chat: bool,
    project_id: str,
) -> None:
    if (example := clicked()["analyse"]) >= 0:
        prompt = EXAMPLES[example]
    if not (prompt or "").strip():
        raise InputError(_("The prompt is empty. Type the text that the model should continue."))
    if tokens is None:
        raise InputError(_("The model can write 1 to {limit} tokens.").format(limit=MAX_OUTPUTS))
    study = {"model": (model or "").strip() or DEFAULT_CAUSAL, "prompt": prompt}
    options = {"continuation": continuation or None, "new_tokens": tokens, "chat": bool(chat)}
    attribution = submit(actor, project_id, "attribution", study | options)
    # The collection and the own categories that the project last used carry over to a new prompt.
    for collection in runs.search(actor, project_id, ["collection"], ["done"], limit=1):
        submit(actor, project_id, "influence", study | {"collection": collection.id})
    placements = runs.search(actor, project_id, ["placement"], ["done"], limit=1)
    own = placements[0].parameters["own"] if placements else {}
    space = submit(
        actor, project_id, "function_space", {"model": study["model"], "language": guess_language(prompt)}
    )
    submit(actor, project_id, "placement", {"space": space.id, "prompt": prompt, "own": own})
    go_to(page_of(attribution))
