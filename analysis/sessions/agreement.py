"""Krippendorff's alpha and Cohen's kappa: 1 minus the observed disagreement over that expected by chance.

Labels disagree when they differ. Ratings disagree by a squared distance: between their mean ranks for alpha
(Krippendorff's ordinal metric), and between the ratings themselves for kappa (quadratic weights).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any


def _disagreement(first: Sequence[Any], second: Sequence[Any], numeric: bool) -> float:
    """The sum over all pairs of one value from each, in linear time."""
    if numeric:
        squares = len(second) * sum(x * x for x in first) + len(first) * sum(y * y for y in second)
        return squares - 2 * sum(first) * sum(second)
    counts = Counter(second)
    return len(first) * len(second) - sum(counts[value] for value in first)


def alpha(units: Iterable[Sequence[Any]], ordinal: bool = False) -> float | None:
    """`units` holds each item's values. None if no item has two, or all values are the same."""
    paired = [unit for unit in units if len(unit) > 1]
    counts = Counter(value for unit in paired for value in unit)
    if len(counts) < 2:
        return None
    if ordinal:
        ranks = {
            value: sum(n for v, n in counts.items() if v < value) + counts[value] / 2 for value in counts
        }
        paired = [[ranks[value] for value in unit] for unit in paired]
    pooled = [value for unit in paired for value in unit]
    observed = sum(_disagreement(unit, unit, ordinal) / (len(unit) - 1) for unit in paired)
    return 1 - observed * (len(pooled) - 1) / _disagreement(pooled, pooled, ordinal)


def kappa(first: Sequence[Any], second: Sequence[Any], weighted: bool = False) -> float | None:
    """Two people's values for the same items. None if all values are the same."""
    if len({*first, *second}) < 2:
        return None
    observed = fmean((a - b) ** 2 if weighted else a != b for a, b in zip(first, second, strict=True))
    return 1 - observed * len(first) ** 2 / _disagreement(first, second, weighted)
