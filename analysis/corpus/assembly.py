"""The last steps that all shapes share: running text for split words, distinct ids, and the corpus."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.table import TEXT, Surface, Table
from topolens.errors import InputError
from topolens.i18n import _

_LISTED_PROBLEMS = 5


def running_text(
    words: pa.Array, sentence: np.ndarray, surface: Surface | None
) -> tuple[list[str], np.ndarray]:
    """The text of each sentence, and the span of each word in it. `sentence` counts up from 0."""
    surface = surface or Surface(words, np.ones(len(words), bool), np.arange(len(words)))
    firsts = surface.of_word[np.flatnonzero(np.diff(sentence, prepend=-1))]
    offsets = np.append(firsts, len(surface.forms))
    spaced = surface.spaced.copy()
    spaced[offsets[1:] - 1] = False
    nothing = pa.scalar("", TEXT)
    pieces = pc.binary_join_element_wise(
        surface.forms, pc.if_else(spaced, pa.scalar(" ", TEXT), nothing), nothing
    )
    texts = pc.binary_join(pa.LargeListArray.from_arrays(offsets, pieces), nothing).to_pylist()
    lengths = pc.utf8_length(surface.forms).to_numpy()
    begins = np.cumsum(lengths + spaced) - lengths - spaced
    start = begins[surface.of_word] - begins[firsts][sentence]
    return texts, np.column_stack([sentence, start, start + lengths[surface.of_word]])


def repeated(cells: pa.Array, rows: np.ndarray | pa.Array, name: str) -> pa.Array:
    """A sentence's value for each of its words, if all the copies fit in memory."""
    if (pc.sum(pc.binary_length(cells).take(rows)).as_py() or 0) > limits.MAX_UNPACKED_BYTES:
        message = _("Repeated for every word, the column “{name}” would pass {limit:,} MB. Leave it out.")
        raise InputError(message.format(name=name, limit=limits.MAX_UNPACKED_BYTES // 10**6))
    return cells.take(rows)


def report_unclear(table: Table, problems: dict[int, str], keep: bool) -> None:
    """Refuse rows whose focus is absent or ambiguous or, if the user wants them kept, say which they are."""
    if not problems:
        return
    listed = [f"{table.place(row)}: {cause}." for row, cause in list(problems.items())[:_LISTED_PROBLEMS]]
    if keep:
        message = _("Rows kept without a focus or labels: {count}. {rows}")
        table.notices.append(message.format(count=len(problems), rows=" ".join(listed)))
        return
    message = _(
        "Rows with an unclear focus: {count}. {rows} Correct them, or keep unclear rows without a focus."
    )
    raise UnclearRowsError(message.format(count=len(problems), rows=" ".join(listed)))


class UnclearRowsError(InputError):
    """The option `keep_unclear` would let this file through."""


def assemble(
    table: Table,
    rows: np.ndarray,
    ids: pa.Array,
    texts: list[str],
    spans: np.ndarray,
    columns: dict[str, pa.Array],
) -> Corpus:
    """`rows`, `ids` and `texts` have an entry for each sentence; `spans` and `columns` for each word."""
    sentence = spans[:, 0]
    sizes = np.bincount(sentence, minlength=len(texts))
    characters = np.fromiter(map(len, texts), np.int64, len(texts))
    limits.check_sentence(table.place(rows[sizes.argmax()]), words=int(sizes.max()))
    limits.check_sentence(table.place(rows[characters.argmax()]), characters=int(characters.max()))
    core = {
        "sentence_id": repeated(_distinct(ids, rows, table), sentence, "sentence_id"),
        "position": np.arange(len(sentence)) - (np.cumsum(sizes) - sizes)[sentence],
    }
    return Corpus(pa.table(core | columns).to_pandas(), texts, spans, tuple(table.notices))


def _distinct(ids: pa.Array, rows: np.ndarray, table: Table) -> pa.Array:
    """Sentences that share an id stay apart, also for code that groups tokens by `sentence_id`."""
    if len(ids.unique()) == len(ids):
        return ids
    labels = ids.to_pylist()
    taken, seen, renamed = set(labels), Counter[str](), []
    for number, label in enumerate(labels):
        seen[label] += 1
        if seen[label] > 1:
            while f"{label} ({seen[label]})" in taken:
                seen[label] += 1
            labels[number] = f"{label} ({seen[label]})"
            renamed.append(number)
    message = _("Sentences whose id was used before: {count}. They stay separate. {place} starts “{id}”.")
    first = renamed[0]
    table.notices.append(
        message.format(count=len(renamed), place=table.place(rows[first]), id=labels[first][:80])
    )
    return pa.array(labels, TEXT)
