"""A circuit's page: the graph, and beside it one of four views."""

from typing import Any

from dash import Input, Output, State, ctx, dcc, html, no_update

from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.boards.pinning import pin_button
from topolens.dashboard.callbacks import callback, in_browser
from topolens.dashboard.circuits import actions, nodes
from topolens.dashboard.circuits.ablation import ablation_sections
from topolens.dashboard.circuits.controls import show
from topolens.dashboard.circuits.features import feature_section, labelling
from topolens.dashboard.circuits.narrative import narrative_section
from topolens.dashboard.circuits.outcomes import title_of
from topolens.dashboard.circuits.picture import picture, picture_data, scores_line
from topolens.dashboard.circuits.scene import FIRST_NODES, MOST_NODES, Scene, View, circuit_of, view_of
from topolens.dashboard.notes.thread import notes_on
from topolens.dashboard.prompts.place import study_url
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import empty_state
from topolens.i18n import N_, _, reworded
from topolens.models.circuits import marks, stored
from topolens.models.prompts.stored import study_of
from topolens.models.runs import runs
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import validated

__all__ = ["actions"]

CANVAS = "circuit-graph"
VIEWS = {
    "circuit": (N_("Circuit"), N_("The nodes that matter most for the next token.")),
    "subnetwork": (N_("Subnetwork"), N_("What feeds one node, and what it feeds.")),
    "feature": (N_("Feature"), N_("What one feature responds to in other text.")),
    "ablation": (N_("Ablation"), N_("Test a path or a feature on the real model.")),
}
DIRECTIONS = {"upstream": N_("Upstream"), "both": N_("Both"), "downstream": N_("Downstream")}


def _header(scene: Scene) -> html.Header:
    run, circuit = scene.run, scene.circuit
    transcoder = runs.inputs(scene.actor.session, run).get("transcoder")
    basis = (
        stored.transcoder_title(transcoder)
        if transcoder
        else _("neurons")
        if circuit.basis == "neurons"
        else ""
    )
    links = {
        _("Other analyses"): scene.runnable and study_url(run.project_id, study_of(scene.actor, run)),
        _("Export"): f"/api/v1/circuits/{run.id}/neuronpedia.json",
        _("How it was made"): record_url(run),
    }
    title = [
        circuit.prompt[-200:],
        html.Span(f" → {visible(circuit.top_logit.text)}", className="circuit-token"),
    ]
    return html.Header(
        [
            html.Div(
                [
                    html.H1(title),
                    html.Div(" · ".join(filter(None, [circuit.model, basis])), className="muted small"),
                ]
            ),
            scores_line(scene),
            *(
                html.A(name, href=href, className="btn btn-sm btn-light")
                for name, href in links.items()
                if href
            ),
        ]
    )


def _toolbar(scene: Scene) -> list[Any]:
    view = scene.view
    tabs = [
        show(_(title), _(meaning), name == view.view, view=name) for name, (title, meaning) in VIEWS.items()
    ]
    groups: list[list[Any]] = [tabs]
    if view.view == "subnetwork":
        groups.append(
            [show(_(title), active=way == view.direction, direction=way) for way, title in DIRECTIONS.items()]
        )
        steps = _("How many steps away from the node to go.")
        groups.append([show(str(depth), steps, depth == view.depth, depth=depth) for depth in (1, 2, 3)])
    elif view.view != "feature":
        more = view.count < min(MOST_NODES, len(scene.circuit.nodes))
        groups.append(
            [
                show(_("More nodes"), count=min(MOST_NODES, view.count + FIRST_NODES)) if more else None,
                show(_("Start over"), count="", open="") if view.count > FIRST_NODES or view.open else None,
            ]
        )
    count = _("{shown:,} of {total:,} nodes").format(shown=len(scene.shown), total=len(scene.circuit.nodes))
    return [
        *(html.Div(buttons, className="btn-group") for buttons in groups),
        html.Span(count, className="muted small"),
        html.Div(labelling(scene), className="circuit-labelling"),
    ]


def _side(scene: Scene) -> list[Any]:
    selection, focus = nodes.selection_section(scene), scene.focus
    if scene.view.view == "ablation":
        return [*ablation_sections(scene), selection]
    if scene.view.view == "feature":
        return [selection, feature_section(scene), narrative_section(scene)]
    if focus and scene.view.view == "subnetwork":
        return [selection, narrative_section(scene), nodes.neighbours_section(scene, focus)]
    notices = [html.P(reworded(notice), className="prompt-notice") for notice in scene.circuit.notices]
    hint = html.P(
        _("Read it from the prompt at the bottom to the answer at the top. Click a node to explore it."),
        className="muted m-0",
    )
    start = _(
        "The model reads “{marker}” first, so its probabilities can differ from those in other analyses."
    )
    marker = html.P(start.format(marker=scene.circuit.tokens[0]), className="muted small mt-2 mb-0")
    return [
        selection or html.Section([hint, marker if scene.runnable else None, *notices]),
        narrative_section(scene),
        html.Section(nodes.node_list(scene)),
    ]


def _target(scene: Scene) -> Target:
    """What notes and pins go to."""
    actor, prompt = scene.actor, scene.circuit.prompt[:80]
    if scene.test and scene.test.status == "done":
        return targets.point_at(
            actor, scene.test, scene.test.kind, {}, f"{title_of(scene.circuit, scene.test)} · {prompt}"
        )
    if scene.told and scene.told.status == "done":
        return targets.point_at(actor, scene.told, "explanation", {}, f"{_('Circuit narrative')} · {prompt}")
    return stored.nodes_target(actor, scene.run, scene.selected)


@page("/projects/{project_id}/circuits/{run_id}", N_("Circuit"), wide=True)
def workspace(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> Any:
    named = runs.get(actor, run_id)
    if (run := circuit_of(actor, named)).status != "done":
        advice = _(
            "The model reads the prompt once, and then every direct effect between its features is computed."
        )
        return empty_state(_("Tracing the circuit"), advice, run_progress(actor, run))
    view = dict(query)
    anchor = targets.get(actor, view.pop("target")).anchor if "target" in view else {}
    view = view_of(named, anchor, marks.markup_of(actor, run)) | view
    scene = Scene(actor, run, validated(View, view))
    side = [html.Div(id="circuit-side"), html.Section(id="circuit-pin"), html.Section(id="circuit-notes")]
    address = {"data-address": f"/projects/{run.project_id}/circuits/{run.id}"}
    return html.Div(
        [
            _header(scene),
            html.Div(id="circuit-toolbar", className="circuit-toolbar"),
            picture(scene, CANVAS),
            html.Aside(side, className="circuit-side", **{"aria-label": _("Selection")}),
            dcc.Store(id="circuit-run", data=run.id),
            dcc.Store(id="circuit-view", data=view),
            *(dcc.Store(id=f"circuit-{name}") for name in ("asked", "changes", "done", "labelled", "target")),
        ],
        className="view-panel circuit",
        **address,
    )


@callback(
    Output({"circuit-picture": CANVAS}, "data"),
    Output("circuit-toolbar", "children"),
    Output("circuit-side", "children"),
    Output("circuit-pin", "children"),
    Output("circuit-notes", "children"),
    Output("circuit-target", "data"),
    Input("circuit-view", "data"),
    Input("circuit-done", "data"),
    Input("circuit-labelled", "data"),
    State("circuit-run", "data"),
    State("circuit-target", "data"),
)
def show_view(
    actor: Actor, view: dict[str, Any], done: Any, labelled: Any, run_id: str, noted: str | None
) -> tuple[Any, ...]:
    scene = Scene(actor, runs.finished(actor, run_id, *stored.CIRCUIT_KINDS), validated(View, view))
    if list(ctx.triggered_prop_ids) == [
        "circuit-labelled.data"
    ]:  # unasked, so it must close no form or dialog
        side = _side(scene) if scene.view.view == "feature" else no_update
        return picture_data(scene, CANVAS), _toolbar(scene), side, *[no_update] * 3
    target = _target(scene)
    pin = pin_button(
        actor, target, scene.view.model_dump(exclude_defaults=True, exclude={"test", "told", "group"})
    )
    notes = no_update if target.id == noted else notes_on(actor, target)  # or a half-typed note would go
    return picture_data(scene, CANVAS), _toolbar(scene), _side(scene), pin, notes, target.id


in_browser("circuits.remember", Output("circuit-run", "clear_data"), Input("circuit-view", "data"))
