"""The mapper workspace. `assets/mapper.js` holds the view and drives the parts laid out here."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, dcc, html

from topolens.dashboard.agents.keywords import keywords_switch
from topolens.dashboard.callbacks import in_browser
from topolens.dashboard.mapper import controls, details, strip
from topolens.dashboard.mapper.discussion import trajectory_fold
from topolens.dashboard.mapper.landing import landing_fold
from topolens.dashboard.mapper.picture import canvas, scatter
from topolens.dashboard.mapper.selection import selection_of
from topolens.dashboard.routing import page
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tuning.mapper_controls import tuning_controls
from topolens.dashboard.widgets import empty_state
from topolens.i18n import N_, _
from topolens.models.mapper.stored import EMBEDDING_KINDS, root_corpus
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.targets import targets
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project


def _embedding(actor: Actor, project: Project, view: dict[str, str]) -> Run | None:
    if "graph" in view:
        return runs.get(actor, runs.get(actor, view["graph"], "graph").parameters["embedding"])
    if "embedding" in view:
        return runs.get(actor, view["embedding"], *EMBEDDING_KINDS)
    latest = runs.search(actor, project.id, EMBEDDING_KINDS)
    return min(latest, key=lambda run: (run.status != "done", run.status not in ACTIVE), default=None)


def _pane(name: str, *children: Any, **options: Any) -> html.Div:
    status = html.Div(className="pane-status", role="status")
    return html.Div(
        [canvas(name), html.Div(className="pane-caption"), status, *children],
        className="pane graph",
        **options,
    )


def _welcome() -> html.Div:
    lines = [
        _(
            "Each node is a cluster of tokens that the model represents alike. "
            "An edge joins two nodes that share tokens."
        ),
        _("Click a node to read its sentences and get a tested explanation of what they have in common."),
        _("Without a mouse, J and K step through the nodes, and M marks each end of an edge or a path."),
    ]
    intro = html.Section([html.H2(_("Reading the graph")), *(html.P(line) for line in lines)])
    return html.Div([intro, html.Div(id="mapper-about")], className="mapper-welcome")


@page("/projects/{project_id}/mapper", N_("Mapper"), tab=10, wide=True)
def workspace(actor: Actor, query: dict[str, str], project: Project) -> Any:
    view = dict(query)
    if target_id := view.pop("target", None):
        target = targets.get(actor, target_id)
        view |= {
            "graph" if target.run.kind == "graph" else "embedding": target.run_id,
            "select": selection_of(target),
        }
    if not (embedding := _embedding(actor, project, view)):
        upload = dbc.Button(_("Add a corpus"), href=f"/projects/{project.id}", external_link=True)
        return empty_state(_("No graph yet"), _("Add a corpus and embed it; its graphs appear here."), upload)
    if embedding.status != "done":
        advice = _("The model reads each sentence, then each layer gets its graph. The first will open here.")
        return empty_state(_("Building the graphs"), advice, run_progress(actor, embedding))
    others = list(dict.fromkeys([embedding, *controls.embeddings_of(actor, project.id)]))
    start = {
        "view": {"embedding": embedding.id} | view,
        "layers": embedding.result["layers"],
        "corpora": {each.id: root_corpus(each).id for each in others},
        "may_drag": projects.may(actor, project.id, "annotator"),
        "words": {
            "path": _("Now click the node where the path ends."),
            "edge": _("Now click a neighbouring node, or click an edge itself."),
            "no_path": _("No path joins these two nodes."),
            "compare": _("Click the element to compare with."),
            "working": _("Working…"),
            "retry": _("Retry"),
            "here": _("your sentence"),
        },
    }
    fit = controls.action(_("Fit view"), "fit", _("Show the whole graph. Key: F"))
    panes = [
        _pane(
            "mapper-graph", controls.search_bar(), html.Div([keywords_switch(), fit], className="pane-tools")
        ),
        _pane("mapper-beside", hidden=True),
        scatter(html.Div(className="pane-status", role="status"), controls.projection_bar(), hidden=True),
    ]
    middle = [
        html.Div(panes, className="panes"),
        html.Div(className="legend"),
        controls.eps_bar(projects.may(actor, project.id, "editor")),
        html.Div(id="mapper-strip", className="mapper-strip"),
    ]
    side = [
        tuning_controls(actor, embedding),
        _welcome(),
        details.layout(),
        landing_fold(embedding),
        trajectory_fold(),
    ]
    return html.Div(
        [
            html.H1(_("Mapper"), className="visually-hidden"),
            controls.toolbar(actor, embedding, others),
            controls.settings(actor, embedding, others),
            html.Div(middle, className="mapper-middle"),
            html.Aside(side, className="mapper-side", **{"aria-label": _("Selection")}),
            dcc.Store(id="mapper-start", data=start),
            dcc.Store(id="mapper-view"),
            dcc.Interval(id="mapper-strip-tick", interval=strip.REFRESH_MS, disabled=True),
        ],
        className="mapper",
    )


in_browser("mapper.start", Output("mapper-start", "clear_data"), Input("mapper-start", "data"))
