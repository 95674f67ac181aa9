"""What putting a claim to the test gives, and what the tests may ask for."""

from dataclasses import dataclass, field
from typing import Protocol

from topolens.analysis.mapper.graph import Element, Graph
from topolens.i18n import _


@dataclass(frozen=True)
class Part:
    criterion: str
    measured: str
    holds: bool


@dataclass(frozen=True)
class Figure:
    """A graph as it goes on the board. Its element is explained, or compared with `other`, and verified."""

    graph: Graph
    element: Element | None = None
    other: Element | None = None
    search: str = ""
    colour: str = "role"


@dataclass(frozen=True)
class Outcome:
    claim: str
    parts: list[Part]
    figures: list[Figure] = field(default_factory=list)

    @property
    def replicated(self) -> bool:
        return all(part.holds for part in self.parts)

    @property
    def verdict(self) -> str:
        if self.replicated:
            return _("Replicated")
        held = sum(part.holds for part in self.parts)
        return _("Not replicated ({held} of {count} criteria met)").format(held=held, count=len(self.parts))


class Graphs(Protocol):
    def tuned(self, layer: int) -> Graph:
        """Of STREUSLE's role tokens, in the fine-tuned model."""

    def ball(self, layer: int) -> Graph:
        """The same tokens in a ball mapper, with the classical graph's eps."""

    def pretrained(self, layer: int) -> Graph:
        """Of every word of the treebank, in the model before fine-tuning."""

    def verdict(self, element: Element) -> str:
        """Of the verifier, on the element's explanation."""

    def trajectory(self, graph: Graph, source: int, target: int) -> list[tuple[int, ...]]:
        """The nodes of each sentence in between two rows."""
