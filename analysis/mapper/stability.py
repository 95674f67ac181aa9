"""How well each node survives nearby settings: its best Jaccard match under each, averaged."""

import numpy as np
from scipy.sparse import csr_array

from topolens.analysis.mapper.skeleton import NOISE, Skeleton

EPS_FACTORS = (0.95, 1.05)
TRIMMED_SHARE = 0.2


def cluster_stability(skeleton: Skeleton, eps: float, min_points: int, clusters: np.ndarray) -> np.ndarray:
    """The settings are eps a little lower and higher, and every interval shortened at either end."""
    labels = skeleton.clusters(eps, min_points)
    sizes = np.diff(skeleton.cover.ranges).ravel()
    place = np.arange(len(labels)) - (np.cumsum(sizes) - sizes)[skeleton.intervals]
    share = (place + 0.5) / sizes[skeleton.intervals]
    scores = [_best_match(labels, skeleton.clusters(eps * factor, min_points)) for factor in EPS_FACTORS]
    for kept in (share >= TRIMMED_SHARE, share <= 1 - TRIMMED_SHARE):
        # Losing the points that were cut off is no fault of the node; falling apart without them is.
        scores.append(_best_match(np.where(kept, labels, NOISE), skeleton.clusters(eps, min_points, kept)))
    return np.mean(scores, axis=0)[clusters]


def _best_match(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    count = len(labels)
    both = (labels != NOISE) & (others != NOISE)
    pairs, shared = np.unique(labels[both].astype(np.int64) * count + others[both], return_counts=True)
    mine, theirs = np.divmod(pairs, count)
    sizes, other_sizes = (np.bincount(side[side != NOISE]) for side in (labels, others))
    best = np.zeros(count)
    np.maximum.at(best, mine, shared / (sizes[mine] + other_sizes[theirs] - shared))
    return best


def best_jaccard(nodes: csr_array, others: csr_array) -> np.ndarray:
    """For each row of one membership matrix, its best match in the other."""
    shared = (nodes @ others.T).tocoo()
    unions = np.diff(nodes.indptr)[shared.row] + np.diff(others.indptr)[shared.col] - shared.data
    best = np.zeros(nodes.shape[0])
    np.maximum.at(best, shared.row, shared.data / unions)
    return best
