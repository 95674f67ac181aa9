"""A closed session: settle what is disputed, and put the results to use."""

from typing import Any
from urllib.parse import urlencode

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, dcc, html

from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.notes.display import quoted
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tiles import render_tile, target_url
from topolens.dashboard.widgets import card, field, table
from topolens.i18n import N_, _, ngettext
from topolens.models.runs import runs
from topolens.models.sessions import results, sessions
from topolens.models.sessions.questions import ACCEPT
from topolens.models.sessions.results import UNSETTLED, Outcome
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.sessions import steps

STATUSES = {
    "agreed": (N_("agreed"), "good"),
    "adjudicated": (N_("adjudicated"), "info"),
    "disputed": (N_("disputed"), "bad"),
    "too few": (N_("too few answers"), "warn"),
}
ROWS = 50


def _place(outcome: Outcome) -> dict[str, Any]:
    return {"item": outcome.item.id, "question": outcome.number}


def _desk(actor: Actor, outcome: Outcome, left: int) -> html.Section:
    question, voters = outcome.question, dict[str, list[str]]()
    for user, value in outcome.given:
        voters.setdefault(value, []).append(user.name)
    offered = (
        [ACCEPT] if question.kind == "explanation" else question.choices if len(question.choices) < 10 else []
    )
    values = list(dict.fromkeys([*voters, *offered]))
    buttons = [
        html.Button(
            [html.Span(results.worded(question, value)), html.Small(", ".join(voters.get(value, [])))],
            id={"decide": index},
            className="btn btn-light ruling",
        )
        for index, value in enumerate(values)
    ]
    other = html.Div(
        [
            field(_("Or write the answer"), dbc.Input(id="decide-typed")),
            dbc.Button(_("Decide"), id={"decide": "typed"}, color="light"),
        ],
        className="field-row",
        hidden=bool(offered) and question.kind != "explanation",
    )
    words = outcome.item.explanation if question.kind == "explanation" else None
    side = [html.H3(question.prompt), words and quoted(words), *buttons, other]
    count = ngettext("{count} question is open.", "{count} questions are open.", left).format(count=left)
    return card(
        _("Adjudicate"),
        html.P([html.Strong(outcome.item.target.label), " · ", count], className="muted"),
        html.Div(
            [html.Div(render_tile(actor, outcome.item.target)), html.Div(side)],
            className="desk",
            key=outcome.item.id,
        ),
        dcc.Store(id="decide-place", data=_place(outcome) | {"values": values}),
    )


def _cell(outcome: Outcome, decides: bool) -> list[Any]:
    said = [
        html.Div(f"{user.name}: {results.worded(outcome.question, value)}", className="muted small")
        for user, value in outcome.given
    ]
    if outcome.status == "comments":
        return said
    name, tone = STATUSES[outcome.status]
    value = (
        html.Strong(results.worded(outcome.question, outcome.value), className="me-2")
        if outcome.value
        else None
    )
    change = dbc.Button(
        _("Change") if value else _("Decide"), id={"desk": "open", **_place(outcome)}, color="link", size="sm"
    )
    return [
        html.Div([value, html.Span(_(name), className=f"tag {tone}"), change if decides else None]),
        *said,
    ]


def _results(
    actor: Actor, session: AnnotationSession, rows: int, place: dict[str, Any] | None = None
) -> list[Any]:
    found, width = results.outcomes(actor, session.id), len(session.questions)
    decides = projects.may(actor, session.project_id, "editor")
    # Real disagreements come first, and targets that nobody answered last.
    unsettled = sorted(
        (each for each in found if each.status in UNSETTLED), key=lambda each: (each.status, not each.given)
    )
    chosen = [each for each in found if _place(each) == place] or unsettled
    lines = [
        [
            html.A(line[0].item.target.label, href=target_url(line[0].item.target)),
            *(_cell(each, decides) for each in line),
        ]
        for line in (found[start : start + width] for start in range(0, min(len(found), rows * width), width))
    ]
    more = dbc.Button(
        _("Show more"), id={"desk": "more", "item": "", "question": 0}, color="light", size="sm"
    )
    return [
        _desk(actor, chosen[0], len(unsettled)) if decides and chosen else None,
        card(
            _("Answers"),
            html.Div(
                table([_("Target"), *(each["prompt"] for each in session.questions)], lines),
                className="answers",
            ),
            more if len(found) > rows * width else None,
        ),
        dcc.Store(id="desk-rows", data=rows),
    ]


def results_panel(actor: Actor, session: AnnotationSession) -> html.Div:
    return html.Div(_results(actor, session, ROWS), id="session-results")


def uses_card(actor: Actor, session: AnnotationSession) -> html.Section:
    parts: list[Any] = []
    if projects.may(actor, session.project_id, "editor"):
        about = _("Each settled target gets a note, and its labels show on the graph.")
        publish = dbc.Button(_("Publish as annotations"), id="use-notes", color="light")
        parts.append(html.Div([publish, html.Span(about, className="muted")], className="actions mb-3"))
        usable = {
            str(n): each["prompt"]
            for n, each in enumerate(session.questions)
            if each["kind"] in ("label", "rating")
        }
        meaning = _(
            "Each token of a settled target gets its answer, so that any graph can be coloured by it."
        )
        form = [
            field(_("Answers to"), dbc.Select(usable, next(iter(usable), None), id="use-question")),
            field(_("Attribute name"), dbc.Input(id="use-name", maxLength=100), meaning),
            dbc.Button(_("Make a token attribute"), id="use-attribute", color="light"),
        ]
        parts += [
            html.Div(form, className="field-row", hidden=not usable),
            html.Div(id="use-status"),
            dcc.Store(id="use-made"),
        ]
    links = [
        html.A(kind.upper(), href=f"/api/v1/sessions/{session.id}/answers.{kind}", className="ms-2")
        for kind in ("csv", "jsonl")
    ]
    return card(
        _("Use the results"), *parts, html.Div([_("Download the answers:"), *links], className="muted")
    )


@callback(
    Output("session-results", "children"),
    Input({"decide": ALL}, "n_clicks"),
    Input("decide-typed", "n_submit"),
    State("decide-typed", "value"),
    State("decide-place", "data"),
    State("desk-rows", "data"),
    State("session-id", "data"),
    prevent_initial_call=True,
)
def decide(
    actor: Actor,
    clicks: list[int],
    submits: int,
    typed: str | None,
    place: dict[str, Any],
    rows: int,
    session_id: str,
) -> list[Any]:
    index = "typed" if clicked() == "decide-typed" else ctx.triggered_id["decide"]
    results.decide(
        actor, place["item"], place["question"], typed or "" if index == "typed" else place["values"][index]
    )
    return _results(actor, sessions.get(actor, session_id), rows)


@callback(
    Output("session-results", "children", allow_duplicate=True),
    Input({"desk": ALL, "item": ALL, "question": ALL}, "n_clicks"),
    State("desk-rows", "data"),
    State("session-id", "data"),
    prevent_initial_call=True,
)
def open_desk(actor: Actor, clicks: list[int], rows: int, session_id: str) -> list[Any]:
    place = dict(clicked())
    more = place.pop("desk") == "more"
    return _results(actor, sessions.get(actor, session_id), rows + ROWS * more, place)


def _done(text: str, url: str) -> html.P:
    return html.P([text, " ", html.A(_("See the graph"), href=url)], className="secret-box", role="status")


@callback(
    Output("use-status", "children"),
    Input("use-notes", "n_clicks"),
    State("session-id", "data"),
    prevent_initial_call=True,
)
def publish(actor: Actor, clicks: int, session_id: str) -> html.P:
    published, count = results.publish(actor, session_id), len(sessions.get(actor, session_id).items)
    text = _("{published} of {count} targets have their annotation.").format(
        published=len(published), count=count
    )
    return _done(text, target_url(published[0].target))


@callback(
    Output("use-status", "children", allow_duplicate=True),
    Input("use-attribute", "n_clicks"),
    State("use-question", "value"),
    State("use-name", "value"),
    State("session-id", "data"),
    prevent_initial_call=True,
)
def make_attribute(actor: Actor, clicks: int, question: str, name: str | None, session_id: str) -> html.Div:
    return run_progress(actor, steps.make_attribute(actor, session_id, int(question), name or ""), "use-made")


@callback(
    Output("use-status", "children", allow_duplicate=True),
    Input("use-made", "data"),
    prevent_initial_call=True,
)
def show_attribute(actor: Actor, made: dict[str, str]) -> html.P:
    run = runs.finished(actor, made["run"], "attribute")
    name = run.result["attribute"]
    text = _("{count:,} tokens have the attribute “{name}”.").format(
        count=run.result["attributes"][name], name=name
    )
    if several := run.result["with_several"]:
        text += " " + _("{count:,} of them lie in targets with different answers, and keep them all.").format(
            count=several
        )
    view = urlencode({"graph": run.parameters["graphs"][0], "colour": name})
    return _done(text, f"/projects/{run.project_id}/mapper?{view}")
