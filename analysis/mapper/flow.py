"""How a set of tokens splits and merges over a series of graphs of the same tokens."""

from collections.abc import Sequence

import numpy as np

from topolens.analysis.mapper.graph import Graph

NOISE = -1


def component_of_rows(graph: Graph) -> np.ndarray:
    """(rows,) each row's component, or NOISE."""
    of_node = np.empty(len(graph.nodes), int)
    for number, nodes in enumerate(graph.components):
        of_node[nodes] = number
    of_row = np.full(graph.size, NOISE)
    of_row[graph.membership.indices] = np.repeat(of_node, np.diff(graph.membership.indptr))
    return of_row


def groups(graphs: Sequence[Graph], rows: np.ndarray) -> np.ndarray:
    """(graphs, chosen rows): the rank of each row's component by how many chosen rows it has, or NOISE."""
    ranked = []
    for graph in graphs:
        components = component_of_rows(graph)[rows]
        counts = np.bincount(components[components != NOISE], minlength=1)
        rank = np.argsort(np.argsort(-counts, kind="stable"))
        ranked.append(np.where(components == NOISE, NOISE, rank[components]))
    return np.array(ranked)
