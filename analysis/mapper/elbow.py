"""The paper's rule for eps: the knee of the sorted distances to each point's minPts-th neighbour."""

import numpy as np

from topolens.analysis.mapper.space import Space, seeded_sample, squared_distances

_MOST_PAIRS = 100_000_000
_FEWEST_POINTS = 500
_STRIP = 4096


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
    """The value of an ascending curve that lies farthest below its chord, if any lies clearly below."""
    rise = curve[-1] - curve[0]
    if rise <= 1e-6 * curve[-1]:
        return None
    sag = np.linspace(0, 1, len(curve)) - (curve - curve[0]) / rise
    value = float(curve[sag.argmax()])
    return value if sag.max() > 0.05 and value > 1e-6 * curve[-1] else None
