"""The paper's rule for eps: the knee of the sorted distances to each point's minPts-th neighbour."""

import numpy as np

from topolens.analysis.mapper.space import Space, seeded_sample, squared_distances

DRAWN_POINTS = 1000
ELBOW_POINTS = 10_000


def nearest_distances(space: Space, k: int, most: int) -> np.ndarray:
    """(sample, k), nearest first, for a seeded sample of at most `most` points. Each is its own nearest."""
    k, dtype = min(k, space.count), np.float64 if space.is_small else space.vectors.dtype
    sample = space.points(seeded_sample(space.count, most), dtype)
    centre = sample.mean(axis=0)
    sample -= centre
    least = np.full((len(sample), k), np.inf, dtype)
    step = max(512, 2**22 // len(sample))
    for start in range(0, space.count, step):
        table = squared_distances(sample, space.points(slice(start, start + step), dtype) - centre)
        least = np.partition(np.hstack([least, table]), k - 1)[:, :k]
    return space.distance(np.sort(least).astype(float))


def knee(curve: np.ndarray) -> float | None:
    """The first knee that the Kneedle algorithm finds in an ascending curve, if it finds one above zero."""
    floor = 1e-6 * curve[-1]
    if len(curve) < 3 or curve[-1] - curve[0] <= floor:
        return None
    from kneed import KneeLocator  # slow to import, and seldom needed

    found = KneeLocator(np.arange(len(curve)), curve, curve="convex", direction="increasing").knee
    inside = found is not None and 0 < found < len(curve) - 1
    return float(curve[found]) if inside and curve[found] > floor else None
