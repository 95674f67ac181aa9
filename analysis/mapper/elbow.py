"""The paper's rule for eps: the knee of the sorted distances to each point's minPts-th neighbour."""

import numpy as np

from topolens.analysis.mapper.space import Space, seeded_sample, squared_distances

_MOST_PAIRS = 100_000_000
_FEWEST_POINTS = 500


def k_distances(space: Space, min_points: int) -> np.ndarray:
    """Ascending; a point is its own first neighbour. Above 10,000 points, for a seeded sample of them."""
    k = min(max(min_points, 2), space.count)
    sample = space.points(seeded_sample(space.count, max(_MOST_PAIRS // space.count, _FEWEST_POINTS)))
    centre = sample.mean(axis=0)
    sample -= centre
    least = np.full((len(sample), k), np.inf)
    step = max(64, 2**22 // len(sample))
    for start in range(0, space.count, step):
        table = squared_distances(sample, space.points(slice(start, start + step)) - centre)
        least = np.partition(np.hstack([least, table]), k - 1)[:, :k]
    return np.sort(space.distance(least[:, -1]))


def knee(curve: np.ndarray) -> float | None:
    """The first knee that the Kneedle algorithm finds in an ascending curve, if it finds one above zero."""
    floor = 1e-6 * curve[-1]
    if len(curve) < 3 or curve[-1] - curve[0] <= floor:
        return None
    from kneed import KneeLocator  # slow to import, and seldom needed

    found = KneeLocator(np.arange(len(curve)), curve, curve="convex", direction="increasing").knee
    inside = found is not None and 0 < found < len(curve) - 1
    return float(curve[found]) if inside and curve[found] > floor else None
