"""The figures that describe a graph."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.graph import Graph

CURVE_POINTS = 101


def summarise(mapper: Mapper, graph: Graph) -> dict[str, Any]:
    curve = mapper.k_distances(graph.settings)
    return {
        "eps": graph.eps,
        "nodes": len(graph.nodes),
        "edges": len(graph.edges),
        "components": len(graph.components),
        "coverage": graph.coverage,
        "noise": len(graph.noise),
        "loops": graph.loops,
        "settings": graph.settings.model_dump(),
        "k_distances": np.quantile(curve, np.linspace(0, 1, CURVE_POINTS)).tolist(),
        "eps_range": mapper.eps_range(graph.settings),
    }


def label_counts(graph: Graph, codes: np.ndarray) -> csr_array:
    """(nodes, labels). `codes` holds each row's label as a number, or -1 for none."""
    rows = np.flatnonzero(codes >= 0)
    shape = (graph.size, int(codes.max()) + 1 or 1)
    return graph.membership @ csr_array((np.ones(len(rows), np.int64), (rows, codes[rows])), shape)


def purity(graph: Graph, codes: np.ndarray, rows: np.ndarray | None = None) -> float | None:
    """The size-weighted share of each node's commonest label. `rows` weights nodes by those rows alone."""
    counts = label_counts(graph, codes)
    labelled = counts.sum(axis=1)
    weights = labelled if rows is None else (labelled > 0) * graph.membership[:, rows].sum(axis=1)
    if not weights.sum():
        return None
    return float(np.average(counts.max(axis=1).toarray() / np.maximum(labelled, 1), weights=weights))
