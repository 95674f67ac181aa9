"""Count the independent loops of a mapper graph, leaving out triangles whose nodes share a point.

This is the first Betti number, modulo 2, of the nerve with those triangles filled in.
"""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

MOST_TRIANGLES = 3_000_000


def count_loops(membership: csr_array, edges: np.ndarray) -> int | None:
    """`membership` is (nodes, points) and `edges` (edges, 2), sorted. None for too many triangles."""
    count = membership.shape[0]
    if not len(edges):
        return 0
    triangles = _triangles(membership)
    if triangles is None:
        return None
    weights = np.arange(1.0, len(edges) + 1)
    tree = minimum_spanning_tree(csr_array((weights, tuple(edges.T)), shape=(count, count)))
    # Each edge outside a spanning forest closes one loop, until triangles show that loop to be filled.
    closes = np.ones(len(edges), bool)
    closes[tree.data.astype(int) - 1] = False
    keys = edges[:, 0] * count + edges[:, 1]
    sides = np.searchsorted(keys, triangles[:, [0, 0, 1]] * count + triangles[:, [1, 2, 2]])
    while len(last := sides[(counts := closes[sides].sum(axis=1)) == 1]):
        closes[last] = False
        sides = sides[counts > 1]
    return int(closes.sum()) - _rank([{side for side in row if closes[side]} for row in sides.tolist()])


def _triangles(membership: csr_array) -> np.ndarray | None:
    """Of the nodes that share a point, the triangles with the first one fill all the others."""
    by_point = membership.T.tocsr()
    starts = by_point.indptr
    groups = {
        tuple(by_point.indices[starts[point] : starts[point + 1]].tolist())
        for point in np.flatnonzero(np.diff(starts) > 2)
    }
    if sum((len(group) - 1) * (len(group) - 2) // 2 for group in groups) > MOST_TRIANGLES:
        return None
    triangles = {(group[0], *pair) for group in groups for pair in combinations(group[1:], 2)}
    return np.array(sorted(triangles), np.int64).reshape(-1, 3)


def _rank(rows: list[set[int]]) -> int:
    pivots: dict[int, set[int]] = {}
    for row in rows:
        while row and (pivot := max(row)) in pivots:
            row ^= pivots[pivot]
        if row:
            pivots[pivot] = row
    return len(pivots)
