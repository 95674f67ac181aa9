"""The list of a project's sessions, and the page of one."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html, no_update

from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, clicked, go_to, notify
from topolens.dashboard.notes.markdown import markdown
from topolens.dashboard.routing import page
from topolens.dashboard.sessions import queue
from topolens.dashboard.sessions.adjudication import results_panel, uses_card
from topolens.dashboard.sessions.progress import agreement_table, progress_bar, status_tag
from topolens.dashboard.sessions.setup import people_list  # first, so that "new" is not taken for an id
from topolens.dashboard.widgets import card, empty_state, heading, moment, table
from topolens.i18n import N_, _
from topolens.models.schema import fingerprint
from topolens.models.sessions import answers, presence, results, sessions
from topolens.models.sessions.questions import KIND_NAMES
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

__all__ = ["queue"]

POLL_MS = 1500


def _annotate(actor: Actor, session: AnnotationSession, **options: Any) -> dbc.Button | None:
    if session.closed_at or not sessions.is_seated(actor, session):
        return None
    return dbc.Button(_("Annotate"), href=f"{sessions.url_of(session)}/queue", external_link=True, **options)


@page("/projects/{project_id}/sessions", N_("Sessions"), tab=50)
def session_list(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    leads = projects.may(actor, project.id, "editor")
    new = dbc.Button(_("New session"), href=f"/projects/{project.id}/sessions/new", external_link=True)
    rows = [
        [
            [
                html.A(each.name, href=sessions.url_of(each), className="me-2 d-inline-block"),
                status_tag(each),
            ],
            progress_bar(answers.progress(actor, each.id)),
            f"{each.author.name}, {moment(each.created_at)}",
            _annotate(actor, each, size="sm", color="light"),
        ]
        for each in sessions.of_project(actor, project.id)
    ]
    advice = _("Start one to label a graph together.") if leads else _("An editor can start one.")
    lead = _("Several people judge the same targets on their own. Then you see how far they agree.")
    columns = [_("Session"), _("Progress"), _("Started"), html.Span(_("Action"), className="visually-hidden")]
    return [
        heading(_("Sessions"), lead, new if leads else None),
        card("", table(columns, rows)) if rows else empty_state(_("No sessions yet"), advice),
    ]


def _live(actor: Actor, session: AnnotationSession) -> list[Any]:
    presence.attend(actor, session.id)
    counts = answers.progress(actor, session.id)
    here = {each.user for each in presence.present(actor, session.id)}
    seated = {seat.user for seat in session.seats}
    people = []
    for user in sorted(seated | here, key=lambda user: (user not in seated, user.name, user.id)):
        done = (
            _("{answered} answered, {skipped} skipped")
            if counts.skipped[user.id]
            else _("{answered} answered")
        )
        done = done.format(answered=counts.answered[user.id], skipped=counts.skipped[user.id])
        state = html.Span(_("here"), className="tag good") if user in here else None
        detail = html.Div(done if user in seated else _("watching"), className="muted small")
        people.append(html.Li([html.Strong(user.name, className="me-2"), state, detail]))
    showing = presence.presenter(actor, session.id)
    follow = None
    if showing and showing.user != actor.user:
        button = html.Button(_("Follow"), className="btn btn-primary btn-sm", **{"data-follow": session.id})
        follow = html.Div(
            [_("{name} is presenting.").format(name=showing.user.name), button], className="actions mt-3"
        )
    return [progress_bar(counts), html.Ul(people, className="session-people"), follow]


def _about(actor: Actor, session: AnnotationSession) -> html.Section:
    asked = [
        html.Li(
            [
                each.prompt,
                html.Span(f" {', '.join(each.choices) or _(KIND_NAMES[each.kind])}", className="muted"),
            ]
        )
        for each in sessions.questions_of(session)
    ]
    return card(_("Questions"), markdown(session.instructions), html.Ol(asked, className="mt-2 mb-0"))


def _lead_card(actor: Actor, session: AnnotationSession) -> html.Section:
    warning = _("Closing shows everyone's answers and cannot be undone. Close the session?")
    close = html.Button(_("Close session"), className="btn btn-light")
    about = _("Closing shows all answers and their agreement, and starts adjudication.")
    return card(
        _("Lead the session"),
        people_list(actor, session.project_id, "session-people", [seat.user_id for seat in session.seats]),
        html.Div(
            [
                dcc.ConfirmDialogProvider(close, id="session-close", message=warning),
                html.Span(about, className="muted"),
            ],
            className="actions",
        ),
    )


@page("/projects/{project_id}/sessions/{session_id}", N_("Session"))
def session_page(actor: Actor, query: dict[str, str], project: Project, session_id: str) -> list[Any]:
    session = sessions.get(actor, session_id)
    meaning = _("Others can follow you through the project's pages, with your selection and zoom.")
    present = html.Button(
        _("Present"),
        className="btn btn-light btn-sm",
        **{"data-present": session.id, "data-meaning": meaning},
    )
    if session.closed_at:
        lead = _("Closed {time}.").format(time=moment(session.closed_at))
        found = results.agreement(actor, session.id)
        body = [
            card(_("Agreement"), agreement_table(found)) if found else None,
            results_panel(actor, session),
            uses_card(actor, session),
        ]
    else:
        lead = _("Open. Answers and their agreement stay hidden from everyone until the session closes.")
        body = [
            _about(actor, session),
            _lead_card(actor, session) if projects.may(actor, session.project_id, "editor") else None,
        ]
    presents = projects.may(actor, session.project_id, "annotator")
    return [
        heading(
            session.name,
            lead,
            present if presents else None,
            pin_button(actor, session),
            _annotate(actor, session),
        ),
        card(_("Progress"), html.Div(_live(actor, session), id="session-live")),
        *body,
        dcc.Store(id="session-id", data=session.id),
        dcc.Store(id="session-seen", data={"closed": bool(session.closed_at)}),
        dcc.Interval(id="session-tick", interval=POLL_MS),
    ]


@callback(
    Output("session-live", "children"),
    Output("session-seen", "data"),
    Input("session-tick", "n_intervals"),
    State("session-id", "data"),
    State("session-seen", "data"),
    prevent_initial_call=True,
)
def watch_session(actor: Actor, ticks: int, session_id: str, seen: dict[str, Any]) -> tuple[Any, Any]:
    session = sessions.get(actor, session_id)
    if bool(session.closed_at) != seen["closed"]:
        go_to()
    live = _live(actor, session)
    state = {"closed": bool(session.closed_at), "drawn": fingerprint(repr(live))}
    return (no_update, no_update) if state == seen else (live, state)


@callback(Input("session-people", "value"), State("session-id", "data"), prevent_initial_call=True)
def change_people(actor: Actor, people: list[str], session_id: str) -> None:
    sessions.set_members(actor, session_id, people)
    notify(_("The list of people is saved."))


@callback(Input("session-close", "submit_n_clicks"), State("session-id", "data"), prevent_initial_call=True)
def close_session(actor: Actor, clicks: int, session_id: str) -> None:
    clicked()
    sessions.close(actor, session_id)
    go_to()
