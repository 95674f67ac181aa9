"""Built-in keywords for the components and nodes of a graph, the largest first."""

from dataclasses import dataclass
from typing import Any

from topolens.analysis.agents.explaining import explain
from topolens.analysis.agents.verifying import verify
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.progress import Progress, silent

MOST_ELEMENTS = 2000


@dataclass(frozen=True)
class Keywords:
    kind: str  # "component" or "node"
    number: int
    words: list[str]
    verdict: str | None = None
    score: float | None = None


def graph_keywords(graph: Graph, verified: bool = False, progress: Progress = silent) -> list[Keywords]:
    """`verified` adds the held-out tests. They need no model, and they alone decide the score."""
    elements = [(number, graph.component(number)) for number in range(len(graph.components))]
    elements += [(number, graph.node(number)) for number in range(len(graph.nodes))]
    elements = sorted(elements, key=lambda pair: -len(pair[1].rows))[:MOST_ELEMENTS]
    found = []
    known: dict[tuple[int, ...], tuple[Any, ...]] = {}  # many components are a single node
    for done, (number, element) in enumerate(elements):
        progress(done / len(elements))
        if element.nodes not in known:
            explanation = explain(element)
            result = verify(explanation, element, sample=0) if verified else None
            known[element.nodes] = (explanation.keywords, *((result.verdict, result.score) if result else ()))
        found.append(Keywords(element.kind, number, *known[element.nodes]))
    return found
