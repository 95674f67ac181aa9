"""An explanation on a page of its own, with all that is behind it, and the agents' tiles."""

from typing import Any

from dash import html

from topolens.dashboard.agents import keywords, settings  # noqa: F401 (their callbacks)
from topolens.dashboard.agents.display import explanation_view, fold, writer_tag
from topolens.dashboard.agents.element import element_panel
from topolens.dashboard.agents.requests import selection_of
from topolens.dashboard.agents.trajectory import trajectory_view
from topolens.dashboard.agents.verification import verdict_line
from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.notes.thread import notes_on
from topolens.dashboard.routing import page
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tiles import target_url, tile
from topolens.dashboard.widgets import card, heading
from topolens.i18n import N_, _
from topolens.models.agents import exchanges
from topolens.models.agents.stored import EXPLANATION_KINDS, explanation_of, target_of, verification_of
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project


@page("/projects/{project_id}/explanations/{run_id}", N_("Explanation"))
def explanation_page(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, *EXPLANATION_KINDS, "verification")
    if run.kind == "verification":
        run = runs.inputs(actor.session, run)["explanation"]
    selection = selection_of(actor, run.parameters)
    link = html.A(_("Show on the graph"), href=target_url(selection[0]), className="btn btn-light")
    title = " · ".join(each.label for each in selection)
    if run.status != "done":
        return [heading(title, "", link), card("", run_progress(actor, run))]
    panel = element_panel(actor, selection[0], selection[1] if len(selection) > 1 else None, run)
    pin = pin_button(actor, target_of(actor, run))
    return [heading(title, "", link, pin), card("", panel), *_behind(actor, run, verification_of(actor, run))]


@page("/projects/{project_id}/trajectories/{run_id}", N_("Trajectory"))
def trajectory_page(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    run = runs.get(actor, run_id, "trajectory")
    address = f"/projects/{run.project_id}/mapper?graph={run.parameters['graph']}"
    head = heading(_("Trajectory"), "", html.A(_("Open its graph"), href=address, className="btn btn-light"))
    if run.status != "done":
        return [head, card("", run_progress(actor, run))]
    return [head, card("", html.Div(trajectory_view(run), className="agent-panel")), *_behind(actor, run)]


def _behind(actor: Actor, run: Run, test: Run | None = None) -> list[Any]:
    folds = []
    for row in [row for each in (run, test) if each for row in exchanges.of_run(actor.session, each)]:
        title = _("{purpose} · {model} · {asked:,} + {written:,} tokens")
        title = title.format(
            purpose=row.purpose, model=row.model, asked=row.prompt_tokens, written=row.reply_tokens
        )
        texts = [html.Pre(text, className="exchange") for text in (row.system, row.user, row.reply)]
        folds.append(fold(" · ".join(filter(None, [title, row.error])), *texts))
    return [
        card("", notes_on(actor, target_of(actor, run))),
        card(_("Prompts and replies"), *folds) if folds else None,
    ]


@tile(*EXPLANATION_KINDS)
def explanation_tile(actor: Actor, target: Target, view: dict[str, Any]) -> html.Div:
    run = target.run
    explanation, test = explanation_of(run), verification_of(actor, run)
    about = targets.get(actor, run.parameters["element"]).label
    return html.Div(
        [
            html.Div(
                [html.Span(about, className="muted"), writer_tag(explanation, run.author.name)],
                className="actions",
            ),
            explanation_view(explanation),
            verdict_line(test.result) if test else html.P(_("Not verified yet."), className="muted"),
        ],
        className="agent-panel",
    )


@tile("trajectory")
def trajectory_tile(actor: Actor, target: Target, view: dict[str, Any]) -> html.Div:
    return html.Div(trajectory_view(target.run), className="agent-panel")
