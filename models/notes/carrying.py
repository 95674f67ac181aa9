"""Show a note on other graphs of the same corpus, where its tokens still sit together.

The note goes to the node or component that is most like its tokens (by Jaccard index), among those that hold
at least half of them and consist of them to at least a fifth. The second rule keeps a note from landing on
a component that holds everything.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import select
from sqlalchemy.orm import selectinload, undefer

from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.nodes import membership_of
from topolens.models.mapper.elements import element_of, ids_of, tokens_of
from topolens.models.mapper.stored import load_graph, root_corpus
from topolens.models.notes.tables import Note
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.models.targets.tables import TOKEN_KINDS, Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor

MIN_HELD = 1 / 2
MIN_PURITY = 1 / 5
MOST_NOTES = 1000


@dataclass(frozen=True)
class Place:
    kind: str  # of the element; for a note from another graph, node or component
    nodes: tuple[int, ...]
    size: int  # the element's tokens
    shared: int  # those of them that the note is about
    total: int  # all tokens that the note is about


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


@files.remembered(64)
def _known_places(run: Run) -> dict[str, Place | None]:
    """By target id. Neither a graph nor a target ever changes."""
    return {}


def _locate(run: Run, target: Target) -> Place | None:
    if target.kind not in TOKEN_KINDS:
        return None
    if target.run_id == run.id:
        element = element_of(target)
        return Place(element.kind, element.nodes, *[len(element.rows)] * 3)
    graph = load_graph(run)
    if not graph.nodes or root_corpus(target.run).id != root_corpus(run).id:
        return None
    return _best(graph, _candidates(run), tokens_of(target))


def places_on(actor: Actor, run: Run, target_ids: Sequence[str]) -> dict[str, Place]:
    """Where these targets lie on this graph; those that lie nowhere are left out."""
    known = _known_places(run)
    if new := [each for each in target_ids if each not in known]:
        query = select(Target).where(Target.id.in_(new)).options(undefer(Target.anchor))
        known |= {target.id: _locate(run, target) for target in actor.session.scalars(query)}
    return {each: place for each in target_ids if (place := known.get(each))}


def _noted(actor: Actor, run: Run, own: bool) -> dict[str, Place]:
    projects.require(actor, run.project_id)
    query = select(Target.id).filter_by(project_id=run.project_id).where(Target.kind.in_(TOKEN_KINDS))
    query = query.where(Target.run_id == run.id if own else Target.run_id != run.id)
    # A scalar subquery makes the database look for one note of each target, and not read them all.
    any_note = select(Note.id).where(Note.target_id == Target.id).limit(1).scalar_subquery()
    return places_on(actor, run, actor.session.scalars(query.where(any_note.is_not(None))).all())


def _latest(actor: Actor, places: dict[str, Place], limit: int) -> list[tuple[Note, Place]]:
    query = select(Note).where(
        Note.target_id.in_(places), Note.deleted_at.is_(None), Note.parent_id.is_(None)
    )
    query = query.options(selectinload(Note.target)).order_by(Note.created_at.desc()).limit(limit)
    found = actor.session.scalars(query).all() if places and limit else []
    return [(note, places[note.target_id]) for note in reversed(found)]


def graph_notes(actor: Actor, run: Run, limit: int = MOST_NOTES) -> list[tuple[Note, Place]]:
    """The graph's latest notes, after those of other graphs that there is room for. Without replies."""
    own = _latest(actor, _noted(actor, run, True), limit)
    room = limit - len(own)
    return (_latest(actor, _noted(actor, run, False), room) if room else []) + own


def placed(actor: Actor, run: Run, notes: Sequence[Note]) -> list[tuple[Note, Place]]:
    """Those of the notes that show on this graph, or did until they were deleted."""
    places = places_on(actor, run, [note.target_id for note in notes])
    return [
        (note, places[note.target_id]) for note in notes if note.target_id in places and not note.parent_id
    ]


def lying_on(actor: Actor, target: Target, target_ids: Sequence[str] | None = None) -> dict[str, Place]:
    """The targets that lie on this selection: of these, or else of other graphs' targets that have notes."""
    if target.kind not in TOKEN_KINDS or (run := target.run).kind != "graph":
        return {}
    places = _noted(actor, run, False) if target_ids is None else places_on(actor, run, target_ids)
    nodes = set(places_on(actor, run, [target.id])[target.id].nodes) if places else set()
    return {each: place for each, place in places.items() if not nodes.isdisjoint(place.nodes)}


def carried_to(actor: Actor, target: Target, limit: int = MOST_NOTES) -> list[tuple[Note, Place]]:
    """The latest notes of other graphs that lie on this selection."""
    return _latest(actor, lying_on(actor, target), limit)
