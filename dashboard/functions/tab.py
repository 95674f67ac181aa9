"""The tab that says what kind of task a prompt is, with own categories and the causal test."""

import re
from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, dcc, html

from topolens.analysis.functions.tasks import MIN_PAIRS, TASK_NAMES
from topolens.analysis.narratives.views import View
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.prompts.panel import Focus
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.widgets import card, field, options_of, worded_options
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import page_of
from topolens.workers.submit import submit

VIEWS: dict[View, tuple[str, str]] = {
    "categories": (N_("Categories"), N_("Which of 120 known tasks the prompt resembles, inside the model.")),
    "types": (N_("Types"), N_("The same, gathered into six broad families of tasks.")),
    "map": (N_("Map"), N_("The prompt among the tasks, flattened to three dimensions (PCA).")),
    "layers": (N_("Layers"), N_("How the model's state develops on its way through the layers.")),
    "causal": (N_("Causal test"), N_("Does a task's vector really make the model do that task?")),
}


def tasks_tab(place: Place) -> list[Any]:
    view = (
        "causal"
        if place.chosen("causal")
        else place.focus.view
        if place.focus.view in VIEWS
        else "categories"
    )
    links = [
        html.A(
            _(name),
            href=place.url(tab="tasks", view=each),
            className="btn btn-light btn-sm" + " active" * (each == view),
            **{"data-meaning": _(meaning)},
        )
        for each, (name, meaning) in VIEWS.items()
    ]
    lead = html.Span(_(VIEWS[view][1]), className="muted")
    switch = html.Div(links, className="btn-group") if place.study.prompt else None
    bar = html.Div([switch, lead], className="actions tab-controls")
    if view == "causal":
        return [card("", bar, *_causal(place))]
    if (run := place.run("placement")) is None:
        return [card("", bar), place.not_yet()]
    return [card("", bar, place.panel(run, Focus(view=view)), _settings(run) if place.edits else None)]


def _settings(run: Run) -> Any:
    metrics = {
        "whitened": _("Whitened (more accurate)"),
        "centred": _("Centred"),
        "raw": _("Raw cosine, as in ELIA"),
    }
    options = options_of(metrics)
    own = "\n\n".join("\n".join([name, *prompts]) for name, prompts in run.parameters["own"].items())
    example = _("Recipes\nHow do I bake rye bread?\nGive me a recipe for lentil soup.")
    return fold(
        _("Your own categories, and the measure"),
        html.P(
            _("The built-in prompts were written by a language model, five for each category."),
            className="muted",
        ),
        field(
            _(
                "Your categories: a name, then two or more prompts, one on each line. "
                "An empty line starts the next."
            ),
            dbc.Textarea(id="tasks-own", value=own, rows=5, placeholder=example),
        ),
        html.Div(
            [
                field(
                    _("Measure"),
                    dbc.Select(id="tasks-metric", options=options, value=run.parameters["metric"], size="sm"),
                    _("Whitening plays down how a prompt is phrased, so that its task stands out."),
                ),
                dbc.Button(_("Apply"), id="tasks-apply", color="light", size="sm"),
            ],
            className="actions form-row",
        ),
        dcc.Store("tasks-run", data=run.id),
    )


def parse_categories(text: str) -> dict[str, list[str]]:
    categories: dict[str, list[str]] = {}
    for block in filter(str.strip, re.split(r"\n\s*\n", text)):
        name, *prompts = (line.strip() for line in block.strip().splitlines())
        categories.setdefault(name, []).extend(prompts)
    return categories


def parse_pairs(text: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip() for cell in re.split(r"\t|->|→|[,;]", line.strip())]
        if line.strip() and (len(cells) != 2 or not all(cells)):
            raise InputError(
                _("Line {number} should be a word, a comma and its answer.").format(number=number)
            )
        if line.strip() and pairs.setdefault(cells[0], cells[1]) != cells[1]:
            raise InputError(
                _("Line {number} gives “{word}” a second answer.").format(number=number, word=cells[0])
            )
    return pairs


@callback(
    Input("tasks-apply", "n_clicks"),
    State("tasks-run", "data"),
    State("tasks-own", "value"),
    State("tasks-metric", "value"),
    prevent_initial_call=True,
)
def place_again(actor: Actor, clicks: int, run_id: str, own: str | None, metric: str) -> None:
    clicked()
    run = runs.get(actor, run_id, "placement")
    changes = {"own": parse_categories(own or ""), "metric": metric}
    go_to(page_of(submit(actor, run.project_id, "placement", run.parameters | changes)))


def _causal(place: Place) -> list[Any]:
    earlier = runs.search(place.actor, place.project_id, ["causal"])
    run = place.causal or place.chosen("causal")
    run = run or next((each for each in earlier if each.parameters["model"] == place.study.model), None)
    idea = _(
        "Resemblance does not show that the model uses a vector. So this test "
        "takes a task's vector from prompts "
        "that give examples, adds it to prompts that give none, and counts the right answers."
    )
    options = worded_options(TASK_NAMES)
    task = dbc.Select(
        id="causal-task", options=options, value=run.parameters["task"] if run else "antonym", size="sm"
    )
    own = field(
        _("At least {count} lines of a word, a comma and its answer. They replace the task above.").format(
            count=MIN_PAIRS
        ),
        dbc.Textarea(id="causal-pairs", rows=4, placeholder="cow, calf\nsheep, lamb"),
    )
    known = {"project": place.project_id, "model": place.study.model}
    form = [
        html.Div(
            [field(_("Task"), task), dbc.Button(_("Run the causal test"), id="causal-go", size="sm")],
            className="actions form-row",
        ),
        fold(_("Your own task"), own),
        dcc.Store(
            "causal-place",
            data=known | {"back": place.study.prompt and place.url(tab="tasks", view="causal")},
        ),
    ]
    return [html.P(idea), html.Div(form, className="mb-3") if place.edits else None, run and place.panel(run)]


@callback(
    Input("causal-go", "n_clicks"),
    State("causal-place", "data"),
    State("causal-task", "value"),
    State("causal-pairs", "value"),
    prevent_initial_call=True,
)
def test(actor: Actor, clicks: int, place: dict[str, str], task: str, pairs: str | None) -> None:
    clicked()
    asked = {"model": place["model"], "task": task, "pairs": parse_pairs(pairs or "") or None}
    run = submit(actor, place["project"], "causal", asked)
    go_to(f"{place['back']}&causal={run.id}" if place["back"] else page_of(run))
