"""The panel that makes a trajectory between two sentences, and lets a person edit its steps."""

from dataclasses import replace
from itertools import islice
from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import ALL, Input, Output, State, dcc, html

from topolens.analysis.agents.edits import bracketed, read_sentence
from topolens.analysis.agents.usages import Usage, usages_of
from topolens.analysis.mapper.graph import Element, Graph
from topolens.dashboard.agents.display import checks_list, explanation_view, fold, verdict_tag, writer_tag
from topolens.dashboard.agents.requests import ask, may_ask, setup_of
from topolens.dashboard.agents.verification import edited_words
from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, clicked, in_browser
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import field, options_of
from topolens.errors import InputError
from topolens.i18n import _, ngettext
from topolens.models.agents import consent
from topolens.models.agents.stored import explanation_of, target_of
from topolens.models.mapper.elements import element_of, ids_of
from topolens.models.mapper.stored import load_graph
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

_LISTED = 30
_NONE = "none"
_ENDS = ("source", "target")


def trajectory_panel(actor: Actor, graph_run: Run, target: Target | None = None) -> html.Section:
    graph = load_graph(graph_run)
    offered = _offered(graph, None if target is None else element_of(target))
    pickers = [
        _picker(end, label, _options(graph, rows))
        for end, label, rows in zip(_ENDS, (_("From"), _("To")), offered, strict=True)
    ]
    steps = dbc.Input(id="trajectory-steps", type="number", min=1, max=40, value=6, size="sm")
    actions = [field(_("Steps"), steps), _button("make", _("Trace"), "btn-primary")]
    actions += (
        [_button("llm", _("Trace with the LLM"))]
        if consent.status(actor, graph_run.project_id).enabled
        else []
    )
    lead = _("Edit one sentence into another, a few words at a time, and see where the word moves.")
    form = [
        html.P(lead, className="muted"),
        *pickers,
        html.Div(actions, className="actions trajectory-actions"),
    ]
    return html.Section(
        [
            html.Div(form, hidden=not may_ask(actor, graph_run.project_id)),
            html.Div(id="trajectory-result"),
            dcc.Store(id="trajectory-state", data={"graph": graph_run.id, "run": None}),
            dcc.Store(id="trajectory-done"),
            dcc.Store(id="trajectory-trail"),
        ],
        className="agent-panel",
    )


def trajectory_view(run: Run) -> list[Any]:
    explanation = explanation_of(run)
    maker = explanation.evidence["steps by"]
    makers = {
        "built-in": _("steps by word edits"),
        "person": _("steps edited by {name}").format(name=run.author.name),
    }
    by = html.Span(makers.get(maker) or _("steps by {model}").format(model=maker), className="muted")
    first, last = run.result["crossing"] or (0, 0)
    items = [
        html.Li(
            [html.Div(edited_words(step["words"], step["focus"])), _facts(step, number)],
            className="crossing" * (first < number <= last),
        )
        for number, step in enumerate(run.result["steps"])
    ]
    return [
        html.Div([verdict_tag(run.result["verdict"]), writer_tag(explanation), by], className="actions"),
        explanation_view(replace(explanation, keywords=[])),
        checks_list(explanation.checks),
        html.Ol(items, start="0", className="steps"),
    ]


def _facts(step: dict[str, Any], number: int) -> html.Div:
    size = ngettext("{count} word changed", "{count} words changed", step["size"]).format(count=step["size"])
    place = html.Span(step["place"], className=f"tag {'info' * bool(step['nodes'])}")
    return html.Div([place, html.Span(size if number else "", className="muted")], className="actions")


def _offered(graph: Graph, element: Element | None) -> list[np.ndarray]:
    """The two ends of an edge or path. From any other element, to its first word as used elsewhere."""
    if element is None:
        return [np.arange(graph.size), np.arange(graph.size)[::-1]]
    if len(parts := [part for part in element.parts if len(part)]) > 1:
        return [parts[0], parts[-1][::-1]]
    words = _words(graph)
    others = np.setdiff1d(np.arange(graph.size), np.union1d(element.rows, graph.noise))
    return [element.rows, others[np.argsort(words[others] != words[element.rows[0]], kind="stable")]]


def _words(graph: Graph) -> np.ndarray:
    return usages_of(graph.cloud).corpus.tokens["word"].iloc[ids_of(graph)].str.lower().to_numpy()


def _picker(end: str, label: str, options: list[dict[str, str]]) -> html.Div:
    """Not a `dcc.Dropdown`, whose open list a screen reader cannot follow."""
    select = dbc.Select(options, options[0]["value"], id=f"trajectory-{end}", size="sm")
    box = dbc.Input(id=f"trajectory-{end}-search", type="search", size="sm", debounce=300, maxLength=1000)
    return html.Div([field(label, select), field(_("Search"), box)], className="trajectory-picker")


def _options(graph: Graph, rows: np.ndarray, search: str = "") -> list[dict[str, str]]:
    usages, words = usages_of(graph.cloud), search.lower().split()
    texts = (
        usages.corpus.sentences[number].lower() for number in usages.corpus.spans[ids_of(graph)[rows], 0]
    )
    matching = (
        row for row, text in zip(rows.tolist(), texts, strict=True) if all(word in text for word in words)
    )
    found = {str(ids_of(graph)[row]): usages[row].excerpt(6) for row in islice(matching, _LISTED)}
    return options_of(found or {_NONE: _("No match")})


def _earlier(actor: Actor, graph: Run) -> html.Details | None:
    items = []
    for run in runs.search(actor, graph.project_id, ["trajectory"], ["done"], made_from=graph.id, limit=10):
        line = [verdict_tag(run.result["verdict"]), _button(f"show:{run.id}", _("Show"), "btn-link p-0")]
        ends = " → ".join(Usage(0, *run.result["steps"][end]["sentence"]).excerpt() for end in (0, -1))
        items.append(html.Li([html.Div(line, className="actions"), html.P(ends)]))
    return fold(_("Earlier trajectories"), html.Ul(items, className="choices")) if items else None


def _button(action: str, label: str, style: str = "btn-light") -> html.Button:
    return html.Button(label, id={"trajectory": action}, className=f"btn btn-sm {style}")


def search(
    actor: Actor, typed: str | None, other_end: str, state: dict[str, Any]
) -> tuple[list[dict[str, str]], str]:
    graph = load_graph(runs.finished(actor, state["graph"], "graph"))
    typed = typed or ""
    focus_first = np.argsort(~np.isin(_words(graph), typed.lower().split()), kind="stable")
    options = _options(graph, focus_first[ids_of(graph)[focus_first].astype(str) != other_end], typed)
    return options, options[0]["value"]


for _end, _other in (_ENDS, _ENDS[::-1]):
    callback(
        Output(f"trajectory-{_end}", "options"),
        Output(f"trajectory-{_end}", "value"),
        Input(f"trajectory-{_end}-search", "value"),
        State(f"trajectory-{_other}", "value"),
        State("trajectory-state", "data"),
        prevent_initial_call=True,
    )(search)


@callback(
    Output("trajectory-state", "data"),
    Input({"trajectory": ALL}, "n_clicks"),
    State("trajectory-state", "data"),
    State("trajectory-source", "value"),
    State("trajectory-target", "value"),
    State("trajectory-steps", "value"),
    State({"trajectory-lines": ALL}, "value"),
    prevent_initial_call=True,
)
def trace(
    actor: Actor,
    _clicks: list[int | None],
    state: dict[str, Any],
    source: str,
    target: str,
    steps: int | None,
    lines: list[str],
) -> dict[str, Any]:
    action, graph = clicked()["trajectory"], runs.finished(actor, state["graph"], "graph")
    if action.startswith("show:"):
        return state | {"run": action.removeprefix("show:") or None}
    values: dict[str, Any] = {"source": source, "target": target, "steps": steps}
    if action == "apply":
        before = runs.finished(actor, state["run"], "trajectory")
        sentences = [line for line in (lines[0] or "").splitlines() if line.strip()]
        words = {before.result["steps"][end]["sentence"][1].lower() for end in (0, -1)}
        for sentence in sentences:  # here, so that a slip leaves the text in its box
            read_sentence(sentence, words)
        values = {end: before.parameters[end] for end in _ENDS} | {"steps": sentences, "original": before.id}
    elif _NONE in (source, target) or steps is None:
        raise InputError(_("Choose two sentences, and 1 to 40 steps."))
    elif action == "llm":
        values["llm"] = setup_of(actor, graph.project_id)
    return state | {"run": ask(actor, graph.project_id, "trajectory", graph=graph.id, **values).id}


@callback(
    Output("trajectory-result", "children"),
    Output("trajectory-trail", "data"),
    Input("trajectory-state", "data"),
    Input("trajectory-done", "data"),
)
def draw(actor: Actor, state: dict[str, Any], _done: Any) -> tuple[Any, dict[str, Any] | None]:
    if state["run"] is None:
        return _earlier(actor, runs.get(actor, state["graph"], "graph")), None
    run = runs.get(actor, state["run"], "trajectory")
    if run.status != "done":
        return run_progress(actor, run, "trajectory-done"), None
    steps = run.result["steps"]
    trail = {
        "graph": state["graph"],
        "steps": [{name: step[name] for name in ("nodes", "token")} for step in steps],
    }
    if not may_ask(actor, run.project_id):
        return trajectory_view(run), trail
    text = "\n".join(" ".join(bracketed(step["sentence"]).split()) for step in steps[1:-1])
    box = dbc.Textarea(id={"trajectory-lines": 0}, value=text, rows=10, size="sm")
    editor = fold(
        _("Edit the steps"),
        field(_("One step a line: insert, change or delete lines"), box),
        _button("apply", _("Apply")),
    )
    actions = [_button("show:", _("Clear")), pin_button(actor, target_of(actor, run))]
    return [*trajectory_view(run), editor, html.Div(actions, className="actions agent-buttons")], trail


in_browser("agents.trail", Input("trajectory-trail", "data"))
