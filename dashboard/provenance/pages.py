"""A project's findings and where each stands."""

import re
from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.dashboard.provenance import activity, reviewing
from topolens.dashboard.provenance.frame import review_heading
from topolens.dashboard.provenance.verdicts import standing_line
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, empty_state, moment, table
from topolens.i18n import N_, _
from topolens.models.provenance import reviews
from topolens.models.sessions import sessions
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

__all__ = ["activity", "reviewing"]

PAGE_SIZE = 50


def _exports(actor: Actor, project: Project) -> dbc.DropdownMenu:
    paths = [
        (_("All provenance (W3C PROV-JSON)"), f"projects/{project.id}/prov.json"),
        (_("Notes (W3C Web Annotations)"), f"projects/{project.id}/annotations"),
    ]
    for session in sessions.of_project(actor, project.id):
        for suffix in ("csv", "jsonl") if session.closed_at else ():
            label = _("Answers of {name} ({format})").format(name=session.name, format=suffix.upper())
            paths.append((label, f"sessions/{session.id}/answers.{suffix}"))
    items = [dbc.DropdownMenuItem(label, href=f"/api/v1/{path}", external_link=True) for label, path in paths]
    return dbc.DropdownMenu(items, label=_("Export"), color="light", align_end=True)


@page("/projects/{project_id}/review", N_("Review"), tab=70)
def findings(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    start = int(query["from"]) if re.fullmatch("[0-9]{1,9}", query.get("from", "")) else 0
    found = list(reviews.findings(actor, project.id, PAGE_SIZE + 1, start).items())
    rows = [
        [
            [
                html.A(note.current.claim, href=reviews.url_of(note)),
                html.Div(note.target.label, className="muted small"),
            ],
            standing_line(note, given),
            note.author.name,
            moment(note.current.created_at),
        ]
        for note, given in found[:PAGE_SIZE]
    ]
    nothing = empty_state(
        _("No findings yet"),
        _("Write a note on any result and give it a claim. It then waits here for a colleague's review."),
    )
    more = html.A(_("More findings"), href=f"?from={start + PAGE_SIZE}") if len(found) > PAGE_SIZE else None
    listed = card("", table([_("Claim"), _("Standing"), _("By"), _("Last edit")], rows), more)
    return [review_heading(project, "", _exports(actor, project)), listed if rows else nothing]
