"""Place the nodes of a graph, the same way each time.

Each component starts from pivot MDS of its path lengths (Brandes and Pich 2006). Stress majorisation
(Gansner, Koren and North 2004) then settles a spring between every two nodes, whose rest length is the path
between them, and overlapping nodes are pushed apart. Components are packed largest first.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from topolens.analysis.mapper.graph import Graph

SMALLEST, LARGEST = 8.0, 28.0  # radii
GAP = 9.0
ASPECT = 1.7
_PIVOTS = 24
_MOST_FOR_STRESS = 1200
_COLUMNS = 400


def radii(graph: Graph) -> np.ndarray:
    """(nodes,) growing with the square root of the count, so that area follows count."""
    counts = np.diff(graph.membership.indptr)
    return SMALLEST + (LARGEST - SMALLEST) * np.sqrt(counts / max(counts.max(initial=0), 50))


def force_layout(graph: Graph, seed: int = 0) -> np.ndarray:
    """(nodes, 2), with y growing downwards."""
    size, count = radii(graph), len(graph.nodes)
    lengths = csr_array((size[graph.edge_array].sum(axis=1) + GAP, graph.edge_array.T), (count, count))
    random = np.random.default_rng(seed)
    positions = np.zeros((count, 2))
    for nodes in graph.components:
        if len(nodes) == 2:
            positions[nodes[1], 0] = size[nodes].sum() + GAP
        elif len(nodes) > 2:
            positions[nodes] = separated(_settled(lengths[nodes][:, nodes], random), size[nodes])
    return _packed(positions, size, graph.components).round(1) if count else positions


def anchored_layout(graph: Graph, coordinates: np.ndarray) -> np.ndarray:
    """(nodes, 2): each node at the centroid of its rows in a projection, scaled to leave room."""
    centroids = graph.membership @ coordinates.astype(float) / np.diff(graph.membership.indptr)[:, None]
    if not len(centroids):
        return centroids
    side = 7 * np.sqrt((radii(graph) ** 2).sum())
    return (centroids * side / (np.ptp(centroids, axis=0).max() or 1)).round(1)


def _settled(lengths: csr_array, random: np.random.Generator) -> np.ndarray:
    count = lengths.shape[0]
    whole = count <= _MOST_FOR_STRESS
    pivots = random.permutation(count)[:_PIVOTS]
    paths = dijkstra(lengths, directed=False, indices=None if whole else pivots)
    to_pivots = (paths[pivots] if whole else paths).T
    squares = to_pivots**2 - (to_pivots**2).mean(axis=0)
    vectors, values, _basis = np.linalg.svd(
        squares - squares.mean(axis=1, keepdims=True), full_matrices=False
    )
    positions = vectors[:, :2] * np.sqrt(values[:2])
    positions *= to_pivots.sum() / cdist(positions, positions[pivots]).sum()
    positions += random.normal(0, GAP / 2, positions.shape)  # parts the leaves that MDS puts on one spot
    if whole:
        inverse = np.divide(1, paths, out=np.zeros_like(paths), where=paths > 0)
        weights = inverse**2
        totals = weights.sum(axis=1, keepdims=True)
        for _step in range(60 if count < 300 else 25):
            pull = inverse / np.maximum(cdist(positions, positions), 1e-6)
            positions = ((weights - pull) @ positions + pull.sum(axis=1, keepdims=True) * positions) / totals
    return positions


def separated(positions: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Push overlapping nodes apart, after making room if there is too little for them all."""
    positions = positions * max(
        1, np.sqrt(8 * (size**2).sum() / np.prod(np.ptp(positions, axis=0) + 4 * LARGEST))
    )
    for _step in range(40):
        a, b = KDTree(positions).query_pairs(2 * size.max() + 2, output_type="ndarray").T
        apart = positions[a] - positions[b]
        distance = np.maximum(np.hypot(*apart.T), 1e-6)
        overlap = np.maximum(size[a] + size[b] + 2 - distance, 0)
        if overlap.max(initial=0) < 1:
            break
        push = apart * (0.6 * overlap / distance)[:, None]
        np.add.at(positions, a, push)
        np.add.at(positions, b, -push)
    return positions


def _packed(positions: np.ndarray, size: np.ndarray, components: list[list[int]]) -> np.ndarray:
    """Drop each component's bounding box onto the lowest stretch of a skyline."""
    margins = (size + GAP)[:, None]
    lows = np.array([(positions[nodes] - margins[nodes]).min(axis=0) for nodes in components])
    boxes = np.array([(positions[nodes] + margins[nodes]).max(axis=0) for nodes in components]) - lows
    column = max(boxes[:, 0].max(), np.sqrt(ASPECT * 1.15 * boxes.prod(axis=1).sum())) / _COLUMNS
    skyline = np.zeros(_COLUMNS + 1)
    for number in np.argsort(-boxes.prod(axis=1), kind="stable"):
        span = int(np.ceil(boxes[number, 0] / column))
        floors = sliding_window_view(skyline, span).max(axis=1)
        left = int(floors.argmin())
        positions[components[number]] += np.array([left * column, floors[left]]) - lows[number]
        skyline[left : left + span] = floors[left] + boxes[number, 1]
    return positions
