"""The activity log, with its filters and the check of its hash chain."""

from datetime import date
from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, ctx, dcc, html

from topolens.dashboard.callbacks import callback
from topolens.dashboard.provenance.actions import worded
from topolens.dashboard.provenance.frame import review_heading
from topolens.dashboard.routing import page
from topolens.dashboard.runs.about import code
from topolens.dashboard.widgets import card, empty_state, facts, field, moment, options_of, table, term
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.provenance import log
from topolens.models.provenance.activity import VIEW
from topolens.models.provenance.tables import Entry
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

PAGE_SIZE = 50
ALL, CHANGES = "*", "-"  # a select shows no label for an empty value


@page("/projects/{project_id}/review/activity", N_("Activity"))
def activity(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    people = {ALL: _("Everyone")} | {user.id: user.name for user in log.people(actor, project.id)}
    groups = sorted({action.partition(".")[0] for action in log.actions(actor, project.id)} - {VIEW})
    kinds = {CHANGES: _("All changes"), VIEW: _("Exploration trail"), ALL: _("Changes and trail")} | {
        group: worded(group) for group in groups
    }
    filters = [
        field(
            _("Person"),
            dbc.Select(
                options_of(people),
                query.get("person", ALL),
                id="activity-person",
            ),
        ),
        field(
            _("What"),
            dbc.Select(kinds, query.get("action", CHANGES), id="activity-action"),
            _("The trail lists the views that a person opened, so that you can reopen them."),
        ),
        field(_("From"), dbc.Input(id="activity-since", type="date", debounce=True)),
        field(_("To"), dbc.Input(id="activity-until", type="date", debounce=True)),
    ]
    paging = [
        dbc.Button(name, id=f"activity-{key}", color="light", size="sm")
        for key, name in (("newest", _("Newest")), ("older", _("Older")))
    ]
    chain = term(
        _("Hash chain"),
        _("Each entry is hashed with the one before it, so changing one breaks all that follow."),
    )
    return [
        review_heading(project, "activity"),
        card(
            "",
            html.Div(filters, className="activity-filters"),
            html.Div(id="activity-table"),
            html.Div(paging, className="actions"),
        ),
        card(
            "",
            html.H2(chain),
            dbc.Spinner(html.Div(id="activity-checked", role="status"), size="sm", delay_show=300),
            dbc.Button(_("Check the chain"), id="activity-check", color="light"),
        ),
        dcc.Store(id="activity-project", data=project.id),
        dcc.Store(id="activity-last"),
    ]


def _row(entry: Entry) -> list[Any]:
    label, url = str(entry.facts.get("label") or "")[:200], log.url_of(entry)
    if url and entry.action == VIEW:
        about: Any = [label, " ", html.A(_("Reopen"), href=url)]
    else:
        about = html.A(label or _("Open"), href=url) if url else label
    hidden = facts({name: code(value) for name, value in (entry.facts | {"hash": entry.digest}).items()})
    details = html.Details([html.Summary(f"#{entry.position}"), hidden], className="small")
    return [moment(entry.created_at), entry.user.name, worded(entry.action), about, details]


def _day(typed: str | None) -> date | None:
    try:
        return date.fromisoformat(typed) if typed else None
    except ValueError:
        raise InputError(_("“{text}” is not a date.").format(text=typed)) from None


@callback(
    Output("activity-table", "children"),
    Output("activity-last", "data"),
    Output("activity-newest", "disabled"),
    Output("activity-older", "disabled"),
    *(Input(f"activity-{name}", "value") for name in ("person", "action", "since", "until")),
    Input("activity-newest", "n_clicks"),
    Input("activity-older", "n_clicks"),
    State("activity-last", "data"),
    State("activity-project", "data"),
)
def list_entries(
    actor: Actor,
    person: str,
    action: str,
    since: str | None,
    until: str | None,
    newest: int,
    older: int,
    last: int | None,
    project_id: str,
) -> tuple[Any, ...]:
    before = last if ctx.triggered_id == "activity-older" else None
    found = log.search(
        actor,
        project_id,
        person.strip(ALL),
        action.strip(ALL + CHANGES),
        action == ALL,
        _day(since),
        _day(until),
        before,
        PAGE_SIZE + 1,
    )
    if not (shown := found[:PAGE_SIZE]):
        return empty_state(_("Nothing matches"), _("Widen the filters above.")), None, not before, True
    listed = table([_("When"), _("Who"), _("Did"), _("What"), _("Entry")], map(_row, shown))
    return listed, shown[-1].position, not before, len(found) <= PAGE_SIZE


@callback(
    Output("activity-checked", "children"),
    Input("activity-check", "n_clicks"),
    State("activity-project", "data"),
    running=[(Output("activity-check", "disabled"), True, False)],
    prevent_initial_call=True,
)
def check(actor: Actor, clicks: int, project_id: str) -> html.P:
    checked = log.verify(actor, project_id)
    if not checked.intact:
        message = _("Entry {number:,} has been changed or removed. Do not rely on it or on those after it.")
        return html.P(
            [html.Span(_("broken"), className="tag bad"), " ", message.format(number=checked.entries + 1)]
        )
    message = _(
        "Up to entry {number:,}. Keep its hash elsewhere, to notice if the log is ever cut or rewritten:"
    )
    return html.P(
        [
            html.Span(_("intact"), className="tag good"),
            " ",
            message.format(number=checked.entries),
            " ",
            html.Code(checked.digest),
        ]
    )
