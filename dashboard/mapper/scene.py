"""From a view to its graph: the stored one, or else a draft that is built here and not stored."""

from dataclasses import dataclass
from threading import Condition
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.layout import force_layout
from topolens.analysis.mapper.summary import summarise
from topolens.dashboard.mapper.view import View
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper import positions, stored
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers import submit
from topolens.workers.kind import validated
from topolens.workers.mapper.kinds import GraphParameters

MOST_DRAFT_TOKENS = 100_000


class NotReadyError(InputError):
    def __init__(self, run: Run) -> None:
        super().__init__(_("Run {id} is not finished yet.").format(id=run.id))
        self.run = run


@dataclass(frozen=True)
class Scene:
    embedding: Run
    asked: GraphParameters
    run: Run | None  # None for a draft
    graph: Graph
    summary: dict[str, Any]
    positions: np.ndarray


def asked_for(actor: Actor, view: View) -> tuple[Run, GraphParameters, Run | None]:
    """The embedding, the graph's parameters, and the run that has them if any."""
    base = runs.get(actor, view.graph, "graph") if view.graph else None
    embedding = runs.get(
        actor, base.parameters["embedding"] if base else view.embedding or "", *stored.EMBEDDING_KINDS
    )
    if embedding.status != "done":
        raise NotReadyError(embedding)
    start = (
        base.parameters
        if base
        else {"embedding": embedding.id, "layer": stored.layers_by_interest(embedding)[0]}
    )
    asked = validated(GraphParameters, start | view.changed_settings())
    stored.check_layer(embedding, asked.layer)
    if base and asked == GraphParameters(**base.parameters):
        return embedding, asked, base
    return embedding, asked, submit.existing(actor, embedding.project_id, "graph", asked.model_dump())


def scene_of(actor: Actor, view: View) -> Scene:
    embedding, asked, run = asked_for(actor, view)
    if run and run.status == "done":
        return Scene(embedding, asked, run, stored.load_graph(run), run.result, positions.current(actor, run))
    if run and run.status in ACTIVE:
        if run.background and projects.may(actor, run.project_id, "editor"):
            keep(actor, view)  # someone is waiting for it now
        raise NotReadyError(run)
    if embedding.result["tokens"] > MOST_DRAFT_TOKENS:
        if run:
            raise NotReadyError(run)
        message = _("Above {limit:,} tokens there is no preview. Keep this graph, and a worker builds it.")
        raise InputError(message.format(limit=MOST_DRAFT_TOKENS))
    return Scene(embedding, asked, None, *_draft(embedding, asked))


def keep(actor: Actor, view: View) -> Run:
    embedding, asked, _run = asked_for(actor, view)
    return submit.submit(actor, embedding.project_id, "graph", asked.model_dump())


@cached(LRUCache(16), key=lambda embedding, asked: asked, condition=Condition())
def _draft(embedding: Run, asked: GraphParameters) -> tuple[Graph, dict[str, Any], np.ndarray]:
    mapper = Mapper(stored.load_cloud(embedding, asked.layer))
    graph = mapper.graph(asked.settings())
    return graph, summarise(mapper, graph), force_layout(graph, asked.seed)


def projection_of(actor: Actor, scene: Scene, view: View) -> dict[str, np.ndarray]:
    project_id = scene.embedding.project_id
    values = {"embedding": scene.embedding.id, "layer": scene.asked.layer, "method": view.projection or "pca"}
    run = submit.existing(actor, project_id, "projection", values) or submit.submit(
        actor, project_id, "projection", values
    )
    if run.status != "done":
        raise NotReadyError(run)
    return stored.load_projection(run)
