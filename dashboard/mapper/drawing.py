"""How a graph looks. The browser and the exported figure both draw from this."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.layout import SMALLEST, anchored_layout, radii
from topolens.analysis.mapper.projection import METHOD_NAMES
from topolens.dashboard.mapper.colours import Colouring, colouring_of
from topolens.dashboard.mapper.scene import Scene, projection_of
from topolens.dashboard.mapper.view import View
from topolens.i18n import _, ngettext
from topolens.models.mapper.attributes import attributes_of, matching
from topolens.models.mapper.elements import ids_of
from topolens.models.team.actor import Actor

MOST_NODES = 5000
MOST_EDGES = 15_000


@dataclass(frozen=True)
class Drawing:
    nodes: np.ndarray  # those that are drawn
    positions: np.ndarray  # these three are of all nodes
    radii: np.ndarray
    dimmed: np.ndarray
    edges: np.ndarray  # (drawn edges, 2)
    widths: np.ndarray
    colouring: Colouring
    matches: np.ndarray | None  # the rows that the search finds
    notices: list[str]


def draw(actor: Actor, scene: Scene, view: View) -> Drawing:
    graph, notices = scene.graph, []
    matches, dimmed = None, np.zeros(len(graph.nodes), bool)
    if view.search.strip():
        found = matching(attributes_of(actor, scene.embedding), view.search)
        matches, dimmed = np.flatnonzero(found), graph.membership @ found.astype(int) == 0
    wanted = ~dimmed if view.only else np.ones_like(dimmed)
    nodes = _largest(graph, wanted, dimmed)
    if len(nodes) < wanted.sum():
        message = _(
            "Showing {shown:,} of {total:,} nodes, from the largest components. Search to find others."
        )
        notices.append(message.format(shown=len(nodes), total=wanted.sum()))
    edges = np.flatnonzero(np.isin(graph.edge_array, nodes).all(axis=1) & (graph.jaccard >= view.jaccard))
    if len(edges) > MOST_EDGES:
        notices.append(
            _("Showing the {shown:,} strongest of {total:,} edges.").format(
                shown=MOST_EDGES, total=len(edges)
            )
        )
        edges = edges[np.argsort(-graph.jaccard[edges], kind="stable")[:MOST_EDGES]]
    anchored = view.layout == "anchored"
    return Drawing(
        nodes,
        anchored_layout(graph, projection_of(actor, scene, view)["coordinates"])
        if anchored
        else scene.positions,
        radii(graph) if view.size == "count" else np.full(len(graph.nodes), SMALLEST + 2),
        dimmed,
        graph.edge_array[edges],
        1 + 7 * graph.jaccard[edges] if view.width == "jaccard" else np.full(len(edges), 2.0),
        colouring_of(actor, scene, view.colour),
        matches,
        notices,
    )


def _largest(graph: Graph, wanted: np.ndarray, dimmed: np.ndarray) -> np.ndarray:
    """Matches of the search come first, then whole components by size."""
    in_order = np.array([node for nodes in graph.components for node in nodes], int)
    in_order = in_order[np.argsort(dimmed[in_order], kind="stable")]
    return np.sort(in_order[wanted[in_order]][:MOST_NODES])


def packed(numbers: np.ndarray, dtype: str = "<i4") -> str:
    """For a typed array in the browser, which reads it many times faster than JSON."""
    return base64.b64encode(numbers.astype(dtype).tobytes()).decode()


def cytoscape_elements(scene: Scene, drawing: Drawing) -> list[dict[str, Any]]:
    elements: list[dict[str, Any]] = []
    positions, sizes = drawing.positions.tolist(), (2 * drawing.radii).round(1).tolist()
    for node in drawing.nodes.tolist():
        *slices, (last, _share) = drawing.colouring.pies[node]  # the last colour shows as the background
        data = {"id": f"n{node}", "size": sizes[node], "count": len(scene.graph.nodes[node]), "fill": last}
        for number, (colour, share) in enumerate(slices, 1):
            data |= {f"colour{number}": colour, f"share{number}": round(100 * share, 1)}
        x, y = positions[node]
        elements.append(
            {"data": data, "position": {"x": x, "y": y}, "classes": "dimmed" * bool(drawing.dimmed[node])}
        )
    faint = drawing.dimmed[drawing.edges].any(axis=1).tolist()
    for (a, b), width, dimmed in zip(
        drawing.edges.tolist(), drawing.widths.round(1).tolist(), faint, strict=True
    ):
        data = {"id": f"e{a}-{b}", "source": f"n{a}", "target": f"n{b}", "width": width}
        elements.append({"data": data, "classes": "dimmed" * dimmed})
    return elements


def for_browser(actor: Actor, scene: Scene, view: View) -> dict[str, Any]:
    drawing, graph, ids = draw(actor, scene, view), scene.graph, ids_of(scene.graph)
    found = drawing.matches
    return {
        "run": scene.run and scene.run.id,
        "asked": scene.asked.model_dump(),
        "summary": scene.summary,
        "headline": headline(scene),
        "notices": drawing.notices,
        "empty": "" if graph.nodes else " ".join(graph.notices),
        "colour": drawing.colouring.key,
        "legend": drawing.colouring.legend,
        "elements": cytoscape_elements(scene, drawing),
        "components": graph.components,
        "members": packed(ids[graph.membership.indices]),
        "starts": packed(graph.membership.indptr),
        "noise": packed(ids[graph.noise]),
        "noise_text": _("{count:,} noise").format(count=len(graph.noise)),
        "matches": None if found is None else packed(ids[found]),
        "matches_text": "" if found is None else _matches_text(len(found)),
    }


def _matches_text(count: int) -> str:
    return (
        ngettext("Select {count:,} match", "Select {count:,} matches", count).format(count=count)
        if count
        else _("No match")
    )


def headline(scene: Scene) -> str:
    line = _("Layer {layer} · {nodes:,} nodes · {components:,} components · {coverage:.0%} covered")
    return line.format(layer=scene.asked.layer, **scene.summary)


def points_for_browser(actor: Actor, scene: Scene, view: View) -> dict[str, Any]:
    projection, colouring = projection_of(actor, scene, view), colouring_of(actor, scene, view.colour)
    shown, total = projection["shown"], scene.graph.size
    caption = (
        _("{method} of all {total:,} tokens")
        if len(shown) == total
        else _("{method} of a sample: {shown:,} of {total:,} tokens")
    )
    return {
        "tokens": packed(ids_of(scene.graph)[shown]),
        "coordinates": packed(projection["coordinates"][shown], "<f4"),
        "codes": packed(colouring.codes[shown]),
        "palette": colouring.palette,
        "caption": caption.format(
            method=METHOD_NAMES[view.projection or "pca"], shown=len(shown), total=total
        ),
    }
