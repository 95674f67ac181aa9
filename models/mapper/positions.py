"""The positions of a stored graph's nodes, shared by the whole project."""

import numpy as np
from sqlalchemy import delete, select

from topolens.models.database import get_or_insert
from topolens.models.mapper.stored import load_graph, load_layout
from topolens.models.mapper.tables import DraggedNode
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor


def current(actor: Actor, run: Run) -> np.ndarray:
    positions = load_layout(run).copy()
    for dragged in actor.session.scalars(select(DraggedNode).filter_by(run_id=run.id)):
        positions[dragged.node] = dragged.x, dragged.y
    return positions


def move(actor: Actor, run_id: str, node: int, x: float, y: float) -> None:
    run = runs.finished(actor, run_id, "graph")
    projects.require(actor, run.project_id, "annotator")
    load_graph(run).node(node)
    dragged = get_or_insert(actor.session, DraggedNode, {"run_id": run.id, "node": node}, x=x, y=y)
    dragged.x, dragged.y = x, y


def reset(actor: Actor, run_id: str) -> None:
    run = runs.get(actor, run_id, "graph", role="annotator")
    actor.session.execute(delete(DraggedNode).filter_by(run_id=run.id))
