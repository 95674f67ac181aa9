"""Influence, pruning and the scores of an attribution graph, as Ameisen, Lindsey et al. 2025 define them.

Each node shares what it gets among its sources, by the size of their edges. The logits start with their
probabilities, and a node's influence is all that reaches it. Matrices are sparse, [target, source].
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Scores:
    replacement: float  # of the influence that ends at tokens or errors, the share that ends at tokens
    completeness: float  # the share of incoming edges that are not from errors, weighted by influence


def shares(edges: csr_array) -> csr_array:
    sizes = abs(edges)
    sizes.data /= np.repeat(np.maximum(sizes.sum(1), 1e-30), np.diff(sizes.indptr))
    return sizes


def influence(shared: csr_array, start: np.ndarray) -> np.ndarray:
    """The graph has no cycle, so the sum over path lengths ends."""
    total, step = np.zeros(len(start), np.float32), start.astype(np.float32)
    while (step := shared.T @ step).any():
        total += step
    return total


def scores(shared: csr_array, reached: np.ndarray, start: np.ndarray, kinds: np.ndarray) -> Scores:
    tokens, errors = kinds == "token", kinds == "error"
    explained, unexplained = float(reached[tokens].sum()), float(reached[errors].sum())
    weights = reached + start
    completeness = (1 - shared @ errors.astype(np.float32)) @ weights / weights.sum()
    return Scores(explained / max(explained + unexplained, 1e-30), float(completeness))


def leading(values: np.ndarray, share: float) -> np.ndarray:
    """Marks the largest values that together make up this share of the sum."""
    if share >= 1 or not len(values):
        return np.ones(len(values), bool)
    ordered = np.sort(values)[::-1]
    sums = np.cumsum(ordered, dtype=float)
    return values >= ordered[np.searchsorted(sums, share * sums[-1])]


def prune(
    edges: csr_array,
    reached: np.ndarray,
    start: np.ndarray,
    kinds: np.ndarray,
    node_share: float,
    edge_share: float,
) -> tuple[np.ndarray, csr_array]:
    """The numbers of the nodes that stay, and the edges among them. Tokens and logits always stay."""
    features, fixed = kinds == "feature", np.isin(kinds, ["token", "logit"])
    kept = np.flatnonzero(leading(reached, node_share) | fixed)
    edges, start, features, fixed = edges[kept][:, kept], start[kept], features[kept], fixed[kept]
    shared = shares(edges)
    reaching = np.repeat(influence(shared, start) + start, np.diff(shared.indptr))
    edges.data *= leading(shared.data * reaching, edge_share)
    edges.eliminate_zeros()
    # Dropping a node that has lost its way in or out can strand another.
    alive, sizes = np.ones(len(kept), bool), abs(edges)
    while (
        still := fixed | (alive & (sizes.T @ alive > 0) & (~features | (sizes @ alive > 0)))
    ).sum() < alive.sum():
        alive = still
    return kept[alive], edges[alive][:, alive]
