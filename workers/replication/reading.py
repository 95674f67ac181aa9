"""The papers read their graphs by eye. These are the same readings as numbers."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from topolens.analysis.mapper.graph import Element, Graph
from topolens.analysis.mapper.summary import label_counts, purity

FEW = 3  # a component holds a group if it has this many of its tokens; also the paper's minPts
PURE = 0.8  # the share of the commonest label, from which a set of tokens counts as pure

Mask = np.ndarray  # (rows,) bool


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


class Reading:
    def __init__(self, graph: Graph) -> None:
        assert graph.cloud.tokens is not None
        self.graph = graph
        self.tokens = graph.cloud.tokens.assign(word=graph.cloud.tokens["word"].str.lower())
        self.component_of = np.full(graph.size, -1)  # of each row; -1 for noise
        for number, nodes in enumerate(graph.components):
            self.component_of[np.concatenate([graph.nodes[node] for node in nodes])] = number
        self.covered = self.component_of >= 0

    def where(self, attribute: str, *values: str) -> Mask:
        return self.tokens[attribute].isin(values).to_numpy()

    def per_node(self, group: Mask) -> np.ndarray:
        return self.graph.membership @ group.astype(np.int64)

    def per_component(self, group: Mask) -> np.ndarray:
        return np.bincount(self.component_of[group & self.covered], minlength=len(self.graph.components))

    def holders(self, group: Mask) -> int:
        return int((self.per_component(group) >= FEW).sum())

    def home(self, group: Mask) -> int | None:
        """The component with the most of the group, if it holds the group at all."""
        counts = self.per_component(group)
        return int(counts.argmax()) if counts.max(initial=0) >= FEW else None

    def inside(self, component: int | None) -> Mask:
        return self.covered & (self.component_of == component)

    def element(self, component: int | None) -> Element | None:
        return None if component is None else self.graph.component(component)

    def codes(self, attribute: str, group: Mask | bool = True) -> np.ndarray:
        return np.where(group, pd.factorize(self.tokens[attribute])[0], -1)

    def node_purity(self, attribute: str, group: Mask | bool = True) -> float:
        return purity(self.graph, self.codes(attribute, group)) or 0.0

    def mixed_nodes(self, attribute: str) -> np.ndarray:
        counts = label_counts(self.graph, self.codes(attribute)).toarray()
        return np.flatnonzero(counts.max(axis=1) < PURE * counts.sum(axis=1))

    def component_purity(self, attribute: str) -> tuple[float, float]:
        """Over components of FEW tokens or more, as tiny ones are pure by chance; and their share of all."""
        table = pd.crosstab(self.component_of[self.covered], self.codes(attribute)[self.covered])
        table = table[table.sum(axis=1) >= FEW].to_numpy()
        return share(table.max(axis=1, initial=0).sum(), table.sum()), share(table.sum(), self.graph.size)

    @cached_property
    def links(self) -> csr_array:
        return (self.graph.membership @ self.graph.membership.T).astype(float)

    def ends(self, component: int | None) -> list[int]:
        """Its nodes with exactly one neighbour."""
        degrees = np.bincount(self.graph.edge_array.ravel(), minlength=len(self.graph.nodes))
        nodes = [] if component is None else self.graph.components[component]
        return [node for node in nodes if degrees[node] == 1]

    def hops(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """(starts, ends): the fewest edges in between, or infinity."""
        return shortest_path(self.links, unweighted=True, indices=starts)[:, ends]

    def longest_path(self, starts: np.ndarray, ends: np.ndarray) -> Element | None:
        """Between the joined pair that is furthest apart."""
        if not (len(starts) and len(ends)):
            return None
        hops = np.nan_to_num(self.hops(starts, ends), posinf=0)
        start, end = np.unravel_index(hops.argmax(), hops.shape)
        return self.graph.path(starts[start], ends[end]) if hops.max() else None
