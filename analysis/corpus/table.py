"""What every format is read into before its columns are given a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.corpus import attribute_name
from topolens.i18n import N_, _

TEXT = pa.large_string()
NO_TEXT = pa.scalar(None, TEXT)
LINE, ROW = N_("Line {number}"), N_("Row {number}")
_PADDING = " \t\n\r\0\xa0\u202f\u3000"


@dataclass(frozen=True, eq=False)
class Surface:
    """How the words of a CoNLL-U file are written in running text."""

    forms: pa.Array  # (pieces,) a word, or the form of a multiword range
    spaced: np.ndarray  # (pieces,) whether a space follows
    of_word: np.ndarray  # (words,) the piece that holds each word


@dataclass(eq=False)
class Table:
    columns: dict[str, pa.Array]  # text or lists of text; empty cells are null
    lines: np.ndarray  # (rows,) where each row starts in the file, from 1
    breaks: np.ndarray  # (rows,) whether the file starts a sentence here, as a blank row does
    unit: str = LINE
    notices: list[str] = field(default_factory=list)
    surface: Surface | None = None
    prose: bool = False  # plain text, where a sentence needs no focus
    presplit: bool = False  # the format itself marks sentences, so `breaks` overrules the ids

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int | np.integer) -> str:
        return _(self.unit).format(number=int(self.lines[row]))


def column_names(headers: Sequence[str]) -> list[str]:
    """A distinct lower-case name for each header."""
    limits.check_columns(len(headers))
    names: list[str] = []
    for number, header in enumerate(headers, 1):
        names.append(free_name(attribute_name(header) or f"column {number}", names))
    return names


def free_name(name: str, taken: Iterable[str]) -> str:
    taken, free, copy = set(taken), name, 1
    while free in taken:
        copy += 1
        free = f"{name} ({copy})"
    return free


def composed(cells: pa.Array) -> pa.Array:
    """Accents joined to their letters, so that text from macOS equals text from elsewhere."""
    cells = cells.cast(TEXT)
    return (
        cells if pc.all(pc.string_is_ascii(cells), min_count=0).as_py() else pc.utf8_normalize(cells, "NFC")
    )


def tidy(cells: pa.Array) -> pa.Array:
    """Cells without the spaces around them, and null where nothing is left."""
    cells = pc.utf8_trim(composed(cells), _PADDING)
    return pc.if_else(pc.equal(cells, ""), NO_TEXT, cells)


def is_list(cells: pa.Array) -> bool:
    return bool(pa.types.is_large_list(cells.type) or pa.types.is_list(cells.type))


def mask(condition: pa.Array) -> np.ndarray:
    """An Arrow condition as a numpy mask, false where it is null."""
    return condition.fill_null(False).to_numpy(zero_copy_only=False)


def changes(cells: pa.Array) -> np.ndarray:
    """Which cells differ from the cell above. The first one does."""
    filled = cells.fill_null("")
    return np.concatenate([[True], mask(pc.not_equal(filled[1:], filled[:-1]))])


def row_numbers(count: int) -> pa.Array:
    return pa.array(np.arange(1, count + 1)).cast(TEXT)
