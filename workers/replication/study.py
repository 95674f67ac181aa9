"""The runs behind a replication. Each is an ordinary run of the project, so asking twice computes once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from topolens.analysis.mapper.graph import Element, Graph
from topolens.models.mapper.elements import ids_of, target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.runs.tables import Run
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.submit import submit
from topolens.workers.waiting import wait

PAPER = {"lens": "l2", "cover": "uniform", "intervals": 50, "overlap": 0.5, "min_points": 3}
TRAJECTORY_STEPS = 13  # as in the paper's figure 11


@dataclass(frozen=True)
class Bench:
    """A project to run things in."""

    actor: Actor
    project_id: str
    wait: Callable[[list[Run]], list[Run]] = wait

    def ask(self, kind: str, /, **values: Any) -> Run:
        return submit(self.actor, self.project_id, kind, values)

    def finish(self, kind: str, /, **values: Any) -> Run:
        return self.finished(self.ask(kind, **values))

    def finished(self, run: Run) -> Run:
        self.actor.session.commit()  # the run is executed in other transactions, which must not wait for this
        self.wait([run])
        self.actor.session.expire_all()
        return run


@dataclass
class Study:
    """The graphs of two embeddings, with the paper's cover and one way of choosing eps."""

    bench: Bench
    tuned_embedding: Run
    pretrained_embedding: Run
    eps: str
    runs: dict[Graph, Run] = field(default_factory=dict)
    trajectories: list[Run] = field(default_factory=list)

    def tuned(self, layer: int) -> Graph:
        return self._graph(self.tuned_embedding, layer, eps=self.eps, **PAPER)

    def ball(self, layer: int) -> Graph:
        return self._graph(self.tuned_embedding, layer, kind="ball", eps=self.tuned(layer).eps)

    def pretrained(self, layer: int) -> Graph:
        return self._graph(self.pretrained_embedding, layer, eps=self.eps, **PAPER)

    def verdict(self, element: Element) -> str:
        return str(self.explained(element)[1].result["verdict"])

    def trajectory(self, graph: Graph, source: int, target: int) -> list[tuple[int, ...]]:
        ends = {"source": int(ids_of(graph)[source]), "target": int(ids_of(graph)[target])}
        run = self.bench.finish("trajectory", graph=self.runs[graph].id, steps=TRAJECTORY_STEPS, **ends)
        self.trajectories.append(run)
        return [tuple(step["nodes"]) for step in run.result["steps"][1:-1]]

    def target(self, element: Element) -> Target:
        return target_of(self.bench.actor, self.runs[element.graph], element)

    def explained(self, element: Element, other: Element | None = None) -> tuple[Run, Run]:
        """The built-in explanation, and its verification."""
        about = {"element": self.target(element).id, "other": other and self.target(other).id}
        explanation = self.bench.finish("explanation", **about)
        return explanation, self.bench.finish("verification", explanation=explanation.id)

    def _graph(self, embedding: Run, layer: int, **settings: Any) -> Graph:
        run = self.bench.finish("graph", embedding=embedding.id, layer=layer, **settings)
        self.runs[graph := load_graph(run)] = run
        return graph
