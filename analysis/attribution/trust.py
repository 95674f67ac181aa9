"""The outcome of the deletion test: which method's ranking of the prompt holds up."""

from dataclasses import dataclass

import numpy as np

from topolens.analysis.attribution.result import Method

SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class DeletionTest:
    """Drops are in the mean probability of the outputs, after deleting `counts` tokens of the prompt."""

    counts: list[int]
    intact: float
    drops: dict[Method, np.ndarray]  # (counts,), deleting the method's highest scores first
    random_drops: np.ndarray  # (random orders, counts)

    def mean_drop(self, method: Method) -> float:
        return float(self.drops[method].mean())

    @property
    def random_drop(self) -> float:
        return float(self.random_drops.mean())

    def beaten(self, method: Method) -> int:
        """How many random orders did less harm than the method's."""
        return int((self.random_drops.mean(axis=1) < self.mean_drop(method) - 1e-7).sum())

    def p_value(self, method: Method) -> float:
        return 1 - self.beaten(method) / (len(self.random_drops) + 1)

    @property
    def best(self) -> Method:
        return max(self.drops, key=self.mean_drop)

    @property
    def trusted(self) -> Method | None:
        """The best method, unless random orders do as well too often."""
        return self.best if self.p_value(self.best) <= SIGNIFICANCE + 1e-9 else None
