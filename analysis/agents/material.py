"""What an explainer may read about an element, and what is set aside to test it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.usages import HELD_OUT_SHARE, Usage, distinct, usages_of
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.graph import Element
from topolens.analysis.mapper.memory import memory_of
from topolens.analysis.mapper.space import seeded_sample
from topolens.errors import InputError
from topolens.i18n import _

LEAST_MEMBERS = 4  # distinct ones on each side of the split, for a test to be possible
MOST_MEMBERS = 3000  # a larger element is stood for by a sample
NEAR_SHARE, LEAST_NEAR, MOST_NEAR = 0.05, 20, 100
_ELSEWHERE = 100


@dataclass(frozen=True, eq=False)
class Side:
    """One element's usages, on one side of the split."""

    kind: str
    parts: list[list[Usage]]
    near: list[Usage]  # the nearest tokens outside the element and its adjacent nodes
    elsewhere: list[Usage]  # tokens from anywhere outside them
    counted: list[list[Usage]]  # all members by part: counts are quoted from them, claims never chosen
    size: int

    @cached_property
    def members(self) -> list[Usage]:
        return distinct([usage for part in self.parts for usage in part])

    @cached_property
    def everyone(self) -> list[Usage]:
        return list({usage.row: usage for part in self.counted for usage in part}.values())

    @property
    def ordered(self) -> bool:
        return self.kind in ("edge", "path") and len(self.parts) > 1

    @cached_property
    def positions(self) -> np.ndarray:
        """How far along the edge or path each member lies; between two parts if it is in both."""
        places: dict[object, list[int]] = {}
        for place, part in enumerate(self.parts):
            for usage in part:
                places.setdefault(usage.key, []).append(place)
        return np.array([sum(places[usage.key]) / len(places[usage.key]) for usage in self.members])

    def ends(self) -> tuple[list[Usage], list[Usage]]:
        """The members before and after the middle, which joins an end only if that is short of members."""
        if not self.members:
            return [], []
        middle = 1 if self.kind == "edge" else np.median(self.positions)
        start, between, end = (
            [
                usage
                for usage, place in zip(self.members, self.positions, strict=True)
                if np.sign(place - middle) == sign
            ]
            for sign in (-1, 0, 1)
        )
        if min(len(start), len(end)) < LEAST_MEMBERS and len(start) != len(end):
            min(start, end, key=len).extend(between)
        return start, end

    def with_members(self, parts: list[list[Usage]]) -> "Side":
        return replace(
            self, parts=parts, counted=parts, size=len({usage.row for part in parts for usage in part})
        )


class Explainer(Protocol):
    def write(self, cloud: Cloud, cases: list[list[Side]]) -> list[Explanation]:
        """One explanation per case: the summary of one side, or the comparison of two."""


@dataclass(frozen=True, eq=False)
class Split:
    read: Side
    held_out: Side

    @property
    def testable(self) -> bool:
        return len(self.held_out.members) >= LEAST_MEMBERS


def exclusive(first: Side, second: Side) -> tuple[list[Usage], list[Usage]]:
    """The members that only one of the two holds; all of them where one lies inside the other."""
    shared = {usage.key for usage in first.members} & {usage.key for usage in second.members}
    ones, twos = ([usage for usage in side.members if usage.key not in shared] for side in (first, second))
    return ones or first.members, twos or second.members


def elements_of(element: Element, other: Element | None) -> list[Element]:
    elements = [element] if other is None else [element, other]
    if not all(isinstance(each, Element) for each in elements):
        raise InputError(_("Give an element of a graph, such as graph.node(0)."))
    if not all(len(each.rows) for each in elements):
        raise InputError(_("The selection holds no tokens."))
    if other is not None and other.kind != element.kind:
        raise InputError(_("Only two elements of the same type can be compared."))
    if other is not None and other.graph.cloud is not element.graph.cloud:
        raise InputError(_("Only elements of the same layer and corpus can be compared."))
    return elements


def split(element: Element, near_share: float = NEAR_SHARE) -> Split:
    """An element too small to test is read in full, and nothing of it is held out."""
    cloud = element.graph.cloud
    usages = usages_of(cloud)
    held = usages.held_out
    inside = np.zeros(len(cloud), bool)
    inside[element.rows] = True
    outside = ~inside
    if element.kind != "tokens":
        for node in element.graph.nodes_of(element.rows):
            outside[element.graph.nodes[node]] = False
    nearest = _by_distance(element)
    inside[usages.shuffled[inside[usages.shuffled]][MOST_MEMBERS:]] = False
    counted = [usages.of(part[inside[part]]) for part in map(np.asarray, element.parts)]
    near = np.clip(near_share * held.sum(), LEAST_NEAR, MOST_NEAR)

    def side(mask: np.ndarray, scale: float) -> Side:
        count = round(max(near * scale, (inside & mask).sum()))
        free = outside & mask
        return Side(
            element.kind,
            [distinct([usage for usage in part if mask[usage.row]]) for part in counted],
            distinct(usages.of(nearest[free[nearest]][:count])),
            distinct(usages.of(usages.shuffled[free[usages.shuffled]][:_ELSEWHERE])),
            counted,
            len(element.rows),
        )

    read, held_out = side(~held, (1 - HELD_OUT_SHARE) / HELD_OUT_SHARE), side(held, 1)
    if min(len(read.members), len(held_out.members)) < LEAST_MEMBERS:
        read = replace(read, parts=[distinct(part) for part in counted])
        held_out = replace(held_out, parts=[[] for _part in counted])
    return Split(read, held_out)


def _by_distance(element: Element) -> np.ndarray:
    """All rows, in the order of their mean squared distance to the members."""
    space = memory_of(element.graph.cloud).space(element.graph.settings.metric)
    members = element.rows[seeded_sample(len(element.rows), MOST_MEMBERS)]
    products = space.vectors @ space.points(members, space.vectors.dtype).mean(axis=0)
    return np.argsort(-products / space.norms if space.metric == "cosine" else space.norms**2 - 2 * products)
