"""The prompt page: one prompt, with the plain answer of each analysis and the details of one."""

from typing import Any

from dash import Input, Output, State, dcc, html

from topolens.analysis.influence.result import Influence
from topolens.analysis.narratives.views import View
from topolens.dashboard.attribution.tab import words_tab
from topolens.dashboard.callbacks import callback
from topolens.dashboard.circuits.tab import circuit_tab
from topolens.dashboard.functions.tab import tasks_tab
from topolens.dashboard.influence.tab import documents_tab
from topolens.dashboard.narratives.display import faithfulness_table
from topolens.dashboard.prompts.form import prompt_form
from topolens.dashboard.prompts.panel import Focus, Shown
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, heading, table
from topolens.i18n import N_, _, quoted
from topolens.models.narratives.stored import faithfulness
from topolens.models.prompts.stored import latest, recent_studies
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import page_of

# By tab: the question, the name of the analysis, the kind of run that answers it, and the view that says so.
TABS: dict[str, tuple[str, str, str | None, View | None]] = {
    "words": (N_("Which words mattered?"), N_("Attribution"), "attribution", None),
    "documents": (N_("Which texts are similar?"), N_("Influence tracing"), "influence", None),
    "tasks": (N_("What kind of task is it?"), N_("Function vectors"), "placement", "categories"),
    "circuit": (N_("How was it computed?"), N_("Circuit tracing"), "circuit", None),
}
POLL_MS, TABLE_MS = 1000, 5000


@page("/projects/{project_id}/prompts", N_("Prompts"), tab=20, wide=True)
def prompts_page(actor: Actor, query: dict[str, str], project: Project) -> html.Div:
    place = Place.at(actor, project.id, query)
    study = place.study
    if not study.prompt:
        content = tasks_tab(place) if place.chosen("causal") else _start(place)
        return html.Div(content, className="page")
    tabs = {"documents": documents_tab, "tasks": tasks_tab, "circuit": circuit_tab}
    details = tabs.get(place.tab, words_tab)(place)
    answers, settled = _answers(place)
    return html.Div(
        [
            prompt_form(place),
            html.Nav(answers, id="prompt-answers", className="prompt-answers"),
            *details,
            dcc.Store("prompt-address", data={"project": project.id, "query": query}),
            dcc.Interval("prompt-tick", POLL_MS, disabled=settled),
        ],
        className="page prompt-page",
    )


def _start(place: Place) -> list[Any]:
    actor, project_id = place.actor, place.project_id
    lead = _(
        "Give a language model the start of a text. See which words drove its answer, which "
        "documents are similar, and what task it takes the prompt for."
    )
    rows = [
        [html.A(study.prompt[:120], href=page_of(run)), html.Span(study.model, className="muted")]
        for study in recent_studies(actor, project_id)
        if (run := latest(actor, project_id, "attribution", study))
    ]
    counts = faithfulness(actor, project_id)
    live = [
        html.Div(faithfulness_table(counts), id="faithfulness"),
        dcc.Store("faithfulness-project", data=project_id),
        dcc.Interval("faithfulness-tick", TABLE_MS),
    ]
    nothing = html.P(
        _("No prompt has been analysed yet. An editor of this project can start."), className="muted"
    )
    return [
        heading(_("Prompts"), lead),
        prompt_form(place),
        card(_("Recent prompts"), table([_("Prompt"), _("Model")], rows))
        if rows
        else None
        if place.edits
        else nothing,
        card(_("How faithful are the narratives?"), *live) if counts else None,
    ]


def _answer(tab: str, run: Run | None, view: View | None) -> str:
    if run is None:
        return {
            "documents": _("Choose a collection of documents to search."),
            "circuit": _("Follow the answer back through the model's features."),
        }.get(tab, _("Not analysed yet."))
    if run.status != "done":
        return _("Working…") if run.status in ACTIVE else _("This did not finish. Open it to see why.")
    if run.kind == "circuit":
        line = _("{nodes:,} nodes lead to “{token}”; {share:.0%} is unexplained.")
        return line.format(
            nodes=run.result["nodes"], token=run.result["token"].strip(), share=1 - run.result["replacement"]
        )
    shown = Shown.of(run, Focus(view=view))
    if isinstance(shown.result, Influence):
        return quoted(shown.result.matches[0].sentence)
    return shown.story(None).claims[0].text


def _answers(place: Place) -> tuple[list[html.A], bool]:
    """The tabs, each with its answer in a sentence, and whether none is still being worked out."""
    links, settled = [], True
    for tab, (question, name, kind, view) in TABS.items():
        run = place.run(kind) if kind else None
        settled = settled and (run is None or run.status not in ACTIVE)
        parts = [html.Small(_(name)), html.H2(_(question)), html.P(_answer(tab, run, view))]
        here: dict[str, Any] = {"aria-current": "page"} if tab == place.tab else {}
        links.append(html.A(parts, href=place.url(tab=tab), **here))
    return links, settled


@callback(
    Output("prompt-answers", "children"),
    Output("prompt-tick", "disabled"),
    Input("prompt-tick", "n_intervals"),
    State("prompt-address", "data"),
    prevent_initial_call=True,
)
def refresh_answers(actor: Actor, ticks: int, address: dict[str, Any]) -> tuple[list[html.A], bool]:
    return _answers(Place.at(actor, projects.require(actor, address["project"]).id, address["query"]))


@callback(
    Output("faithfulness", "children"),
    Input("faithfulness-tick", "n_intervals"),
    State("faithfulness-project", "data"),
    prevent_initial_call=True,
)
def refresh_table(actor: Actor, ticks: int, project_id: str) -> list[Any]:
    return faithfulness_table(faithfulness(actor, project_id))
