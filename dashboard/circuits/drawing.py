"""A circuit as Cytoscape elements: positions from left to right, layers from the bottom up.

Places are in cells. `assets/circuits.js` stretches them to its pane, so that text keeps its size.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topolens.analysis.circuits.circuit import Node
from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.circuits.scene import Scene
from topolens.i18n import _, numeral

SIDE_BY_SIDE = 3  # further nodes of one layer and position go in a line above
EDGES_IN, EDGES_OF_SELECTED = 2, 8
EVERY_TOKEN_UP_TO = 24
LOGIT_CELLS, LABEL_CELLS = 1.8, 2.2


@dataclass(frozen=True)
class Mark:
    """A node, or a supernode with its members."""

    id: str
    nodes: list[Node]
    group: str = ""

    @property
    def cell(self) -> tuple[int, int]:
        return max(node.layer for node in self.nodes), max(node.position for node in self.nodes)


def _marks(scene: Scene) -> list[Mark]:
    circuit, ids = scene.circuit, scene.shown
    if len(circuit.tokens) <= EVERY_TOKEN_UP_TO:
        ids = [*ids, *(node.id for node in circuit.of_kind("token") if node.position)]
    groups = scene.markup.groups if scene.view.view == "circuit" else {}
    grouped = {id for members in groups.values() for id in members}
    marks = [Mark(id, [circuit.node(id)]) for id in dict.fromkeys(ids) if id not in grouped]
    return marks + [
        Mark(f"group-{at}", [*map(circuit.node, members)], name)
        for at, (name, members) in enumerate(groups.items())
    ]


def _places(marks: list[Mark], tokens: list[str]) -> tuple[dict[str, tuple[float, float]], dict[int, float]]:
    """Of each mark, and the height of each layer."""
    cells = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: -mark.nodes[0].influence):
        cells[mark.cell].append(mark)
    widths, heights = defaultdict[int, float](float), defaultdict[int, int](int)
    for (layer, position), held in cells.items():
        beside = max(map(len, tokens[position : position + 2]))
        width = {"token": 0.25 + beside / 11, "logit": 1}.get(
            held[0].nodes[0].kind, min(len(held), SIDE_BY_SIDE)
        )
        widths[position] = max(widths[position], width)
        heights[layer] = max(heights[layer], -(-len(held) // SIDE_BY_SIDE))

    def starts(sizes: dict[int, Any]) -> dict[int, float]:
        order = sorted(sizes)
        return dict(zip(order, np.cumsum([0, *map(sizes.get, order)]).tolist(), strict=False))

    lefts, bottoms = starts(widths), starts(heights)
    places = {
        mark.id: (
            lefts[position] + at % SIDE_BY_SIDE * (-LOGIT_CELLS if mark.nodes[0].kind == "logit" else 1),
            -bottoms[layer] - at // SIDE_BY_SIDE,
        )
        for (layer, position), held in cells.items()
        for at, mark in enumerate(held)
    }
    return places, {layer: -bottom for layer, bottom in bottoms.items()}


def _data(scene: Scene, mark: Mark, largest: float) -> tuple[dict[str, Any], str]:
    node = mark.nodes[0]
    if mark.group:
        return {"label": mark.group, "hint": mark.group, "choose": {"group": mark.group}}, "group"
    name, caption = scene.circuit.name(node), scene.caption(node)
    label = {
        "token": visible(node.text),
        "logit": f"{visible(node.text)} {numeral(node.probability, '.0%')}",
        "error": _("unexplained"),
        "feature": caption or name.partition("@")[0],
    }[node.kind]
    data = {"label": label, "hint": " · ".join(filter(None, [name, caption])), "choose": {"node": node.id}}
    strength = (abs(node.activation or 0) / largest) ** 0.5 if node.kind == "feature" else 0
    return data | {"strength": strength}, node.kind + " negative" * (node.sign < 0)


def _edges(scene: Scene, marks: list[Mark]) -> list[dict[str, Any]]:
    """The few that carry most influence into and out of each mark, and all steps of a tested path."""
    circuit, index = scene.circuit, {mark.id: at for at, mark in enumerate(marks)}
    rows, columns = zip(
        *((at, circuit.number(node.id)) for at, mark in enumerate(marks) for node in mark.nodes), strict=True
    )
    member = csr_array((np.ones(len(rows)), (rows, columns)), (len(marks), len(circuit.nodes)))
    flows, weights = ((member @ each @ member.T).toarray() for each in (circuit.flows, circuit.edges))
    np.fill_diagonal(flows, 0)
    path = [(index[b], index[a]) for a, b in pairwise(scene.tested) if circuit.is_path(scene.tested)]
    kept = set(path)
    for at, mark in enumerate(marks):
        chosen = mark.nodes[0].id in scene.selected
        incoming = EDGES_OF_SELECTED if chosen or mark.nodes[0] is circuit.top_logit else EDGES_IN
        kept |= {(at, int(source)) for source in np.argsort(-flows[at])[:incoming]}
        kept |= {(int(to), at) for to in np.argsort(-flows[:, at])[: EDGES_OF_SELECTED if chosen else 1]}
    return [
        {
            "data": {
                "source": marks[source].id,
                "target": marks[target].id,
                "width": 0.6 + 5 * float(flows[target, source] / flows.max()) ** 0.5,
            },
            "classes": " ".join(
                ["against"] * bool(weights[target, source] < 0) + ["tested"] * ((target, source) in path)
            ),
        }
        for target, source in sorted(kept)
        if flows[target, source]
    ]


def elements(scene: Scene) -> list[dict[str, Any]]:
    marks = _marks(scene)
    places, layers = _places(marks, scene.circuit.tokens)
    sizes = [abs(node.activation or 0) for mark in marks for node in mark.nodes if node.kind == "feature"]
    states = {"chosen": scene.selected, "tested": scene.tested, "pinned": scene.markup.pinned}
    found = []
    for mark in marks:
        data, classes = _data(scene, mark, max(sizes, default=0) or 1)
        ids, (x, y) = [node.id for node in mark.nodes], places[mark.id]
        data["room"] = min(
            [LABEL_CELLS, *(other - x for other, row in places.values() if row == y and other > x)]
        )
        classes = " ".join([classes, *(name for name, among in states.items() if ids[0] in among)])
        found.append(
            {"data": {"id": mark.id, "place": places[mark.id], "keys": ids, **data}, "classes": classes}
        )
    for layer, height in layers.items():
        if 0 <= layer < scene.circuit.top_logit.layer:
            label = _("layer {layer}").format(layer=layer)
            found.append(
                {
                    "data": {"id": f"layer-{layer}", "place": (-0.35, height), "label": label},
                    "classes": "axis",
                }
            )
    return found + _edges(scene, marks)
