"""Cover the range of a lens with overlapping closed intervals.

With range R, n intervals and overlap p, interval i is centred at min + (i + 0.5)·R/n and has radius
R / (2n(1 − p)). A quantile cover does the same on the ranks of the values.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Cover:
    bounds: np.ndarray  # (intervals, 2): lowest and highest lens value
    order: np.ndarray  # the rows by ascending lens value
    ranges: np.ndarray  # (intervals, 2): start and stop in `order`


def cover_of(values: np.ndarray, kind: str, intervals: int, overlap: float) -> Cover:
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    steps = np.arange(intervals)
    reach = 0.5 / (1 - overlap) - 0.5  # beyond an interval's own step; exactly 0 without overlap
    shares = np.column_stack([steps - reach, steps + 1 + reach]) / intervals
    if kind == "quantile":
        bounds = np.interp(shares * (len(values) - 1), np.arange(len(values)), ordered)
    else:
        bounds = ordered[0] + shares * (ordered[-1] - ordered[0])
    bounds[-1, 1] = max(bounds[-1, 1], ordered[-1])  # rounding must not drop the last point
    starts = np.searchsorted(ordered, bounds[:, 0], side="left")
    stops = np.searchsorted(ordered, bounds[:, 1], side="right")
    return Cover(bounds, order, np.column_stack([starts, stops]))


def automatic_intervals(count: int) -> int:
    """50 from 4,000 points on. Below that, so many would leave too few points in each to form clusters."""
    return int(np.clip(round(max(count**0.5 / 2, count / 80)), 1, 50))


def is_stretched(values: np.ndarray) -> bool:
    """Whether most points would crowd into a few intervals of a uniform cover."""
    lowest, low, high, highest = np.quantile(values, [0, 0.25, 0.75, 1])
    return bool(high - low < 0.04 * (highest - lowest))
