"""The data behind a view, as named series. Narratives are written from it and checked against it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from topolens.i18n import numeral

Order = Literal["none", "text", "layers"]


@dataclass(frozen=True)
class Series:
    id: str
    title: str
    keys: list[str]  # the same in every language; a layer's is its number
    names: list[str]  # may repeat, as words do
    values: list[float]
    percent: bool = False
    order: Order = "none"  # what the items are in the order of

    def shown(self, at: int) -> str:
        value = self.values[at]
        if self.percent:
            return (
                numeral(value, ".1%") if 0 < abs(value) < 0.1 or 0.99 < value < 1 else numeral(value, ".0%")
            )
        return figure(value)

    def ranked(self, lowest_first: bool = False) -> list[int]:
        return sorted(range(len(self.values)), key=self.values.__getitem__, reverse=not lowest_first)

    def named(self, name: str) -> list[int]:
        """The items that a text could mean by this name."""
        exact = [at for at, each in enumerate(self.names) if each == name.strip()]
        return exact or [
            at for at, each in enumerate(self.names) if each.casefold() == name.strip().casefold()
        ]

    def third(self, at: int) -> Literal["early", "middle", "late"]:
        return ("early", "middle", "late")[int(3 * (at + 0.5) / len(self.values))]


@dataclass(frozen=True, eq=False)
class Facts:
    view: str
    about: str  # what the view shows, for a reader who cannot see it
    series: list[Series]
    context: dict[str, str] = field(default_factory=dict)  # texts, such as the prompt
    heatmap: tuple[list[str], list[str], np.ndarray] | None = None  # rows, columns, cells
    points: np.ndarray | None = None  # (items of the first series and then the prompt, 3)
    links: set[tuple[str, str]] = field(default_factory=set)  # which key of the first series feeds which

    def find(self, id: str | None) -> Series | None:
        return next((series for series in self.series if series.id == id), None)


def figure(value: float) -> str:
    """Three significant digits, never with an exponent."""
    if abs(value) >= 100:
        return numeral(value, ".0f")
    return numeral(np.format_float_positional(value + 0, 3, fractional=False, unique=False, trim="-"))
