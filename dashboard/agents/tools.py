"""What a person can do with an explanation: edit it, test their own, ask for more, keep it."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, MATCH, Input, Output, State, ctx, html, set_props

from topolens.analysis.agents.angles import ANGLES
from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.usages import PLACES
from topolens.dashboard.agents.display import verdict_tag, writer_tag
from topolens.dashboard.agents.requests import ask, cost_of, selection_of, setup_of
from topolens.dashboard.callbacks import callback, clicked, notify
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import field, term
from topolens.errors import InputError
from topolens.i18n import _, numeral
from topolens.models.agents import consent
from topolens.models.agents.stored import EXPLANATION_KINDS, explanation_of
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor


def part(key: Any, name: str) -> dict[str, Any]:
    return {"agent": key, "part": name}


def panel_key() -> str:
    """Of the panel that the running callback draws in."""
    outputs = ctx.outputs_list
    return (outputs[0] if isinstance(outputs, list) else outputs)["id"]["agent"]


def show_button(key: str, run_id: str, label: str, place: str = "") -> html.Button:
    return html.Button(
        label, id={"agent": key, "show": run_id, "at": place}, className="btn btn-link btn-sm p-0"
    )


def buttons(actor: Actor, key: str, run: Run) -> html.Div:
    rarer = {"candidates": _("Rank other candidates"), "note": _("Keep as a note")}
    if consent.status(actor, run.project_id).enabled:
        rarer = {"estimate": _("Ask the LLM"), **rarer}
    items = [dbc.DropdownMenuItem(label, id={"agent": key, "do": action}) for action, label in rarer.items()]
    shown = [_button(key, "edit", _("Edit")), _button(key, "hypothesis", _("Test a hypothesis"))]
    more = dbc.DropdownMenu(items, label=_("More"), color="light", size="sm", align_end=True)
    return html.Div([*shown, more], className="actions agent-buttons")


@callback(
    Output(part(MATCH, "tool"), "data"),
    Input({"agent": MATCH, "do": ALL}, "n_clicks"),
    State(part(MATCH, "shown"), "data"),
    State({"agent": MATCH, "field": ALL}, "value"),
    prevent_initial_call=True,
)
def act(
    actor: Actor, _clicks: list[int | None], shown: str | None, _values: list[Any]
) -> dict[str, Any] | None:
    """Returns the form to show."""
    action, key = clicked()["do"], panel_key()
    if action == "close" or shown is None:
        return None
    run = runs.finished(actor, shown, *EXPLANATION_KINDS)
    selection = {name: run.parameters[name] for name in ("element", "other")}
    if action in ("edit", "hypothesis", "estimate"):
        return {"name": action}
    if action in ("candidates", "llm-candidates"):
        setup = None if action == "candidates" else setup_of(actor, run.project_id)
        return {
            "name": "candidates",
            "run": ask(actor, run.project_id, "candidates", **selection, llm=setup).id,
        }
    if action == "note":
        _keep(actor, run)
        return None
    typed = {each["id"]["field"]: each.get("value") or "" for each in ctx.states_list[1]}
    kind, values = _request(actor, action, run, typed)
    made = ask(actor, run.project_id, kind, **selection, **values)
    set_props(part(key, "state"), {"data": selection | {"run": made.id}})
    return None


@callback(
    Output(part(MATCH, "form"), "children"),
    Input(part(MATCH, "tool"), "data"),
    Input(part(MATCH, "ranked"), "data"),
    State(part(MATCH, "shown"), "data"),
    prevent_initial_call=True,
)
def draw_form(actor: Actor, tool: dict[str, Any] | None, _ranked: Any, shown: str | None) -> html.Div | None:
    if tool is None or shown is None:
        return None
    key, run = panel_key(), runs.finished(actor, shown, *EXPLANATION_KINDS)
    if tool["name"] == "candidates":
        body = _candidates(actor, key, runs.get(actor, tool["run"], "candidates"))
    elif tool["name"] == "estimate":
        body = _estimate(actor, key, run)
    elif tool["name"] == "edit":
        body = _edit_form(key, explanation_of(run))
    else:
        body = _hypothesis_form(key, consent.status(actor, run.project_id).enabled)
    return html.Div(body, className="agent-form")


def _request(actor: Actor, action: str, run: Run, typed: dict[str, str]) -> tuple[str, dict[str, Any]]:
    name, _colon, detail = action.partition(":")
    if name == "angle" and detail in ANGLES:
        return "explanation", {"aspects": ANGLES[detail]}
    if name == "llm":
        return "explanation", {"llm": setup_of(actor, run.project_id), "seed": detail or 0}
    if not (text := typed.get("text", "").strip()):
        raise InputError(_("Write something first."))
    if name != "save":
        return "hypothesis", {"text": text, "rule": name == "rule"}
    keywords = [word for word in typed["keywords"].split(",") if word.strip()]
    if len(keywords) > 3:
        raise InputError(_("Give at most three keywords, with commas between them."))
    return "hypothesis", {"text": text, "keywords": keywords, "original": run.id}


def _keep(actor: Actor, run: Run) -> None:
    explanation = explanation_of(run)
    quote = {name: getattr(explanation, name) for name in ("text", "writer", "writer_model")}
    own = explanation.writer == "person"
    content = Content(text=explanation.text * own, keywords=explanation.keywords)
    notes.write(actor, run.parameters["element"], content, quote=None if own else quote)
    notify(_("Kept as a note on this selection."))


def _button(key: str, action: str, label: str, style: str = "btn-light") -> html.Button:
    return html.Button(label, id={"agent": key, "do": action}, className=f"btn btn-sm {style}")


def _edit_form(key: str, explanation: Explanation) -> list[Any]:
    text = dbc.Textarea(id={"agent": key, "field": "text"}, value=explanation.text, rows=7, size="sm")
    keywords = dbc.Input(
        id={"agent": key, "field": "keywords"}, value=", ".join(explanation.keywords), size="sm"
    )
    return [
        field(_("Text"), text),
        field(_("Keywords"), keywords),
        html.P(
            _("The original is kept. Its verdict does not carry over: your text is tested anew."),
            className="muted",
        ),
        html.Div(
            [_button(key, "save", _("Save the edit"), "btn-primary"), _button(key, "close", _("Cancel"))],
            className="actions",
        ),
    ]


def _hypothesis_form(key: str, with_llm: bool) -> list[Any]:
    example = "word = for, to and not next = the"
    text = dbc.Textarea(id={"agent": key, "field": "text"}, placeholder=example, rows=2, size="sm")
    fields = {
        "word": _("The token itself, in any case."),
        "previous": _("The word before it. previous.upos is an attribute of that word."),
        "next": _("The word after it. next.upos is an attribute of that word."),
        "context": _("Any other word of the sentence."),
        "place": ", ".join(PLACES),
        "substitute": _("One of the five words that a masked model would write in its place."),
    }
    names = [piece for name, meaning in fields.items() for piece in (term(name, meaning), ", ")]
    choices = [_button(key, "rule", _("Test the rule"), "btn-primary")]
    choices += [_button(key, "free", _("Test as free text"))] if with_llm else []
    return [
        field(_("Your hypothesis"), text),
        html.P(
            [
                _("A rule can ask about"),
                " ",
                *names,
                _("and any attribute. Join conditions with and, or, not."),
            ],
            className="muted",
        ),
        html.Div([*choices, _button(key, "close", _("Cancel"))], className="actions"),
    ]


def _estimate(actor: Actor, key: str, run: Run) -> list[Any]:
    status = consent.status(actor, run.project_id)
    text = _(
        "This sends sentences to {model} at {host}. One verified explanation takes about {cost:,} tokens, "
        "and each candidate at most as many again. The project has {left:,} left."
    )
    cost, left = cost_of(actor, selection_of(actor, run.parameters))
    choices = [
        _button(key, "llm", _("Explain"), "btn-primary"),
        _button(key, "llm-candidates", _("Rank candidates")),
        _button(key, "close", _("Cancel")),
    ]
    return [
        html.P(text.format(model=status.model, host=status.host, cost=cost, left=left)),
        html.Div(choices, className="actions"),
    ]


def _candidates(actor: Actor, key: str, run: Run) -> list[Any]:
    head = html.Div(
        [html.H3(_("Candidates, best first")), _button(key, "close", _("Close"))], className="actions spread"
    )
    if run.status != "done":
        return [head, run_progress(actor, run, part(key, "ranked"))]
    items = []
    for candidate in run.result["candidates"]:
        explanation, score = Explanation.from_json(candidate["explanation"]), candidate["score"]
        by_llm = explanation.writer == "llm"
        action = f"llm:{explanation.evidence['seed']}" if by_llm else f"angle:{candidate['angle']}"
        line = [
            verdict_tag(candidate["verdict"]),
            html.Span("" if score is None else numeral(score, ".2f"), className="muted"),
            writer_tag(explanation) if by_llm else html.Span(_(candidate["angle"])),
            _button(key, action, _("Show"), "btn-link p-0"),
        ]
        items.append(html.Li([html.Div(line, className="actions"), html.P(explanation.text)]))
    return [head, html.Ul(items, className="choices")]
