"""Greedy landmarks: in row order, each point that no ball holds yet becomes the centre of a closed ball."""

import numpy as np

from topolens.analysis.mapper.nodes import split_sorted
from topolens.analysis.mapper.space import Space, rounding, squared_distances, squared_lengths
from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _

MOST_POINTS = 200_000
MOST_OVERLAPS = 200_000_000  # pairs of balls that share a point, counted once per point
_CANDIDATES = 256


def check_size(space: Space) -> None:
    if space.count > MOST_POINTS:
        message = _("A ball mapper takes up to {most} points, not {count}. Use the classical mapper.")
        raise InputError(message.format(most=MOST_POINTS, count=space.count))


def balls(space: Space, eps: float, progress: Progress = silent) -> tuple[np.ndarray, list[np.ndarray]]:
    """The landmarks, and the rows in each one's ball."""
    order, limit = np.arange(space.count), space.square(eps)
    points = space.centred(order, np.float32)
    if rounding(points) > 1e-3 * limit:
        points = space.centred(order, np.float64)
    lengths, slack = squared_lengths(points), rounding(points)

    def within(rows: np.ndarray, columns: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits = np.flatnonzero(table <= limit + slack)
        row, column = np.divmod(hits, len(columns))
        near = table.ravel()[hits] < limit - slack
        near[~near] = space.within(rows[row[~near]], columns[column[~near]], eps)
        return row[near], column[near]

    landmarks: list[int] = []
    members: list[np.ndarray] = []
    depth, place = np.zeros(space.count, np.int64), order.copy()
    while len(candidates := np.flatnonzero(depth == 0)[:_CANDIDATES]):
        # Settling the candidates among themselves first means that only true landmarks meet all points.
        own = points[place[candidates]]
        covers = np.zeros((len(own), len(own)), bool)
        covers[within(candidates, candidates, squared_distances(own, own))] = True
        free = np.ones(len(own), bool)
        for at in range(len(own)):
            if free[at]:
                free[at + 1 :] &= ~covers[at, at + 1 :]
        chosen = candidates[free]
        row, column = within(chosen, order, squared_distances(own[free], points, lengths))
        members += split_sorted(row, order[column])
        landmarks += chosen.tolist()
        depth += np.bincount(order[column], minlength=space.count)
        if depth @ (depth - 1) > 2 * MOST_OVERLAPS:
            message = _("At eps {eps:g} the balls overlap too much to form a graph. Try a smaller eps.")
            raise InputError(message.format(eps=eps))
        progress(np.count_nonzero(depth) / space.count)
        # No later ball can hold a landmark, so the last points move into the landmarks' places.
        gone, left = np.isin(order, chosen), len(order) - len(chosen)
        holes, movers = np.flatnonzero(gone[:left]), left + np.flatnonzero(~gone[left:])
        for array in (order, points, lengths):
            array[holes] = array[movers]
        place[order[holes]] = holes
        order, points, lengths = order[:left], points[:left], lengths[:left]
    return np.array(landmarks), members
