"""The links of every interval of a cover, and DBSCAN read from them.

A slot is one point in one interval. Intervals are ranges of the points sorted by lens, and are halved at the
borders of other intervals, so that the pairs in an overlap are computed once. Distances come from
single-precision products; a link that rounding could put on either side of eps is measured again.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from threadpoolctl import ThreadpoolController

from topolens.analysis.mapper.cover import Cover
from topolens.analysis.mapper.neighbours import Neighbours, join, reduce_table, side_by_side
from topolens.analysis.mapper.space import Space, rounding
from topolens.analysis.progress import Progress
from topolens.errors import InputError
from topolens.i18n import _

NOISE = -1
MOST_PAIRS = 200_000_000_000  # summed over the intervals
MOST_LINKS = 200_000_000
_TABLE_POINTS = 1024
_MOST_THREADS = 8
_building = threading.Lock()  # the number of BLAS threads is one setting for the whole process


@dataclass(frozen=True, eq=False)
class Skeleton:
    space: Space
    cover: Cover
    rows: np.ndarray  # (slots,)
    intervals: np.ndarray  # (slots,) ascending
    links: Neighbours  # between slots
    rounding: float  # how far a squared distance can be off

    def core_squares(self, min_points: int) -> np.ndarray:
        """For each slot, the least squared eps that makes it a core point."""
        return self.links.squares[:, min_points - 2] if min_points > 1 else np.zeros(len(self.rows))

    def clusters(self, eps: float, min_points: int, kept: np.ndarray | None = None) -> np.ndarray:
        """Each slot's cluster, or NOISE. With `kept`, an estimate for those slots without the others."""
        nearest, bridges = self.links.nearest, self.links.bridges
        slots = np.arange(len(nearest), dtype=np.int32)
        near = self._within(np.broadcast_to(slots[:, None], nearest.shape), nearest, self.links.squares, eps)
        if kept is not None:
            near &= kept[nearest] & kept[:, None]
        places = np.flatnonzero(near)
        source, target = places // nearest.shape[1], nearest.ravel()[places]
        core = np.bincount(source, minlength=len(slots)) >= min_points - 1
        if kept is not None:
            core &= kept
        inner, to_core = core[source], core[target]
        border, first = np.unique(source[to_core & ~inner], return_index=True)
        anchors = target[to_core & ~inner][first]
        inner &= to_core
        bridges = bridges.pick(self._within(*bridges, eps) & core[bridges.source] & core[bridges.target])
        labels = connected(
            len(slots), np.append(source[inner], bridges.source), np.append(target[inner], bridges.target)
        )
        labels[~core] = NOISE
        labels[border] = labels[anchors]
        return labels

    def _within(self, source: np.ndarray, target: np.ndarray, squares: np.ndarray, eps: float) -> np.ndarray:
        limit = self.space.square(eps)
        near = squares <= limit + self.rounding
        if (unsure := near & (squares >= limit - self.rounding)).any():
            near[unsure] = self.space.within(self.rows[source[unsure]], self.rows[target[unsure]], eps)
        return near


def connected(count: int, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The component of each of `count` vertices."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=count))], dtype=np.int32)
    ends = targets[np.argsort(sources, kind="stable")].astype(np.int32, copy=False)  # nearly in order already
    graph = csr_array((np.ones(len(ends)), ends, starts), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def build_skeleton(space: Space, cover: Cover, k: int, dtype: Any, progress: Progress) -> Skeleton:
    """Good for every eps, and for every minPts up to k + 1."""
    filled = [(start, stop) for start, stop in cover.ranges.tolist() if stop > start]
    ranges = sorted(set(filled), key=lambda span: (span[0] - span[1], span))
    reducer = _Reducer(space, cover, k, dtype)
    work = np.cumsum([(stop - start) ** 2 for start, stop in ranges])
    if work[-1] / 2 > MOST_PAIRS or k * np.diff(cover.ranges).sum() > MOST_LINKS:
        message = _(
            "These settings are too much work for {count} points. "
            "Try a quantile cover, more intervals, less overlap or a lower minimum of points."
        )
        raise InputError(message.format(count=space.count))
    results, slack = {}, 0.0
    threads = min(_MOST_THREADS, max((library["num_threads"] for library in _blas().info()), default=1))
    # One interval per thread beats threads within a product: the work between products is shared too.
    threads = threads if work[-1] > 1.5 * work[0] else 1
    with _building, _blas().limit(limits=1 if threads > 1 else None), ThreadPoolExecutor(threads) as pool:
        for span, done, (links, error) in zip(ranges, work, pool.map(reducer.interval, ranges), strict=True):
            results[span], slack = links, max(slack, error)
            try:
                progress(float(done / work[-1]))
            except BaseException:
                pool.shutdown(cancel_futures=True)
                raise
    rows = np.concatenate([cover.order[start:stop] for start, stop in filled])
    intervals = np.repeat(np.arange(len(cover.ranges)), np.diff(cover.ranges).ravel())
    return Skeleton(space, cover, rows, intervals, side_by_side([results[span] for span in filled]), slack)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _Reducer:
    """Reduces ranges of the sorted points, each once, whichever thread asks first."""

    def __init__(self, space: Space, cover: Cover, k: int, dtype: Any) -> None:
        self.space, self.order, self.k, self.dtype = space, cover.order, k, dtype
        self.borders = np.unique(cover.ranges)
        self.results: dict[tuple[int, int, np.dtype], Future[Neighbours]] = {}

    def interval(self, span: tuple[int, int]) -> tuple[Neighbours, float]:
        rows = self.order[slice(*span)]
        # Beside a few huge vectors, such as GPT-2's at the first position, single precision blurs the rest.
        mixed = (
            self.space.metric == "euclidean"
            and self.space.norms[rows].max() > 5 * self.space.norms[rows].min()
        )
        points = self.space.centred(rows, np.float64 if mixed else self.dtype)
        return self._once(points, span[0]), rounding(points)

    def _once(self, points: np.ndarray, start: int) -> Neighbours:
        mine: Future[Neighbours] = Future()
        result = self.results.setdefault((start, len(points), points.dtype), mine)
        if result is mine:
            try:
                mine.set_result(self._reduce(points, start))
            except Exception as error:
                mine.set_exception(error)
        return result.result()

    def _reduce(self, points: np.ndarray, start: int) -> Neighbours:
        count = len(points)
        if count <= _TABLE_POINTS:
            return reduce_table(points, self.k)
        cut = int(self.borders[np.abs(self.borders - start - count / 2).argmin()]) - start
        if not count / 8 <= cut <= count * 7 / 8:
            cut = count // 2
        return join(points, self._once(points[:cut], start), self._once(points[cut:], start + cut))
