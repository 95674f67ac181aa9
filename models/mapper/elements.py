"""Mapper elements as targets.

The anchor is `{"parts": [[token id, …], …]}`, never a node number. A node, component or set of tokens has one
part, an edge has three (only A, shared, only B), and a path has one for each node.
"""

import numpy as np

from topolens.analysis.mapper.graph import Element, Graph
from topolens.errors import InputError
from topolens.i18n import N_, _, ngettext
from topolens.models.mapper.stored import load_graph
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

KIND_NAMES = {
    "node": N_("Node"),
    "edge": N_("Edge"),
    "path": N_("Path"),
    "component": N_("Component"),
    "tokens": N_("Tokens"),
}


def ids_of(graph: Graph) -> np.ndarray:
    """The corpus's token id of each row."""
    assert graph.cloud.token_ids is not None
    return graph.cloud.token_ids


def rows_of(graph: Graph, token_ids: np.ndarray | list[int]) -> np.ndarray:
    """The graph's rows for these tokens, leaving out those that it does not have."""
    return np.flatnonzero(np.isin(ids_of(graph), token_ids))


def label_of(element: Element) -> str:
    tokens = element.graph.cloud.tokens
    assert tokens is not None
    words = tokens["word"].iloc[element.rows].str.lower().value_counts().index[:3]
    label = ngettext(
        "{kind} of {count:,} token: {words}", "{kind} of {count:,} tokens: {words}", len(element.rows)
    )
    kind = _("Set") if element.kind == "tokens" else _(KIND_NAMES[element.kind])
    return label.format(kind=kind, count=len(element.rows), words=", ".join(word[:30] for word in words))


def target_of(actor: Actor, graph_run: Run, element: Element) -> Target:
    parts = [ids_of(element.graph)[part].tolist() for part in element.parts]
    return targets.point_at(actor, graph_run, element.kind, {"parts": parts}, label_of(element))


def element_of(target: Target) -> Element:
    """The element on the graph where the target was made. The target's session must be open."""
    if target.kind not in KIND_NAMES:
        raise InputError(_("“{label}” is not part of a mapper graph.").format(label=target.label))
    graph = load_graph(target.run)
    parts = [rows_of(graph, part) for part in target.anchor["parts"]]
    if target.kind == "tokens":
        return graph.tokens(parts[0])
    if target.kind == "component":
        first = graph.nodes_of(parts[0][:1])[0]
        return graph.component(next(i for i, nodes in enumerate(graph.components) if first in nodes))
    if target.kind == "edge":
        return graph.edge(*(_node_with(graph, np.union1d(side, parts[1])) for side in parts[::2]))
    nodes = tuple(_node_with(graph, part) for part in parts)
    return graph.node(nodes[0]) if target.kind == "node" else Element(graph, "path", nodes, tuple(parts))


def _node_with(graph: Graph, rows: np.ndarray) -> int:
    return next(node for node in graph.nodes_of(rows[:1]) if np.array_equal(graph.nodes[node], rows))
