"""Show a note on other graphs of the same corpus, where its tokens still sit together.

The note goes to the node or component that is most like its tokens (by Jaccard index), among those that hold
at least half of them and consist of them to at least a fifth. The second rule keeps a note from landing on
a component that holds everything.
"""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from scipy.sparse import csr_array
from sqlalchemy import select
from sqlalchemy.orm import contains_eager

from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.nodes import membership_of
from topolens.models.mapper.elements import KIND_NAMES, element_of, ids_of
from topolens.models.mapper.stored import load_graph, root_corpus
from topolens.models.notes.tables import Note
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor

MIN_HELD = 1 / 2
MIN_PURITY = 1 / 5


@dataclass(frozen=True)
class Place:
    kind: str  # of the element; for a note from another graph, node or component
    nodes: tuple[int, ...]
    size: int  # the element's tokens
    shared: int  # those of them that the note is about
    total: int  # all tokens that the note is about


def tokens_of(target: Target) -> np.ndarray:
    return np.unique(np.concatenate(target.anchor["parts"]))


@files.remembered(32)
def _candidates(run: Run) -> csr_array:
    """(nodes + components, rows): 1 where the element holds the row."""
    graph = load_graph(run)
    components = [graph.component(number).rows for number in range(len(graph.components))]
    return membership_of([*graph.nodes, *components], graph.size)


def _best(graph: Graph, candidates: csr_array, tokens: np.ndarray) -> Place | None:
    shared = candidates @ np.isin(ids_of(graph), tokens).astype(np.int64)
    sizes = np.diff(candidates.indptr)
    together = (shared >= MIN_HELD * len(tokens)) & (shared >= MIN_PURITY * sizes)
    if not together.any():
        return None
    best = int(np.argmax(together * shared / (sizes + len(tokens) - shared)))
    component = best - len(graph.nodes)
    kind, nodes = ("node", [best]) if component < 0 else ("component", graph.components[component])
    return Place(kind, tuple(nodes), int(sizes[best]), int(shared[best]), len(tokens))


@cached(LRUCache(50_000), key=lambda run, target: (run.id, target.id), lock=Lock())
def place_on(run: Run, target: Target) -> Place | None:
    """Where a mapper target lies on this graph, if it lies anywhere."""
    if target.run_id == run.id:
        element = element_of(target)
        return Place(element.kind, element.nodes, *[len(element.rows)] * 3)
    graph = load_graph(run)
    if not graph.nodes or root_corpus(target.run).id != root_corpus(run).id:
        return None
    return _best(graph, _candidates(run), tokens_of(target))


def graph_notes(actor: Actor, run: Run) -> list[tuple[Note, Place]]:
    """The notes that show on this graph: its own and those of others. Oldest first, without replies."""
    projects.require(actor, run.project_id)
    query = (
        select(Note)
        .join(Note.target)
        .options(contains_eager(Note.target))
        .where(Note.project_id == run.project_id, Note.deleted_at.is_(None), Note.parent_id.is_(None))
        .where(Target.kind.in_(KIND_NAMES))
        .order_by(Note.created_at)
    )
    return [(note, place) for note in actor.session.scalars(query) if (place := place_on(run, note.target))]


def carried_to(actor: Actor, target: Target) -> list[tuple[Note, Place]]:
    """The notes of other graphs that lie on this selection."""
    if target.kind not in KIND_NAMES or target.run.kind != "graph":
        return []
    others = [pair for pair in graph_notes(actor, target.run) if pair[0].target.run_id != target.run_id]
    selected = place_on(target.run, target) if others else None
    return [(note, place) for note, place in others if selected and set(selected.nodes) & set(place.nodes)]
