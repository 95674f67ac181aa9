"""The selected node or supernode: its figures, its neighbours, and pinning and grouping it."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.analysis.circuits.circuit import Node
from topolens.analysis.narratives.facts import figure
from topolens.dashboard.agents.display import fold
from topolens.dashboard.circuits.controls import do, node_link, show
from topolens.dashboard.circuits.scene import Scene
from topolens.dashboard.widgets import facts, field, table
from topolens.i18n import N_, _, numeral
from topolens.models.circuits.marks import MAX_NAME

NEIGHBOURS = 8
KINDS = {
    "token": N_("A token of the prompt"),
    "feature": N_("A feature of layer {layer}, on “{token}”"),
    "error": N_("What the features of layer {layer} leave unexplained on “{token}”"),
    "logit": N_("A possible next token"),
}


def _figures(node: Node) -> html.Dl:
    values = {
        _("Activation"): node.activation if node.kind == "feature" else None,
        _("Effect on the top logit"): node.effect,
        _("Influence"): node.influence,
    }
    shown = {name: figure(value) for name, value in values.items() if value is not None}
    shares = {_("Probability"): node.probability, _("Unexplained input"): node.unexplained}
    return facts(shown | {name: numeral(share, ".0%") for name, share in shares.items() if share})


def _grouping(scene: Scene) -> html.Details:
    name = dbc.Input(id="circuit-group", size="sm", maxLength=MAX_NAME, list="circuit-groups")
    known = html.Datalist([html.Option(value=each) for each in scene.markup.groups], id="circuit-groups")
    meaning = _("Nodes that do one job can be drawn, tested and annotated as one.")
    form = [field(_("Name of the supernode"), name, meaning), do(_("Add"), "group"), known]
    return fold(_("Add to a supernode"), html.Div(form, className="inline-form"))


def _node(scene: Scene, node: Node) -> list[Any]:
    circuit, view = scene.circuit, scene.view
    opened = [id for id in view.open.split(",") if id]
    toggled = ",".join(sorted({*opened} ^ {node.id}))
    pinned = node.id in scene.markup.pinned
    buttons = [
        show(_("Expand"), _("Show its strongest neighbours too."), node.id in opened, open=toggled)
        if view.view == "circuit"
        else None,
        do(
            _("Unpin node") if pinned else _("Pin node"),
            "pin",
            _("A pinned node is always drawn, for everyone."),
        )
        if scene.may("annotator")
        else None,
        _ablate(scene) if node.kind == "feature" else None,
    ]
    about = _(KINDS[node.kind]).format(layer=node.layer, token=circuit.tokens[node.position].strip())
    return [
        html.H2(circuit.name(node)),
        html.P(about, className="muted mb-2"),
        _figures(node),
        html.Div(buttons, className="actions mt-2"),
        _grouping(scene) if scene.may("annotator") and view.view == "circuit" else None,
    ]


def _ablate(scene: Scene) -> html.Button | None:
    if not (scene.runnable and scene.may("annotator")):
        return None
    return do(_("Ablate"), "intervene", _("Switch it off in the real model."), nodes=scene.selected)


def _supernode(scene: Scene) -> list[Any]:
    members = [*map(scene.circuit.node, scene.members)]
    ungroup = do(_("Ungroup"), "ungroup") if scene.may("annotator") else None
    return [
        html.H2(scene.view.group),
        html.Div([node_link(scene, node) for node in members]),
        html.Div([ungroup, _ablate(scene)], className="actions mt-2"),
    ]


def selection_section(scene: Scene) -> html.Section | None:
    if scene.members and not scene.focus:
        return html.Section(_supernode(scene))
    return html.Section(_node(scene, scene.focus)) if scene.focus else None


def neighbours_section(scene: Scene, node: Node) -> html.Section:
    parts = []
    for way, title in (("upstream", _("Fed by")), ("downstream", _("Feeds"))):
        if scene.view.direction in (way, "both") and (found := scene.circuit.neighbours(node.id, way)):  # type: ignore[arg-type]
            rows = [[node_link(scene, other), figure(weight)] for other, weight in found[:NEIGHBOURS]]
            parts.append(table([title, _("Weight")], rows))
    return html.Section(parts, className="node-table")


def node_list(scene: Scene) -> html.Details:
    """The graph for the keyboard."""
    nodes = sorted(map(scene.circuit.node, scene.shown), key=lambda node: -node.influence)
    rows = [[node_link(scene, node), figure(node.influence)] for node in nodes]
    rows += [[show(name, css="btn-link node-link", group=name, node=""), ""] for name in scene.markup.groups]
    return fold(
        _("The nodes as a list"), html.Div(table([_("Node"), _("Influence")], rows), className="node-table")
    )
