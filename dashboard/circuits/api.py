"""Circuits over HTTP. They are traced, tested and surveyed by asking for runs."""

from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from topolens.analysis.circuits.neuronpedia import Markup, export_graph
from topolens.analysis.circuits.paths import strongest_paths
from topolens.dashboard.circuits.scene import Scene, View
from topolens.dashboard.corpus.receiving import Received, documented
from topolens.dashboard.http import SignedIn, download
from topolens.dashboard.mapper.api import TargetOut
from topolens.dashboard.runs.api import RunOut
from topolens.models.circuits import marks, stored
from topolens.models.runs import runs
from topolens.models.team.actor import Actor
from topolens.workers.circuits.importing import import_circuit

router = APIRouter(tags=["circuits"])


class Nodes(BaseModel):
    nodes: list[str] = Field(max_length=10_000, description="Ids, as in the Neuronpedia file.")


class Supernode(Nodes):
    name: str


def _scene(actor: Actor, run_id: str) -> Scene:
    return Scene(actor, runs.finished(actor, run_id, *stored.CIRCUIT_KINDS), View())


def _labels(scene: Scene) -> dict[str, Any]:
    features = scene.circuit.of_kind("feature")
    units = [node.unit for node in features]
    labels = stored.labels_of(scene.actor, scene.survey_run, units) if scene.survey_run else {}
    return {node.id: labels[node.unit] for node in features if node.unit in labels}


@router.post("/projects/{project_id}/circuits", openapi_extra=documented("file"))
def upload_circuit(actor: SignedIn, project_id: str, form: Received) -> RunOut:
    """Import Neuronpedia's graph JSON."""
    return RunOut.of(import_circuit(actor, project_id, *form.only("file").file()))


@router.get("/circuits/{run_id}/neuronpedia.json")
def export_circuit(actor: SignedIn, run_id: str) -> Response:
    """With its pins and supernodes, and the labels that did not fail their test."""
    scene = _scene(actor, run_id)
    texts = {id: label.text for id, label in _labels(scene).items() if label.checks[0].passed is not False}
    graph = export_graph(scene.circuit, replace(scene.markup, labels=texts))
    return download(to_json(graph), f"{graph['metadata']['slug'] or 'circuit'}.json", "application/json")


@router.get("/circuits/{run_id}/labels")
def get_labels(actor: SignedIn, run_id: str) -> dict[str, Any]:
    """By node, with each label's test. Empty until a `feature_survey` run is done."""
    return {id: asdict(label) for id, label in _labels(_scene(actor, run_id)).items()}


@router.get("/circuits/{run_id}/paths")
def get_paths(actor: SignedIn, run_id: str, through: str | None = None) -> list[list[str]]:
    """Strong paths from a token to the top logit. An `intervention` run takes one as its `nodes`."""
    return strongest_paths(_scene(actor, run_id).circuit, through=through)


@router.post("/circuits/{run_id}/targets")
def point_at_nodes(actor: SignedIn, run_id: str, body: Nodes) -> TargetOut:
    """The target for these nodes, or with none for the whole circuit."""
    return TargetOut.of(stored.nodes_target(actor, _scene(actor, run_id).run, body.nodes))


@router.post("/circuits/{run_id}/pins")
def pin_nodes(actor: SignedIn, run_id: str, body: Nodes) -> Markup:
    run = _scene(actor, run_id).run
    for node in body.nodes:
        marks.pin(actor, run, node)
    return marks.markup_of(actor, run)


@router.post("/circuits/{run_id}/supernodes")
def group_nodes(actor: SignedIn, run_id: str, body: Supernode) -> Markup:
    """Add nodes to the supernode of this name."""
    run = _scene(actor, run_id).run
    marks.group(actor, run, body.name, body.nodes)
    return marks.markup_of(actor, run)


@router.delete("/circuits/{run_id}/pins", status_code=204)
def unpin_node(actor: SignedIn, run_id: str, node: str) -> None:
    marks.remove(actor, _scene(actor, run_id).run, node, is_group=False)


@router.delete("/circuits/{run_id}/supernodes", status_code=204)
def ungroup_nodes(actor: SignedIn, run_id: str, name: str) -> None:
    marks.remove(actor, _scene(actor, run_id).run, name, is_group=True)
