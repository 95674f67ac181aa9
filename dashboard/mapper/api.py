"""The mapper workspace over HTTP. The page itself draws from these routes."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from topolens.dashboard.http import SignedIn, download
from topolens.dashboard.mapper import details, drawing, exports, scene
from topolens.dashboard.mapper.selection import selected
from topolens.dashboard.mapper.view import DetailsView, View
from topolens.dashboard.runs.api import RunOut
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper import elements, positions
from topolens.models.mapper.stored import EMBEDDING_KINDS
from topolens.models.runs import runs
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

router = APIRouter(tags=["mapper"])

Asked = Annotated[View, Query()]
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class TargetOut(BaseModel):
    id: str
    run_id: str
    kind: str
    label: str
    anchor: dict[str, Any]

    @classmethod
    def of(cls, target: Target) -> "TargetOut":
        return cls.model_validate(target, from_attributes=True)


class Selection(BaseModel):
    select: str = Field(description=View.model_fields["select"].description)


class Tokens(BaseModel):
    tokens: list[Annotated[int, Field(ge=0, lt=2**31)]]


class Position(BaseModel):
    x: Coordinate
    y: Coordinate


def _when_ready(make: Callable[[Actor, scene.Scene, View], Any], actor: Actor, view: View) -> Response:
    try:
        body, status = make(actor, scene.scene_of(actor, view), view), 200
    except scene.NotReadyError as waiting:
        body, status = {"waiting": RunOut.of(waiting.run)}, 202
    return Response(to_json(body), status, media_type="application/json")


@router.get("/mapper/drawing")
def get_drawing(actor: SignedIn, view: Asked) -> Response:
    """The view as Cytoscape elements; or 202 with the run that it waits for. No graph is stored."""
    return _when_ready(drawing.for_browser, actor, view)


@router.get("/mapper/points")
def get_points(actor: SignedIn, view: Asked) -> Response:
    """The view's projection, with arrays in base64; or 202 with the run that makes it."""
    return _when_ready(drawing.points_for_browser, actor, view)


@router.get("/mapper/details")
def get_details(actor: SignedIn, view: Annotated[DetailsView, Query()]) -> Response:
    """The selection's counts and a page of its sentences, as trees of HTML elements."""
    body = details.details_of(actor, scene.scene_of(actor, view), view)
    return Response(to_json(body, fallback=lambda each: each.to_plotly_json()), media_type="application/json")


@router.post("/mapper/keep")
def keep_graph(actor: SignedIn, view: Asked) -> RunOut:
    """Store the view's graph as a run."""
    return RunOut.of(scene.keep(actor, view))


@router.get("/mapper/export.{file_type}")
def export_graph(actor: SignedIn, file_type: exports.FileType, view: Asked) -> Response:
    """A figure, the graph's data, or as CSV its members (those of the selection, if there is one)."""
    shown = scene.scene_of(actor, view)
    data = exports.export(actor, shown, view, file_type)
    return download(data, f"mapper-layer-{shown.asked.layer}.{file_type}", exports.MEDIA_TYPES[file_type])


@router.post("/graphs/{run_id}/targets")
def point_at_element(actor: SignedIn, run_id: str, body: Selection) -> TargetOut:
    """The target for an element, which notes and explanations refer to."""
    run = runs.finished(actor, run_id, "graph")
    if not (element := selected(actor, scene.scene_of(actor, View(graph=run.id)), body.select)):
        raise InputError(_("This selects nothing in the graph."))
    return TargetOut.of(elements.target_of(actor, run, element))


@router.post("/embeddings/{run_id}/targets")
def point_at_tokens(actor: SignedIn, run_id: str, body: Tokens) -> TargetOut:
    """The target for a set of tokens, by their row numbers in the corpus."""
    return TargetOut.of(
        elements.token_set(actor, runs.finished(actor, run_id, *EMBEDDING_KINDS), body.tokens)
    )


@router.get("/targets/{target_id}")
def get_target(actor: SignedIn, target_id: str) -> TargetOut:
    return TargetOut.of(targets.get(actor, target_id))


@router.put("/graphs/{run_id}/positions/{node}", status_code=204)
def move_node(actor: SignedIn, run_id: str, node: int, body: Position) -> None:
    positions.move(actor, run_id, node, body.x, body.y)


@router.delete("/graphs/{run_id}/positions", status_code=204)
def reset_positions(actor: SignedIn, run_id: str) -> None:
    positions.reset(actor, run_id)
