"""A mapper graph, and the elements of it that a person can point at."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import breadth_first_order, connected_components

from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.locating import Location, locate
from topolens.analysis.mapper.loops import count_loops
from topolens.analysis.mapper.nodes import membership_of, split_sorted
from topolens.analysis.mapper.notices import Note, worded
from topolens.analysis.mapper.settings import MapperSettings
from topolens.errors import InputError
from topolens.i18n import _

ElementKind = Literal["node", "edge", "path", "component", "tokens"]


@dataclass(frozen=True, eq=False)
class Element:
    graph: "Graph" = field(repr=False)
    kind: ElementKind
    nodes: tuple[int, ...]  # for tokens, the nodes that hold any of them
    parts: tuple[np.ndarray, ...]  # edge: only A, shared, only B; path: one per node; otherwise one

    @cached_property
    def rows(self) -> np.ndarray:
        return np.unique(np.concatenate(self.parts))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Rows number the cloud's vectors. What can be derived from the nodes is computed on first use."""

    cloud: Cloud
    settings: MapperSettings  # with every automatic choice filled in
    nodes: list[np.ndarray]  # each node's rows, ascending
    lens_values: np.ndarray  # (rows,); for a ball mapper the L2 norms, which play no part in it
    intervals: np.ndarray  # (intervals, 2): lowest and highest lens value; none for a ball mapper
    node_intervals: np.ndarray  # (nodes, 2): first and last interval, which differ where equal nodes merged
    landmarks: np.ndarray  # (nodes,) the row at the centre of each ball; none for a classical mapper
    notes: tuple[Note, ...]
    _stability: Callable[[], np.ndarray]

    def __repr__(self) -> str:
        counts = f"{len(self.nodes)} nodes, {len(self.edges)} edges, {len(self.components)} components"
        return f"<Graph of {self.size} points: {counts}, eps {self.eps:g}, coverage {self.coverage:.0%}>"

    @property
    def size(self) -> int:
        return len(self.lens_values)

    @property
    def eps(self) -> float:
        return float(self.settings.eps)

    @cached_property
    def membership(self) -> csr_array:
        """(nodes, rows): 1 where the node holds the row."""
        return membership_of(self.nodes, self.size)

    @cached_property
    def _shared(self) -> csr_array:
        shared = triu(self.membership @ self.membership.T, k=1, format="csr")
        shared.sort_indices()
        return shared

    @cached_property
    def edge_array(self) -> np.ndarray:
        """(edges, 2): the lower node first, ascending."""
        return np.column_stack(self._shared.nonzero()).astype(np.int64)

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        return list(zip(*self.edge_array.T.tolist(), strict=True))

    @cached_property
    def jaccard(self) -> np.ndarray:
        """(edges,) the points in both nodes, as a share of those in either."""
        sizes = np.diff(self.membership.indptr)
        return self._shared.data / (sizes[self.edge_array].sum(axis=1) - self._shared.data)

    @cached_property
    def components(self) -> list[list[int]]:
        """Lists of nodes; the component with the most tokens comes first."""
        count, labels = connected_components(self._shared, directed=False)
        owner = np.full(self.size, count)
        owner[self.membership.indices] = np.repeat(labels, np.diff(self.membership.indptr))
        groups = split_sorted(labels, np.arange(len(labels)))
        order = np.argsort(-np.bincount(owner, minlength=count)[:count], kind="stable")
        return [groups[number].tolist() for number in order]

    @cached_property
    def noise(self) -> np.ndarray:
        """The rows that are in no node."""
        return np.flatnonzero(np.bincount(self.membership.indices, minlength=self.size) == 0)

    @property
    def coverage(self) -> float:
        return (self.size - len(self.noise)) / self.size

    @cached_property
    def loops(self) -> int | None:
        """Independent loops, not counting triangles whose nodes share a point; None if too dense to count."""
        return count_loops(self.membership, self.edge_array)

    @cached_property
    def stability(self) -> np.ndarray:
        """(nodes,) from 0 to 1: how well each node survives nearby settings."""
        return self._stability()

    @property
    def notices(self) -> list[str]:
        notes = list(self.notes)
        if len(self.noise) and self.nodes:
            notes.append(("covered", {"covered": self.size - len(self.noise), "total": self.size}))
        return [worded(note) for note in notes]

    def node(self, node: int) -> Element:
        node = self._checked(node)
        return Element(self, "node", (node,), (self.nodes[node],))

    def edge(self, a: int, b: int) -> Element:
        a, b = self._checked(a), self._checked(b)
        first, second = self.nodes[a], self.nodes[b]
        shared = np.intersect1d(first, second)
        if a == b or not len(shared):
            raise InputError(_("There is no edge between nodes {a} and {b}.").format(a=a, b=b))
        return Element(
            self, "edge", (a, b), (np.setdiff1d(first, shared), shared, np.setdiff1d(second, shared))
        )

    def path(self, a: int, b: int) -> Element:
        """A path with the fewest edges."""
        a, b = self._checked(a), self._checked(b)
        towards_b = breadth_first_order(self._shared, b, directed=False)[1]
        if a != b and towards_b[a] < 0:
            message = _("There is no path between nodes {a} and {b}: they are in different components.")
            raise InputError(message.format(a=a, b=b))
        nodes = [a]
        while nodes[-1] != b:
            nodes.append(int(towards_b[nodes[-1]]))
        return Element(self, "path", tuple(nodes), tuple(self.nodes[node] for node in nodes))

    def component(self, number: int) -> Element:
        if not isinstance(number, Integral) or not 0 <= number < len(self.components):
            message = _("There is no component {number}. The graph has {count}, numbered from 0.")
            raise InputError(message.format(number=number, count=len(self.components)))
        nodes = self.components[number]
        rows = np.unique(np.concatenate([self.nodes[node] for node in nodes]))
        return Element(self, "component", tuple(nodes), (rows,))

    def tokens(self, rows: Iterable[int]) -> Element:
        chosen = np.unique(list(rows))
        if chosen.dtype.kind not in "iu" or not len(chosen) or chosen[0] < 0 or chosen[-1] >= self.size:
            raise InputError(_("Choose at least one row, from 0 to {last}.").format(last=self.size - 1))
        return Element(self, "tokens", self.nodes_of(chosen), (chosen,))

    def nodes_of(self, rows: Any) -> tuple[int, ...]:
        """The nodes that hold any of these rows."""
        chosen = np.zeros(self.size, np.int32)
        chosen[rows] = 1
        return tuple(np.flatnonzero(self.membership @ chosen).tolist())

    def locate(self, vectors: Any) -> list[Location | None]:
        """For each new vector, the nearest covered point within eps in the same lens interval, if any."""
        return locate(self, vectors)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain numeric arrays, which `from_arrays` turns back into this graph."""
        facts = {"settings": self.settings.model_dump(), "notes": self.notes}
        return {
            "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
            "members": self.membership.indices,
            "starts": self.membership.indptr,
            "lens_values": self.lens_values,
            "intervals": self.intervals,
            "node_intervals": self.node_intervals,
            "landmarks": self.landmarks,
            "stability": self.stability,
        }

    @classmethod
    def from_arrays(cls, cloud: Cloud, arrays: Mapping[str, np.ndarray]) -> "Graph":
        """Does not read the cloud's vectors."""
        facts = json.loads(arrays["facts"].tobytes())
        return cls(
            cloud,
            MapperSettings(**facts["settings"]),
            np.split(arrays["members"].astype(np.int64), arrays["starts"][1:])[:-1],
            arrays["lens_values"],
            arrays["intervals"],
            arrays["node_intervals"],
            arrays["landmarks"],
            tuple((key, values) for key, values in facts["notes"]),
            arrays["stability"].copy,
        )

    def _checked(self, node: Any) -> int:
        if not isinstance(node, Integral) or not 0 <= int(node) < len(self.nodes):
            message = _("There is no node {number}. The graph has {count}, numbered from 0.")
            raise InputError(message.format(number=node, count=len(self.nodes)))
        return int(node)
