"""Reduce all pairs of points to a few links per point, from which DBSCAN can be read for any eps.

Each point keeps its k nearest neighbours; the distance to the last is its radius. That settles which points
are core and where border points go, for every minPts up to k + 1.

It also nearly settles which core points are connected. Let each point follow a neighbour of smaller radius,
as far as that goes; the points that end at the same place form a basin. Two points of one basin are connected
at every eps that reaches both radii, and a pair that is not among the neighbours is at least that far apart.
So of all other pairs only the closest between two basins can matter, and of those only a minimum spanning
forest: the bridges.

Small sets are reduced from their full table of distances. Larger ones are joined from two reduced parts,
in one pass over the pairs between them. All distances here are squared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from topolens.analysis.mapper.space import rounding, squared_distances, squared_lengths

_STRIP_ROWS = 512
_PENDING_LINKS = 2_000_000


class Links(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    square: np.ndarray

    def pick(self, which: np.ndarray) -> "Links":
        return Links(self.source[which], self.target[which], self.square[which])

    def moved(self, offset: int) -> "Links":
        return Links(self.source + offset, self.target + offset, self.square)


@dataclass(frozen=True, eq=False)
class Neighbours:
    nearest: np.ndarray  # (points, k), nearest first; the point itself where there are too few others
    squares: np.ndarray  # (points, k); infinite where there are too few others
    bridges: Links


def concatenated(parts: list[Links]) -> Links:
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def side_by_side(parts: list[Neighbours]) -> Neighbours:
    """The parts as one set, numbered in turn, with no links between them."""
    offsets = np.cumsum([0, *(len(part.nearest) for part in parts[:-1])]).tolist()
    return Neighbours(
        np.concatenate([part.nearest + offset for part, offset in zip(parts, offsets, strict=True)]),
        np.concatenate([part.squares for part in parts]),
        concatenated([part.bridges.moved(offset) for part, offset in zip(parts, offsets, strict=True)]),
    )


def reduce_table(points: np.ndarray, k: int) -> Neighbours:
    count = len(points)
    rows = np.arange(count, dtype=np.int32)[:, None]
    lengths = squared_lengths(points)
    table = points @ points.T  # NumPy computes only half of this symmetric product
    table *= -2
    table += lengths[:, None]
    table += lengths
    _zero_repeats(table, rounding(points))
    np.fill_diagonal(table, np.inf)
    known = min(k, count - 1)
    found = _least_columns(table, known)
    found = found[rows, table[rows, found].argsort(kind="stable")]
    nearest, squares = np.repeat(rows, k, axis=1), np.full((count, k), np.inf, points.dtype)
    nearest[:, :known], squares[:, :known] = found, table[rows, found]
    table[rows, found] = table[found, rows] = np.inf
    basins = _basins(nearest, squares)
    order = np.argsort(basins, kind="stable").astype(np.int32)
    closest = _closest(table[order].take(order, axis=1), order, order, basins)
    return Neighbours(
        nearest, squares, _forest(closest.pick(basins[closest.source] < basins[closest.target]), basins)
    )


def join(points: np.ndarray, left: Neighbours, right: Neighbours) -> Neighbours:
    """`points` holds the points of `left`, then those of `right`."""
    whole = side_by_side([left, right])
    basins, radius = _basins(whole.nearest, whole.squares), whole.squares[:, -1]
    order = np.argsort(basins, kind="stable").astype(np.int32)
    lefts, columns = np.split(order, [len(left.nearest)])
    others, reach = points[columns], radius[columns]
    lengths, slack = squared_lengths(others), rounding(points)
    near: list[Links] = []
    far: list[Links] = []
    for rows in np.array_split(lefts, -(-len(lefts) // _STRIP_ROWS)):
        table = squared_distances(points[rows], others, lengths)
        _zero_repeats(table, slack)
        hits = np.flatnonzero((table < radius[rows, None]) | (table < reach))
        row, column = np.divmod(hits, len(columns))
        near.append(Links(rows[row], columns[column], table.ravel()[hits]))
        table.ravel()[hits] = np.inf
        far.append(_closest(table, rows, columns, basins))
        if sum(len(links.source) for links in near + far) > _PENDING_LINKS:
            whole, near, far = _absorb(whole, near, far), [], []
    return _absorb(whole, near, far) if near else whole


def _least_columns(table: np.ndarray, k: int) -> np.ndarray:
    """(rows, k). Partitioning the values and then looking for them is twice as fast as argpartition."""
    last = max(k - 1, 0)
    row, column = np.divmod(np.flatnonzero(table <= np.partition(table, last)[:, last, None]), table.shape[1])
    tied = np.bincount(row) != k
    found = np.empty((len(table), k), np.intp)
    found[~tied] = column[~tied[row]].reshape(found[~tied].shape)
    found[tied] = np.argpartition(table[tied], last)[:, :k]
    return found


def _zero_repeats(table: np.ndarray, slack: float) -> None:
    """Otherwise rounding makes every pair of equal points look nearer than the neighbours found so far."""
    np.copyto(table, 0, where=table < slack / 2)


def _absorb(known: Neighbours, near: list[Links], far: list[Links]) -> Neighbours:
    """Take in links that may be among the nearest neighbours, and links that can only be bridges."""
    count, k = known.nearest.shape
    new = concatenated(near)
    old = Links(np.repeat(np.arange(count, dtype=np.int32), k), known.nearest.ravel(), known.squares.ravel())
    ways = [new, Links(new.target, new.source, new.square)]
    links = concatenated([old, *(way.pick(way.square < known.squares[way.source, -1]) for way in ways)])
    order = _by_group(links.source, links.square)
    sizes = np.bincount(links.source)
    best = order[(np.cumsum(sizes) - sizes)[:, None] + np.arange(k)]
    nearest, squares = links.target[best], links.square[best]
    rest = concatenated([old, new, known.bridges, *far])
    # A link shorter than a radius is kept as a neighbour, and cannot stand in for other links.
    radius = squares[:, -1]
    rest = rest.pick(rest.square >= np.maximum(radius[rest.source], radius[rest.target]))
    return Neighbours(nearest, squares, _forest(rest, _basins(nearest, squares)))


def _by_group(groups: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The order by group, and within it by distance."""
    if squares.dtype != np.float32:
        return np.lexsort((squares, groups))
    # Floats sort like their bits, sign aside, and one key sorts several times faster than two.
    return np.argsort(groups.astype(np.int64) << 32 | squares.view(np.int32) & 0x7FFFFFFF)


def _basins(nearest: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """For each point, the point at the bottom of its basin."""
    # Among equal radii the most popular neighbour comes first, so that equal points form one basin.
    order = np.lexsort((-np.bincount(nearest.ravel(), minlength=len(nearest)), squares[:, -1]))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    parent = order[np.minimum(rank[nearest].min(axis=1), rank)]
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return parent


def _closest(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, basins: np.ndarray) -> Links:
    """The closest pair between each basin of rows and each of columns. Both are sorted by basin."""
    row_starts, column_starts = (
        np.flatnonzero(np.diff(basins[side], prepend=-1)) for side in (rows, columns)
    )
    row = _least_places(np.minimum.reduceat(table, column_starts, axis=1).T, row_starts).T
    widths = np.diff(column_starts, append=len(columns))
    column = _least_places(table[np.repeat(row, widths, axis=1), np.arange(len(columns))], column_starts)
    return Links(rows[row].ravel(), columns[column].ravel(), table[row, column].ravel())


def _least_places(table: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(rows, segments): the column of the least value in each segment of each row."""
    width = table.shape[1]
    least = np.repeat(np.minimum.reduceat(table, starts, axis=1), np.diff(starts, append=width), axis=1)
    return np.maximum.reduceat((table == least) * np.arange(width, dtype=np.int32), starts, axis=1)


def _forest(links: Links, basins: np.ndarray) -> Links:
    """The links that form a minimum spanning forest of the basins."""
    links = links.pick((basins[links.source] != basins[links.target]) & (links.square < np.inf))
    if not len(links.source):
        return links
    links = links.pick(np.argsort(links.square))
    roots, number = np.unique(basins, return_inverse=True)
    pairs, first = np.unique(number[links.source] * len(roots) + number[links.target], return_index=True)
    # A link's weight is its place in the order, from 1, so the forest's weights say which links it took.
    starts = np.searchsorted(pairs, np.arange(len(roots) + 1) * len(roots))
    graph = csr_array((first + 1.0, pairs % len(roots), starts), shape=(len(roots), len(roots)))
    return links.pick(minimum_spanning_tree(graph, overwrite=True).data.astype(int) - 1)
