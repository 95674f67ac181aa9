"""Greedy landmarks: in row order, each point that no ball holds yet becomes the centre of a closed ball."""

import numpy as np

from topolens.analysis.mapper.space import Space, rounding, squared_distances, squared_lengths
from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _

MOST_OVERLAPS = 200_000_000  # pairs of balls that share a point, counted once per point
_CANDIDATES = 256


def balls(space: Space, eps: float, progress: Progress = silent) -> tuple[np.ndarray, list[np.ndarray]]:
    """The landmarks, and the rows in each one's ball."""
    everyone, limit = np.arange(space.count), space.square(eps)
    points = space.centred(everyone, np.float32)
    if rounding(points) > 1e-3 * limit:
        points = space.centred(everyone, np.float64)
    lengths, slack = squared_lengths(points), rounding(points)

    def within(rows: np.ndarray, columns: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits = np.flatnonzero(table <= limit + slack)
        row, column = np.divmod(hits, len(columns))
        near = table.ravel()[hits] < limit - slack
        near[~near] = space.within(rows[row[~near]], columns[column[~near]], eps)
        return row[near], column[near]

    landmarks: list[int] = []
    members: list[np.ndarray] = []
    depth = np.zeros(space.count, np.int64)
    while len(candidates := np.flatnonzero(depth == 0)[:_CANDIDATES]):
        # Settling the candidates among themselves first means that only true landmarks meet all points.
        covers = np.zeros((len(candidates), len(candidates)), bool)
        covers[within(candidates, candidates, squared_distances(points[candidates], points[candidates]))] = (
            True
        )
        free = np.ones(len(candidates), bool)
        for at in range(len(candidates)):
            if free[at]:
                free[at + 1 :] &= ~covers[at, at + 1 :]
        chosen = candidates[free]
        row, column = within(chosen, everyone, squared_distances(points[chosen], points, lengths))
        landmarks += chosen.tolist()
        members += np.split(column, np.flatnonzero(np.diff(row)) + 1)
        depth += np.bincount(column, minlength=space.count)
        if depth @ (depth - 1) > 2 * MOST_OVERLAPS:
            message = _("At eps {eps:g} the balls overlap too much to form a graph. Try a smaller eps.")
            raise InputError(message.format(eps=eps))
        progress(np.count_nonzero(depth) / space.count)
    return np.array(landmarks), members
