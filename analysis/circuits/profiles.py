"""What a survey of text found out about each feature. Free of torch, and ready for JSON.

Even windows are for writing labels and odd ones for testing them, so no label has seen its test.
"""

from dataclasses import dataclass
from typing import Literal

Spot = tuple[int, int]  # a window and a position in it
Where = Literal["on", "after", "before", "near"]
CONTEXT = 8  # tokens shown before a spot


@dataclass(frozen=True)
class Rule:
    """The feature fires on, just after, just before or soon after one of these words."""

    where: Where
    words: list[str]


@dataclass(frozen=True)
class Profile:
    top: list[Spot]  # where it is strongest, each in another window
    top_values: list[float]
    activating: list[Spot]  # held out
    quiet: list[Spot]  # held out, and as many
    histogram: list[int]  # of the activations that are not 0, in equal bins over `span`
    span: tuple[float, float]
    nonzero: float  # share of tokens
    strong: float  # share of tokens above a tenth of the peak
    promotes: list[str]
    suppresses: list[str]
    rule: Rule | None


@dataclass(frozen=True)
class Survey:
    windows: list[list[str]]  # the text of each token; position 0 is BOS and is empty
    profiles: dict[str, Profile]  # by `Node.unit`, most influential first

    @property
    def tokens(self) -> int:
        return sum(len(window) - 1 for window in self.windows)

    def context(self, spot: Spot) -> tuple[str, str, str]:
        words, at = self.windows[spot[0]], spot[1]
        return "".join(words[max(0, at - CONTEXT) : at]), words[at], "".join(words[at + 1 : at + 4])
