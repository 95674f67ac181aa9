"""Two runs side by side: what was asked, under which conditions, and what came out."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, html

from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.provenance.frame import review_heading
from topolens.dashboard.routing import page
from topolens.dashboard.runs.about import code
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import card, empty_state, field, moment, table, term
from topolens.i18n import N_, _
from topolens.models.provenance.differences import Difference, between
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers import submit
from topolens.workers.kind import describe

LISTED = 60
OUTCOMES = {
    "identical": (N_("identical"), "good", N_("Every value is the same.")),
    "close": (
        N_("same but for rounding"),
        "good",
        N_("Only decimal numbers differ, by less than 1 in 10,000."),
    ),
    "different": (N_("different"), "bad", N_("Something differs by more than rounding.")),
    "failed": (N_("not finished"), "warn", N_("A run failed or was cancelled.")),
    "running": (N_("running"), "info", N_("The runs are not finished yet.")),
}


def diff_url(first: Run, second: Run | None = None) -> str:
    return f"/projects/{first.project_id}/review/diff?first={first.id}&second={second.id if second else ''}"


def outcome_tag(outcome: str) -> html.Span:
    name, tone, meaning = OUTCOMES[outcome]
    return html.Span(term(_(name), _(meaning)), className=f"tag {tone}")


def differences_table(found: Iterable[Difference], first: str, second: str) -> Any:
    rows = [[each.path, code(each.first, 200), code(each.second, 200)] for each in islice(found, LISTED + 1)]
    if not rows:
        return html.P(_("No difference."), className="muted m-0")
    more = html.P(_("Only the first {count} are listed.").format(count=LISTED), className="muted small")
    return html.Div(
        [table(["", first, second], rows[:LISTED]), more if len(rows) > LISTED else None],
        className="differences",
    )


def _part(part: dict[str, Any]) -> str:
    if "shapes" in part:
        first, second = (" × ".join(map(str, shape)) for shape in part["shapes"])
        text = _("size {first} against {second}").format(first=first, second=second)
    elif "changed" in part:
        text = _("{changed:,} of {values:,} values differ").format(**part)
        text += _(", by at most {largest:.2g}").format(**part) if part["largest"] else ""
    elif "count" in part:
        text = _("differs at {places}").format(places=", ".join(each[0] for each in part["differences"][:5]))
    else:
        text = _("the contents differ")
    return f"{part['array']}: {text}" if "array" in part else text


def files_table(comparison: Run, only_changed: bool = False) -> Any:
    rows = [
        [
            each["name"],
            outcome_tag(each["outcome"]),
            _("only one run has it")
            if None in each["sha256"]
            else [html.Div(_part(part)) for part in each["parts"]],
        ]
        for each in comparison.result["files"]
        if each["outcome"] != "identical" or not only_changed
    ]
    return table([_("File"), "", ""], rows) if rows else None


def _files(actor: Actor, first: Run, second: Run, comparison: Run | None) -> Any:
    comparison = comparison or submit.existing(
        actor, first.project_id, "comparison", {"first": first.id, "second": second.id}
    )
    if comparison and comparison.status != "done":
        return run_progress(actor, comparison)
    if comparison:
        return files_table(comparison) or html.P(_("Neither run has files."), className="muted m-0")
    if projects.may(actor, first.project_id, "annotator"):
        return dbc.Button(_("Compare the stored files"), id="diff-files", color="light")
    return html.P(_("Nobody has compared their files yet."), className="muted m-0")


def _chooser(label: str, name: str, chosen: Run | None, offered: list[Run]) -> html.Div:
    listed = dict.fromkeys([chosen, *offered] if chosen else offered)
    options = [
        {"value": run.id, "label": f"{describe(run)} · {moment(run.created_at)} · {run.id[:6]}"}
        for run in listed
    ]
    select = dbc.Select(options, chosen.id if chosen else None, id=name, placeholder=_("Choose a run"))
    return html.Div(
        [field(label, select), chosen and html.A(_("Its record"), href=record_url(chosen), className="small")]
    )


@page("/projects/{project_id}/review/diff", N_("Compare runs"))
def diff(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    comparison = runs.get(actor, query["comparison"], "comparison") if "comparison" in query else None
    named = comparison.parameters if comparison else query
    first, second = (runs.get(actor, named[side]) if side in named else None for side in ("first", "second"))
    recent = runs.search(actor, project.id, statuses=["done"], limit=200)
    alike = (
        [run for run in runs.search(actor, project.id, [first.kind], ["done"], limit=200) if run != first]
        if first
        else []
    )
    choosers = [
        _chooser(_("First run"), "diff-first", first, recent),
        _chooser(_("Second run"), "diff-second", second, alike),
    ]
    top = [review_heading(project, "diff"), card("", html.Div(choosers, className="side-by-side"))]
    if not (first and second):
        return [
            *top,
            empty_state(
                _("Choose two runs"), _("You will see where their parameters, models and results differ.")
            ),
        ]
    titles = {"parameters": _("Parameters"), "circumstances": _("Model and packages"), "result": _("Result")}
    return [
        *top,
        *(
            card(titles[part], differences_table(found, _("First run"), _("Second run")))
            for part, found in between(first, second).items()
        ),
        card(_("Files"), _files(actor, first, second, comparison)),
    ]


@callback(Input("diff-first", "value"), Input("diff-second", "value"), prevent_initial_call=True)
def choose(actor: Actor, first_id: str, second_id: str | None) -> None:
    first, second = runs.get(actor, first_id), runs.get(actor, second_id) if second_id else None
    go_to(diff_url(first, second if second and second.kind == first.kind else None))


@callback(
    Input("diff-files", "n_clicks"),
    State("diff-first", "value"),
    State("diff-second", "value"),
    prevent_initial_call=True,
)
def compare_files(actor: Actor, clicks: int, first: str, second: str) -> None:
    submit.submit(actor, runs.get(actor, first).project_id, "comparison", {"first": first, "second": second})
    go_to()
