"""From the clusters of each interval to the nodes of a graph."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from topolens.analysis.mapper.skeleton import NOISE, Skeleton


def split_sorted(groups: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """The ascending values of each group, by ascending group. Neither may be negative."""
    groups, values = np.divmod(np.sort(groups.astype(np.int64) << 32 | values), 1 << 32)
    starts = np.flatnonzero(np.diff(groups, prepend=-1)).tolist()
    return [values[start:stop] for start, stop in pairwise([*starts, len(values)])]


def membership_of(nodes: list[np.ndarray], count: int) -> csr_array:
    starts = np.cumsum([0, *map(len, nodes)])
    members = np.concatenate([np.empty(0, np.int64), *nodes])
    return csr_array((np.ones(len(members), np.int32), members, starts), shape=(len(nodes), count))


def nodes_of(skeleton: Skeleton, labels: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The distinct clusters, by interval and first row; their first and last interval; their labels."""
    slots = np.flatnonzero(labels != NOISE)
    names, firsts = np.unique(labels[slots], return_index=True)
    intervals = skeleton.intervals[slots[firsts]].tolist()
    clusters = split_sorted(labels[slots], skeleton.rows[slots])
    merged: dict[bytes, list[int]] = {}
    for number in sorted(range(len(clusters)), key=lambda number: (intervals[number], clusters[number][0])):
        merged.setdefault(clusters[number].tobytes(), []).append(number)
    ends = np.array([(same[0], same[-1]) for same in merged.values()], int).reshape(-1, 2)
    return [clusters[first] for first in ends[:, 0]], np.array(intervals, int)[ends], names[ends[:, 0]]
