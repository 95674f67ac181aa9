"""What interventions on the real model found. Free of torch, and ready for JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Control = Literal["matched", "paths"]


@dataclass(frozen=True)
class NextToken:
    text: str
    before: float
    after: float


@dataclass(frozen=True)
class Intervention:
    """A change is in the top token's probability or, when patching, in the logit difference."""

    nodes: list[str]  # the features that were set
    token: str  # the top token before the change
    change: float
    controls: dict[Control, list[float]]  # the change in each random draw
    next_tokens: list[NextToken]
    matched_size: float  # the matched controls' summed activation sizes over those of the features
    shared: float  # the share of matched controls that had to be taken from among the features themselves
    factor: float | None = None  # what activations were multiplied by, unless patched
    rival: str | None = None  # the contrasting prompt's top token
    full_change: float | None = None  # in the logit difference, from the prompt to the contrasting one

    def chance(self, control: Control = "matched") -> float:
        return float(np.abs(self.controls[control]).mean())

    def ratio(self, control: Control = "matched") -> float | None:
        """How many times as large the change is as that of an average draw."""
        return abs(self.change) / chance if (chance := self.chance(control)) else None

    def p_value(self, control: Control = "matched") -> float:
        draws = np.abs(self.controls[control])
        return float((1 + (draws >= abs(self.change) * (1 - 1e-4)).sum()) / (1 + len(draws)))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Intervention":
        tokens: Any = [NextToken(**token) for token in data["next_tokens"]]
        return cls(**data | {"next_tokens": tokens})


@dataclass(frozen=True)
class Faithfulness:
    """How much of the model's behaviour a share of the features keeps, unclipped (Mueller et al. 2025)."""

    shares: list[float]
    counts: list[int]
    kept: list[float]  # 0 is the model with every feature ablated, 1 the whole model
    random: list[float] = field(default_factory=list)  # the same with features in random order
    rival: str | None = None

    @property
    def cpr(self) -> float:
        """The circuit performance ratio: the area under the curve."""
        return float(np.trapezoid(self.kept, self.shares))

    @property
    def random_cpr(self) -> float:
        return float(np.trapezoid(self.random, self.shares))
