"""A pruned attribution graph, and the ways to walk it. Free of torch."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from topolens.analysis.circuits import pruning
from topolens.analysis.prompts.sequence import visible
from topolens.errors import InputError
from topolens.i18n import _

NodeKind = Literal["token", "feature", "error", "logit"]
Direction = Literal["upstream", "downstream", "both"]


@dataclass(frozen=True)
class Node:
    kind: NodeKind
    layer: int  # from 0; tokens are at -1 and logits after the last layer
    position: int  # BOS is at 0
    index: int  # of a feature in its layer, or of a token or logit in the vocabulary
    influence: float = 0.0
    activation: float | None = None  # a logit's is its distance from the mean logit
    effect: float | None = None  # of a feature on the top logit, along all paths
    unexplained: float | None = None  # the share of its incoming edges, before pruning, that come from errors
    probability: float = 0.0  # of a logit
    text: str = ""  # of a token or logit; for an imported feature, its label

    @property
    def id(self) -> str:
        if self.kind == "error":
            return f"error_{self.layer}_{self.position}"
        head = {"token": "E", "feature": self.layer, "logit": self.layer + 1}[self.kind]
        return f"{head}_{self.index}_{self.position}"

    @property
    def sign(self) -> int:
        return -1 if (self.activation or 0) < 0 else 1

    @property
    def unit(self) -> str:
        """A feature apart from its position. A neuron can mean one thing above 0 and another below."""
        return f"{self.layer}_{self.index}_{'-' if self.sign < 0 else '+'}"


@dataclass(frozen=True, eq=False)
class Circuit:
    model: str
    prompt: str
    tokens: list[str]
    basis: Literal["neurons", "transcoder"]
    nodes: list[Node]
    edges: csr_array  # [target, source]
    scores: pruning.Scores  # of the graph before pruning
    counts: dict[str, int] = field(default_factory=dict)  # features that were `active`, and `traced`
    node_threshold: float | None = None
    notices: list[str] = field(default_factory=list)
    token_ids: list[int] | None = None  # None for an imported graph, which cannot be run
    chat: bool = False
    transcoder: Any = None  # not stored

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {node.id: at for at, node in enumerate(self.nodes)}

    def number(self, id: str) -> int:
        if id not in self.numbers:
            raise InputError(_("This circuit has no node “{id}”.").format(id=id))
        return self.numbers[id]

    def node(self, id: str) -> Node:
        return self.nodes[self.number(id)]

    def of_kind(self, kind: NodeKind) -> list[Node]:
        """Most influential first."""
        return [node for node in self._ranked if node.kind == kind]

    @cached_property
    def _ranked(self) -> list[Node]:
        return sorted(self.nodes, key=lambda node: -node.influence)

    @cached_property
    def top_logit(self) -> Node:
        return self.of_kind("logit")[0]

    def runnable_ids(self) -> list[int]:
        if self.token_ids is None:
            raise InputError(_("An imported graph has no model here. Trace its prompt to run the model."))
        return self.token_ids

    def features_among(self, ids: Iterable[str] | None) -> list[str]:
        nodes = self.nodes if ids is None else map(self.node, dict.fromkeys(ids))
        if not (found := [node.id for node in nodes if node.kind == "feature"]):
            raise InputError(_("Only features can be changed, and none of these nodes is one."))
        return found

    def strongest(self, count: int) -> list[str]:
        """The features with the largest positive effect on the top logit."""
        helping = [node for node in self.of_kind("feature") if (node.effect or 0) > 0]
        return [node.id for node in sorted(helping, key=lambda node: -(node.effect or 0))[:count]]

    def name(self, node: Node) -> str:
        """Unique in the circuit, and the same in every language."""
        if node.kind == "logit":
            twins = sum(visible(each.text) == visible(node.text) for each in self.of_kind("logit")) > 1
            return f"→{visible(node.text)}" + (f"#{node.index}" if twins else "")
        stem = {
            "token": visible(node.text),
            "error": f"L{node.layer}/?",
            "feature": f"L{node.layer}/{node.index}",
        }
        return f"{stem[node.kind]}@{node.position}"

    @cached_property
    def flows(self) -> csr_array:
        """The influence that runs through each edge."""
        reaching = np.array([node.influence for node in self.nodes], np.float32)
        return csr_array(pruning.shares(self.edges) * reaching[:, None])

    @cached_property
    def _outflows(self) -> csr_array:
        return csr_array(self.flows.T)

    def neighbours(self, id: str, direction: Literal["upstream", "downstream"]) -> list[tuple[Node, float]]:
        """Each with the weight of its edge; the edge with most influence first."""
        at, upstream = self.number(id), direction == "upstream"
        flows = (self.flows if upstream else self._outflows)[[at]].toarray()[0]
        weights = (self.edges[[at]] if upstream else self.edges[:, [at]]).toarray().ravel()
        order = np.argsort(-flows, kind="stable")
        return [(self.nodes[other], float(weights[other])) for other in order[weights[order] != 0]]

    def overview(self, count: int = 30) -> list[str]:
        """The likeliest logits, the tokens, and the most influential features and errors, `count` in all."""
        chosen = self.of_kind("logit")[:3]
        chosen += [node for node in self.of_kind("token") if node.position][: count // 3]
        chosen += self.of_kind("error")[
            : count // 10
        ]  # errors are large; unchecked, they would fill the view
        chosen += self.of_kind("feature")[: max(0, count - len(chosen))]
        return [node.id for node in chosen]

    def subnetwork(
        self, id: str, direction: Direction = "both", depth: int = 1, branches: int = 5
    ) -> list[str]:
        """The node and those within `depth` steps of it, along the strongest `branches` edges of each."""
        found = [self.node(id).id]
        for way in ("upstream", "downstream") if direction == "both" else (direction,):
            front = [id]
            for step in range(depth):
                width = max(2, branches >> step)
                front = list(
                    dict.fromkeys(n.id for each in front for n, _w in self.neighbours(each, way)[:width])
                )
                found += front
        return list(dict.fromkeys(found))

    def is_path(self, ids: Iterable[str]) -> bool:
        numbers = [self.number(id) for id in ids]
        return len(numbers) > 1 and bool(self.edges[numbers[1:], numbers[:-1]].all())

    def to_neuronpedia(self) -> dict[str, Any]:
        from topolens.analysis.circuits.neuronpedia import export_graph  # which imports this module

        return export_graph(self)

    def to_arrays(self) -> dict[str, np.ndarray]:
        facts = {
            name: getattr(self, name)
            for name in self.__dataclass_fields__
            if name not in ("edges", "transcoder")
        }
        text = json.dumps(facts, default=asdict).encode()
        edges = {name: getattr(self.edges, name) for name in ("data", "indices", "indptr")}
        return {"facts": np.frombuffer(text, np.uint8), **edges}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Circuit":
        facts = json.loads(arrays["facts"].tobytes())
        nodes = [Node(**node) for node in facts["nodes"]]
        edges = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (len(nodes), len(nodes)))
        edges.check_format()
        return cls(**facts | {"nodes": nodes, "edges": edges, "scores": pruning.Scores(**facts["scores"])})
