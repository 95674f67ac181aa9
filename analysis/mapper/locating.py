"""Place new vectors, such as those of perturbed sentences, in a finished graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from topolens.analysis.mapper.memory import memory_of
from topolens.analysis.mapper.space import Space, chunks, squared_distances
from topolens.errors import InputError
from topolens.i18n import _

if TYPE_CHECKING:
    from topolens.analysis.mapper.graph import Graph

_WOBBLE = 1e-5  # of the lens values' size: embedding the same text again can move it this much


@dataclass(frozen=True)
class Location:
    row: int  # the nearest point
    distance: float
    nodes: tuple[int, ...]  # that point's nodes, in the intervals that the new vector falls into


def locate(graph: "Graph", vectors: Any) -> list[Location | None]:
    if not len(vectors):
        return []
    memory = memory_of(graph.cloud)
    space = memory.space(graph.settings.metric)
    new = Space(np.atleast_2d(vectors) if space.width > 1 else vectors, space.metric)
    if new.width != space.width:
        message = _("The new vectors have {width} numbers each, but those of the graph have {expected}.")
        raise InputError(message.format(width=new.width, expected=space.width))
    allowed = np.ones((new.count, len(graph.nodes)), bool)
    # A ball mapper has no lens, and an attribute is unknown for new vectors; then distance alone decides.
    if len(graph.intervals) and (measure := memory.measure(graph.settings.lens, space.metric)):
        values, wobble = measure(new)[:, None], _WOBBLE * np.abs(graph.lens_values).max()
        first, last = graph.node_intervals.T
        allowed = (graph.intervals[first, 0] <= values + wobble) & (
            values - wobble <= graph.intervals[last, 1]
        )
    by_row = graph.membership.T.tocsr()
    rows = np.unique(graph.membership[np.flatnonzero(allowed.any(axis=0))].indices)
    points, each = new.points(slice(None)), np.arange(new.count)
    nearest, least = np.zeros(new.count, int), np.full(new.count, np.inf)
    reach = allowed.T.astype(np.int32, order="C")
    for chunk in chunks(len(rows), max(space.width, new.count)):
        table = squared_distances(space.points(rows[chunk]), points)
        table[by_row[rows[chunk]] @ reach == 0] = np.inf
        best = table.argmin(axis=0)
        nearest = np.where(table[best, each] < least, rows[chunk][best], nearest)
        least = np.minimum(table[best, each], least)
    distances = space.distance(np.square(points - space.points(nearest)).sum(axis=1))
    locations: list[Location | None] = [None] * new.count
    for at in np.flatnonzero((least < np.inf) & (distances <= graph.eps)):
        nodes = by_row.indices[by_row.indptr[nearest[at]] : by_row.indptr[nearest[at] + 1]]
        nodes = nodes[allowed[at, nodes]]
        locations[at] = Location(int(nearest[at]), float(distances[at]), tuple(nodes.tolist()))
    return locations
