"""The lineage of a run or a finding: a graph, beside the record of the node that is chosen in it."""

from typing import Any

import dash_bootstrap_components as dbc
import dash_cytoscape as cyto
from dash import Input, Output, State, dcc, html

from topolens.dashboard.callbacks import callback, in_browser
from topolens.dashboard.notes.display import version_body
from topolens.dashboard.provenance.lineage_graph import elements
from topolens.dashboard.provenance.verdicts import review_view
from topolens.dashboard.runs.about import run_facts
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.widgets import card, facts, field, moment, term
from topolens.errors import NotFoundError
from topolens.i18n import _
from topolens.models.notes.tables import Note
from topolens.models.provenance import lineage
from topolens.models.provenance.lineage import Lineage
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe

SHOWN_EXCHANGES = 30


def lineage_card(actor: Actor, subject: Run | Note) -> html.Section:
    found = lineage.of(actor, subject)
    drawn = elements(found)
    nodes = [each for each in drawn if "position" in each]
    options = [
        {"value": node["data"]["id"], "label": node["data"]["label"].replace("\n", " ")} for node in nodes
    ]
    last = f"version:{subject.current.id}" if isinstance(subject, Note) else f"run:{subject.id}"
    height = min(max(max(node["position"]["y"] for node in nodes) + 110, 360), 720)
    canvas = cyto.Cytoscape(
        id="lineage-graph",
        elements=drawn,
        layout={"name": "preset", "padding": 16},
        style={"width": "100%", "height": f"{height}px"},
        autoRefreshLayout=False,
        autounselectify=True,
        userZoomingEnabled=len(nodes) > 20,  # else the wheel scrolls the page
        maxZoom=1.1,
    )
    side = [
        field(_("Show"), dbc.Select(options, last, id="lineage-node", size="sm")),
        html.Div(id="lineage-details", tabIndex=0),
    ]
    export = html.A(
        _("Download as PROV-JSON"), href=f"/api/v1/provenance/{subject.id}/prov.json", className="small"
    )
    title = term(
        _("Lineage"), _("All that this was made from, from the first file on, and who did each step.")
    )
    return card(
        "",
        html.Div([html.H2(title), export], className="actions justify-content-between"),
        html.Div([canvas, html.Div(side, style={"maxHeight": height})], className="lineage"),
        dcc.Store(id="lineage-subject", data=subject.id),
    )


def _exchanges(found: Lineage, run_id: str) -> list[Any]:
    asked = [each for each in found.exchanges if each.run_id == run_id]
    shown = [
        html.Details(
            [
                html.Summary(f"{each.purpose} · {each.model}"),
                *(
                    html.Div([html.H3(name), html.Pre(text)])
                    for name, text in (
                        (_("Instructions"), each.system),
                        (_("Prompt"), each.user),
                        (_("Reply"), each.reply),
                        (_("Error"), each.error),
                    )
                    if text
                ),
            ],
            open=len(asked) == 1,
        )
        for each in asked[:SHOWN_EXCHANGES]
    ]
    return [
        *shown,
        html.A(_("All {count:,} as JSON").format(count=len(asked)), href=f"/api/v1/runs/{run_id}/exchanges"),
    ]


def _details(found: Lineage, kind: str, row_id: str) -> Any:
    rows: dict[str, Any] = {row.id: row for row in (*found.runs, *found.versions, *found.reviews)}  # type: ignore[attr-defined]
    if kind == "person":
        made = [describe(run) for run in found.runs if run.author_id == row_id]
        made += [
            _("Finding, version {number}").format(number=each.number)
            for each in found.versions
            if each.author_id == row_id
        ]
        made += [_("A review") for each in found.reviews if each.author_id == row_id]
        trail = f"/projects/{found.project_id}/review/activity?person={row_id}"
        return [
            html.Ul([html.Li(each) for each in made]),
            html.A(_("Their activity in this project"), href=trail),
        ]
    if (row := rows.get(row_id)) is None:
        raise NotFoundError(_("This is no longer part of the lineage. Reload the page."))
    if kind == "prompts":
        return _exchanges(found, row_id)
    if kind == "model":
        return facts({_("Model"): row.model, _("Revision"): html.Code(row.model_revision)})
    if kind == "version":
        return [
            html.P(f"{row.author.name} · {moment(row.created_at)}", className="muted small"),
            *version_body(row),
        ]
    if kind == "review":
        return review_view(row, found.notes[row.note_id].version)
    return [html.H3(html.A(describe(row), href=record_url(row))), *run_facts(row)]


@callback(
    Output("lineage-details", "children"), Input("lineage-node", "value"), State("lineage-subject", "data")
)
def show_node(actor: Actor, node: str, subject_id: str) -> Any:
    found = lineage.of(actor, lineage.subject(actor, subject_id))
    kind, _colon, row_id = node.partition(":")
    return _details(found, kind, row_id)


in_browser(
    "lineage.choose",
    Output("lineage-node", "value"),
    Input("lineage-graph", "tapNodeData"),
    prevent_initial_call=True,
)
in_browser("lineage.styles", Output("lineage-graph", "stylesheet"), Input("lineage-node", "value"))
in_browser("lineage.fit", Output("lineage-subject", "clear_data"), Input("lineage-subject", "data"))
