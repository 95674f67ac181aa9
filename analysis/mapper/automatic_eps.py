"""Choose eps from the graphs that it gives, without labels.

Word vectors have clusters of many densities, which merge while noise is still being absorbed. For them eps is
the one that best balances coverage against collapse. That rule would break a ring or a blob into crumbs. But
such a shape gives itself away: one graph covers nearly all points over a long range of eps. If there is
one, eps is its middle.
"""

from bisect import insort
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from functools import cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from topolens.analysis.mapper.skeleton import NOISE, Skeleton, connected
from topolens.analysis.mapper.space import Space, seeded_sample

_SPLIT_WEIGHT = 1.2  # of the entropy of component sizes, against coverage and the entropy of node sizes
_NEARLY_ALL = 0.9
_GIANT_SHARE, _GIANT_PENALTY = 0.35, 0.7
_MOST_TRIES = 32


class Outline(NamedTuple):
    """What the choice needs to know of a graph."""

    covered: int
    largest: int
    components: int
    loops: int
    evenness: float  # high for many components, and many nodes, of like size

    @property
    def balance(self) -> float:
        return self.covered * self.evenness


def rounded(eps: float) -> float:
    """Up to three digits, so that a person can type the same eps again."""
    return float(Context(3, ROUND_CEILING).create_decimal(float(eps)))


def automatic_eps(skeleton: Skeleton, min_points: int) -> float | None:
    """None if no interval has enough distinct points to give a scale."""
    squares = skeleton.core_squares(max(min_points, 2))
    squares = squares[np.isfinite(squares) & (squares > skeleton.rounding)]
    if not len(squares):
        return None
    outline = cache(partial(_outline, skeleton, np.argsort(skeleton.rows, kind="stable"), min_points))
    eps = _best_balanced(outline, skeleton.space.distance(np.quantile(squares, np.linspace(0.1, 1, 10))))
    return _lasting(outline, eps, skeleton.space, max(min_points, 3)) or eps


def pair_distances(space: Space) -> np.ndarray:
    """Between all points of a small seeded sample."""
    return space.distance(pdist(space.points(seeded_sample(space.count, 100)), "sqeuclidean"))


def _best_balanced(outline: Callable[[float], Outline], start: np.ndarray) -> float:
    """The balance rises with coverage and drops at each large merger, so its peaks hide between tries."""

    def promise(gap: tuple[float, float]) -> float:
        return outline(gap[1]).covered * max(outline(end).evenness for end in gap)

    tried = sorted(set(map(rounded, start)))
    while len(tried) < _MOST_TRIES:
        best = max(outline(eps).balance for eps in tried)
        gaps = [gap for gap in pairwise(tried) if promise(gap) > best and _middle(*gap) < gap[1]]
        if not gaps:
            break
        insort(tried, _middle(*max(gaps, key=promise)))
    return max(tried, key=lambda eps: (outline(eps).balance, eps))


def _middle(low: float, high: float) -> float:
    return rounded((low * high) ** 0.5)


def _lasting(outline: Callable[[float], Outline], balanced: float, space: Space, core: int) -> float | None:
    """The middle of the longest range of eps with one and the same graph, if that range is long enough."""
    typical = float(np.median(pair_distances(space)))
    if typical <= balanced:
        return None
    power = 0.5 if space.metric == "cosine" else 1  # cosine distance is a squared length
    steps = int(np.clip(np.log(typical / balanced) * power / np.log(1.2) + 2, 8, 48))
    grid = [balanced, *map(rounded, np.geomspace(balanced, typical, steps)[1:])]
    enough = _NEARLY_ALL * outline(grid[-1]).covered
    full = [eps for eps in grid if outline(eps).covered >= enough]
    ranges = [
        list(same) for _key, same in groupby(full, lambda eps: (outline(eps).components, outline(eps).loops))
    ]
    longest = max(ranges, key=lambda same: same[-1] / same[0])
    lasts, rise = (longest[-1] / longest[0]) ** power, (longest[0] / balanced) ** power
    middle = longest[len(longest) // 2]
    shape, pieces = outline(middle), outline(balanced)
    if shape.loops or shape.largest < _NEARLY_ALL * shape.covered:
        return middle if lasts >= np.clip(rise, 1.25, 2) else None
    # All data ends as one lump. That is its shape only if the balanced graph found nothing better.
    crumbs = lasts >= 1.8 and pieces.covered <= 2 * lasts * core * pieces.components
    scraps = pieces.covered < shape.covered / 3 and lasts >= rise**0.6
    return middle if crumbs or scraps or rise == 1 else None


def _outline(skeleton: Skeleton, by_row: np.ndarray, min_points: int, eps: float) -> Outline:
    labels = skeleton.clusters(eps, min_points)
    slots = by_row[labels[by_row] != NOISE]
    if not len(slots):
        return Outline(0, 0, 0, 0, 0.0)
    sizes = np.bincount(labels[slots])
    nodes = (np.cumsum(sizes > 0) - 1)[labels[slots]]
    sizes = sizes[sizes > 0]
    again = np.diff(skeleton.rows[slots], prepend=-1) == 0  # the point of the slot before, an interval on
    edges = np.sort(nodes[np.flatnonzero(again) - 1] * len(sizes) + nodes[again])
    edges = edges[np.diff(edges, prepend=-1) > 0]
    components = np.bincount(connected(len(sizes), *np.divmod(edges, len(sizes)))[nodes[~again]])
    covered, loops = int(components.sum()), len(edges) - len(sizes) + len(components)
    evenness = _entropy(components) ** _SPLIT_WEIGHT * _entropy(sizes)
    if components.max() >= _GIANT_SHARE * skeleton.space.count:
        evenness *= _GIANT_PENALTY
    return Outline(covered, int(components.max()), len(components), loops, evenness)


def _entropy(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    return abs(float(shares @ np.log(shares)))
