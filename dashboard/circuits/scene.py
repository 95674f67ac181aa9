"""What a circuit's page shows: the view, which is also its query string, and all that it refers to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.circuits.circuit import Circuit, Direction, Node
from topolens.analysis.circuits.neuronpedia import Markup
from topolens.analysis.circuits.paths import strongest_paths
from topolens.analysis.circuits.profiles import Survey
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.circuits import marks, stored
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Role

FIRST_NODES, MOST_NODES = 30, 300
TEST_KINDS = ("intervention", "faithfulness_curve")


class View(BaseModel):
    view: Literal["circuit", "subnetwork", "feature", "ablation"] = "circuit"
    node: str = ""
    group: str = ""  # a supernode, in place of a node
    count: int = Field(default=FIRST_NODES, ge=1, le=MOST_NODES)
    open: str = Field(
        default="", max_length=2000
    )  # the nodes whose neighbours are shown too, with commas between
    direction: Direction = "both"
    depth: int = Field(default=1, ge=1, le=3)
    test: str = ""  # the run of an intervention or a curve
    told: str = ""  # the run of an LLM's narrative


@dataclass(frozen=True)
class Scene:
    actor: Actor
    run: Run
    view: View

    def may(self, role: Role) -> bool:
        return projects.may(self.actor, self.run.project_id, role)

    @property
    def runnable(self) -> bool:
        return self.run.kind == "circuit"

    @cached_property
    def circuit(self) -> Circuit:
        return stored.load_circuit(self.run)

    @cached_property
    def markup(self) -> Markup:
        return marks.markup_of(self.actor, self.run)

    @cached_property
    def surveys(self) -> list[Run]:
        return stored.made_from(self.actor, self.run, "feature_survey")

    @cached_property
    def survey_run(self) -> Run | None:
        return next((run for run in self.surveys if run.status == "done"), None)

    @property
    def survey(self) -> Survey | None:
        return stored.load_survey(self.survey_run) if self.survey_run else None

    @cached_property
    def test(self) -> Run | None:
        return self._own(self.view.test, *TEST_KINDS) if self.view.view == "ablation" else None

    @cached_property
    def told(self) -> Run | None:
        return self._own(self.view.told, "circuit_narrative")

    def _own(self, run_id: str, *kinds: str) -> Run | None:
        run = runs.get(self.actor, run_id, *kinds) if run_id else None
        if run and run.parameters["circuit"] != self.run.id:
            raise InputError(_("That run belongs to another circuit."))
        return run

    @cached_property
    def focus(self) -> Node | None:
        """The selected node. The explorers need one, and start from the strongest feature."""
        if self.view.node:
            return self.circuit.node(self.view.node)
        if self.view.view in ("circuit", "ablation"):
            return None
        return self.circuit.node(self.selected[0]) if self.members else self._strongest

    @property
    def _strongest(self) -> Node:
        features = [*map(self.circuit.node, self.circuit.strongest(1)), *self.circuit.of_kind("feature")]
        return features[0] if features else self.circuit.top_logit

    @property
    def members(self) -> list[str]:
        return self.markup.groups.get(self.view.group, [])

    @property
    def selected(self) -> list[str]:
        return self.members or ([self.focus.id] if self.focus else [])

    @cached_property
    def paths(self) -> list[list[str]]:
        through = self.focus.id if self.focus and self.focus.kind == "feature" else None
        return strongest_paths(self.circuit, 5, through)

    @cached_property
    def tested(self) -> list[str]:
        """The nodes of the intervention on show, unless it changed the whole circuit."""
        asked = self.test.parameters if self.test else {}
        return self.circuit.strongest(asked["top"]) if asked.get("top") else asked.get("nodes") or []

    @cached_property
    def shown(self) -> list[str]:
        circuit, view = self.circuit, self.view
        if self.focus and view.view in ("subnetwork", "feature"):
            reach: tuple[Any, ...] = (view.direction, view.depth) if view.view == "subnetwork" else ()
            return circuit.subnetwork(self.focus.id, *reach)
        ids = [*self.selected, *self.tested, *self.markup.pinned, *circuit.overview(view.count)]
        ids += [id for members in self.markup.groups.values() for id in members]
        ids += [id for opened in filter(None, view.open.split(",")) for id in circuit.subnetwork(opened)]
        ids += [id for path in self.paths[: 5 if view.view == "ablation" else 1] for id in path]
        return list(dict.fromkeys(ids))[: 2 * MOST_NODES]

    @cached_property
    def units(self) -> list[str]:
        """Of the features on screen."""
        nodes = map(self.circuit.node, self.shown)
        return list(dict.fromkeys(node.unit for node in nodes if node.kind == "feature"))

    @cached_property
    def labels(self) -> dict[str, Explanation]:
        return stored.labels_of(self.actor, self.survey_run, self.units) if self.survey_run else {}

    def caption(self, node: Node) -> str:
        """A feature's label, unless it failed its test; an imported one brings its own."""
        label = self.labels.get(node.unit) if node.kind == "feature" else None
        if label:
            return "" if label.checks[0].passed is False else label.text
        return node.text if node.kind == "feature" else ""


def circuit_of(actor: Actor, run: Run) -> Run:
    """The circuit itself, for any run that was made from one."""
    for step in reversed(runs.lineage(actor.session, run)):
        if step.kind in stored.CIRCUIT_KINDS:
            return step
    raise InputError(_("Run {id} is not part of a circuit.").format(id=run.id))


def view_of(run: Run, anchor: dict[str, Any], markup: Markup) -> dict[str, Any]:
    """The view that opens on a run made from a circuit, or on the nodes of a target."""
    if run.kind in TEST_KINDS:
        return {"view": "ablation", "test": run.id}
    if run.kind in ("circuit_narrative", "feature_activation"):
        asked = {name: value for name, value in run.parameters.items() if name in View.model_fields and value}
        return {"view": "feature"} | asked | ({"told": run.id} if run.parameters.get("llm") else {})
    nodes = anchor.get("nodes", [])
    for name, members in markup.groups.items():
        if sorted(members) == nodes:
            return {"group": name}
    return {"node": nodes[0], "open": ",".join(nodes[1:50])} if nodes else {}
