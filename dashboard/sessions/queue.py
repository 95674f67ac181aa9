"""The queue of one annotator. `assets/sessions.js` reads the form, handles the keys and calls the API."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.dashboard.callbacks import callback, in_browser
from topolens.dashboard.notes.display import quoted
from topolens.dashboard.notes.markdown import markdown
from topolens.dashboard.routing import page
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tiles import render_tile
from topolens.dashboard.widgets import empty_state
from topolens.i18n import N_, _
from topolens.models.schema import new_id
from topolens.models.sessions import answers, presence, sessions
from topolens.models.sessions.questions import ACCEPT, MAX_ANSWER, Question
from topolens.models.sessions.tables import AnnotationSession, Item
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

KEYS = 9


def _choices(labels: dict[str, str], value: str) -> dbc.RadioItems:
    options = [
        {"label": [html.Kbd(str(key)), label] if label != str(key) else html.Kbd(label), "value": name}
        for key, (name, label) in enumerate(labels.items(), 1)
    ]
    return dbc.RadioItems(options, value, id=f"answer-{new_id()}")


def _controls(actor: Actor, item: Item, question: Question, value: str) -> list[Any]:
    def labelled(control: Any, label: str = question.prompt) -> html.Label:
        return html.Label([html.Span(label, className="visually-hidden"), control], className="typed")

    if question.kind == "text":
        return [labelled(dbc.Textarea(value=value, rows=2, maxLength=MAX_ANSWER))]
    if question.kind == "explanation":
        if not (words := item.explanation):
            return [item.explanation_run and run_progress(actor, item.explanation_run)]
        chosen = value if value in ("", ACCEPT) else "correct"
        correction = dbc.Textarea(value=value if chosen == "correct" else words["text"], maxLength=MAX_ANSWER)
        return [
            quoted(words),
            _choices({ACCEPT: _("Accept"), "correct": _("Correct it")}, chosen),
            labelled(correction, _("Your correction")),
        ]
    if 0 < len(question.choices) <= KEYS:
        return [_choices({choice: choice for choice in question.choices}, value)]
    offered = html.Datalist(
        [html.Option(value=choice) for choice in question.choices], id=f"choices-{new_id()}"
    )
    return [
        labelled(dbc.Input(value=value, list=offered.id, autocomplete="off", placeholder=_("Type a label"))),
        offered,
    ]


def _button(label: str, key: str, do: str, css: str = "btn-light", **options: Any) -> html.Button:
    return html.Button([label, html.Kbd(key)], className=f"btn {css}", **{"data-queue": do}, **options)


def _finished(session: AnnotationSession, handled: dict[str, bool]) -> html.Div:
    actions = [dbc.Button(_("Back to the session"), href=sessions.url_of(session), external_link=True)]
    if session.closed_at:
        return empty_state(_("The session is closed"), _("Everyone's answers are on its page."), *actions)
    skipped = [item_id for item_id, was_skipped in handled.items() if was_skipped]
    for label, ids in {
        _("Revise the last answer"): list(handled)[-1:],
        _("Return to a skipped target"): skipped,
    }.items():
        actions += [html.A(label, href=f"?item={each}", className="btn btn-link") for each in ids[:1]]
    return empty_state(
        _("Nothing left for you"), _("You can revise your answers until the session closes."), *actions
    )


def _screen(actor: Actor, session_id: str, item_id: str | None) -> html.Div:
    session = answers.seated(actor, session_id)
    left, handled = answers.waiting(actor, session.id), answers.handled_by_me(actor, session.id)
    if session.closed_at or not (item_id := item_id or next(iter(left), None)):
        return html.Div(
            [_finished(session, handled), dcc.Store(id="queue-shown", data={"session": session.id})]
        )
    session, item = answers.item_for(actor, item_id)
    presence.attend(actor, session.id, item.id)
    questions = sessions.questions_of(session)
    values = answers.own_values(actor, item.id) or [""] * len(questions)
    asked = [
        html.Fieldset(
            [html.Legend(question.prompt), *_controls(actor, item, question, value)],
            className=f"question {question.kind}",
            tabIndex=-1,
        )
        for question, value in zip(questions, values, strict=True)
    ]
    order = list(handled)
    earlier = order[: order.index(item.id)] if item.id in handled else order
    buttons = [
        _button(_("Submit"), "↵", "submit", "btn-primary"),
        _button(_("Skip"), "S", "skip"),
        _button(_("Back"), "B", "back", disabled=not earlier),
    ]
    counts = _("{done} answered · {left} left").format(
        done=list(handled.values()).count(False), left=len(left)
    )
    keys = _("Digits choose, ↑ ↓ change question, Esc leaves a text box. Drafts are saved as you type.")
    side = [
        html.Div(
            [html.A(session.name, href=sessions.url_of(session)), html.Span(counts, role="status")],
            className="queue-head",
        ),
        markdown(session.instructions) if session.instructions else None,
        *asked,
        html.Div(buttons, className="actions"),
        html.P(keys, className="muted small mt-3 mb-0"),
    ]
    title = html.H1(_("Target {number}: {label}").format(number=item.position + 1, label=item.target.label))
    shown = {
        "session": session.id,
        "item": item.id,
        "back": earlier[-1] if earlier else None,
        "key": new_id(),
        "unsent": f"topolens-draft {actor.user.id} {item.id}",
    }
    return html.Div(
        [
            html.Div(
                [title, html.Div(render_tile(actor, item.target), className="queue-tile")],
                className="queue-evidence",
            ),
            html.Aside(side, className="queue-form", id=f"form-{shown['key']}"),
            dcc.Store(id="queue-shown", data=shown),
        ],
        className="queue",
        key=shown["key"],
    )


@page("/projects/{project_id}/sessions/{session_id}/queue", N_("Annotate"), wide=True)
def queue(actor: Actor, query: dict[str, str], project: Project, session_id: str) -> list[Any]:
    return [
        html.Div(_screen(actor, session_id, query.get("item")), id="queue-screen", className="h-100"),
        dcc.Store(id="queue-session", data=session_id),
        dcc.Store(id="queue-wanted"),
    ]


@callback(
    Output("queue-screen", "children"),
    Input("queue-wanted", "data"),
    State("queue-session", "data"),
    prevent_initial_call=True,
)
def show_item(actor: Actor, wanted: dict[str, Any], session_id: str) -> html.Div:
    return _screen(actor, session_id, wanted.get("item"))


in_browser("sessions.shown", Output("queue-shown", "clear_data"), Input("queue-shown", "data"))
