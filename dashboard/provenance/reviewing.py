"""One finding with all that a reviewer needs: its evidence, lineage, reproductions and verdicts."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, MATCH, Input, Output, State, dcc, html

from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.notes.display import note_view
from topolens.dashboard.provenance.lineage import lineage_card
from topolens.dashboard.provenance.reproducing import reproduce_card
from topolens.dashboard.provenance.verdicts import review_view, standing_line
from topolens.dashboard.routing import page
from topolens.dashboard.tiles import render_tile, target_url
from topolens.dashboard.widgets import card, field, heading
from topolens.i18n import N_, _
from topolens.models.notes import notes
from topolens.models.notes.tables import Note
from topolens.models.provenance import reviews
from topolens.models.schema import new_id
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project


def review_panel(actor: Actor, finding: Note) -> html.Div:
    """A finding's verdicts, with the form for those who may give one."""
    given, key = reviews.of(actor, finding.id), new_id()
    form: list[Any] = []
    if reviews.wrote(actor, finding):
        form = [
            html.P(
                _("You wrote or edited this finding, so someone else must review it."), className="muted m-0"
            )
        ]
    elif projects.may(actor, finding.project_id, "annotator"):
        choices = {"approved": _("Approve"), "changes": _("Ask for changes"), "rejected": _("Reject")}
        buttons = [
            dbc.Button(
                label,
                id={"review": key, "verdict": verdict},
                color="primary" if verdict == "approved" else "light",
            )
            for verdict, label in choices.items()
        ]
        form = [
            field(
                _("Your comment"),
                dbc.Textarea(id={"review": key, "part": "comment"}, maxlength=reviews.MAX_COMMENT),
            ),
            html.Div(buttons, className="actions"),
            dcc.Store(
                id={"review": key, "part": "of"}, data={"note": finding.id, "version": finding.version}
            ),
        ]
    listed = [review_view(each, finding.version) for each in given]
    return html.Div([html.P(standing_line(finding, given), className="review-standing"), *listed, *form])


@callback(
    Output({"review": MATCH, "part": "comment"}, "value"),
    Input({"review": MATCH, "verdict": ALL}, "n_clicks"),
    State({"review": MATCH, "part": "comment"}, "value"),
    State({"review": MATCH, "part": "of"}, "data"),
    prevent_initial_call=True,
)
def give_verdict(actor: Actor, clicks: list[int], comment: str | None, of: dict[str, Any]) -> str:
    reviews.review(actor, of["note"], of["version"], clicked()["verdict"], comment or "")
    go_to()
    return ""


def _cited(finding: Note) -> list[Any]:
    shown = []
    for title, supports in ((_("Evidence"), True), (_("Evidence against"), False)):
        cited = [each.target for each in finding.current.citations if each.supports == supports]
        links = [html.Li(html.A(target.label, href=target_url(target))) for target in cited]
        shown += [html.H3(title, className="mt-3"), html.Ul(links, className="m-0")] if links else []
    return shown


@page("/projects/{project_id}/review/findings/{note_id}", N_("Review"))
def finding_page(actor: Actor, query: dict[str, str], project: Project, note_id: str) -> list[Any]:
    finding = reviews.finding(actor, note_id)
    thread = dbc.Button(
        _("Discuss or edit"), href=notes.url_of(finding), color="light", size="sm", external_link=True
    )
    about = html.H2(html.A(finding.target.label, href=target_url(finding.target)))
    return [
        heading(_("Review a finding"), "", thread, pin_button(actor, finding)),
        html.Div(
            [
                card(_("Finding"), note_view(finding), *_cited(finding)),
                card(_("Verdicts"), review_panel(actor, finding)),
            ],
            className="side-by-side",
        ),
        card("", about, render_tile(actor, finding.target)),
        reproduce_card(actor, finding),
        lineage_card(actor, finding),
    ]
