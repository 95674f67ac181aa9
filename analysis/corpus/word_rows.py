"""Tables with a word in each row."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus.assembly import assemble, report_unclear, running_text
from topolens.analysis.corpus.corpus import FOCUS, Corpus
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.roles import Layout
from topolens.analysis.corpus.table import NO_TEXT, TEXT, Table, changes, mask, row_numbers
from topolens.errors import InputError
from topolens.i18n import _

_DOCUMENT = re.compile(r"doc(ument)?[ _-]?(id|no|name)?")
_YES = pa.array(["1", "1.0", "true", "yes", "y", "x", "*", "focus"], TEXT)
_NO = pa.array(["0", "0.0", "false", "no", "n", "-", "_", "o"], TEXT)


def from_word_rows(table: Table, layout: Layout, options: ReadOptions) -> Corpus:
    words = table.columns[layout.roles["word"]]
    if words.null_count:
        message = _("{place} has no word. Fill it in or delete the row.")
        raise InputError(message.format(place=table.place(mask(words.is_null()).argmax())))
    if (broken := mask(pc.match_substring(words, "\n"))).any():
        message = _('{place}: the word runs over several lines. If it is a quote mark, write it as """".')
        raise InputError(message.format(place=table.place(broken.argmax())))
    starts, ids = _sentences(table, layout)
    sentence, rows = np.cumsum(starts) - 1, np.flatnonzero(starts)
    surface = table.surface if layout.roles["word"] == "word" else None
    texts, spans = running_text(words, sentence, surface)
    columns = {"word": words}
    if "focus" in layout.roles:
        marks = table.columns[layout.roles["focus"]]
        columns |= focus_column(table, rows, sentence, words, marks, options.keep_unclear)
    columns |= {name: table.columns[column] for name, column in layout.attributes.items()}
    return assemble(table, rows, ids, texts, spans, columns)


def focus_column(
    table: Table, rows: np.ndarray, sentence: np.ndarray, words: pa.Array, marks: pa.Array, keep: bool
) -> dict[str, pa.Array]:
    """A mark is a yes or no, or the focus word, either in its own row or repeated over the sentence."""
    marks = pc.utf8_lower(marks)
    flags_only = pc.all(pc.is_in(marks.drop_null(), pa.concat_arrays([_YES, _NO]))).as_py()
    if flags_only:
        chosen = mask(pc.is_in(marks, _YES))
    else:
        chosen = mask(pc.equal(marks, pc.utf8_lower(words)))
        matches = np.bincount(sentence, chosen)
        stray = mask(marks.is_valid()) & ~chosen & ~mask(pc.is_in(marks, pa.array(["-", "_"], TEXT)))
        unclear = (np.bincount(sentence, stray) > 0) & (matches != 1)
        absent, ambiguous = _("the focus is not a word of the sentence"), _("the focus occurs more than once")
        report_unclear(
            table, {rows[at]: ambiguous if matches[at] else absent for at in np.flatnonzero(unclear)}, keep
        )
        chosen = chosen & ~unclear[sentence]
    return {FOCUS: pc.if_else(chosen, words, NO_TEXT)} if chosen.any() else {}


def _sentences(table: Table, layout: Layout) -> tuple[np.ndarray, pa.Array]:
    """Which rows start a sentence, and the id of each sentence."""
    ids = None
    if "sentence_id" in layout.roles:
        ids = _filled_ids(table, table.columns[layout.roles["sentence_id"]])
        # A blank row inside a sentence means nothing, but the format's own structure does.
        starts = changes(ids) | (table.breaks if table.presplit else False)
    else:
        starts = table.breaks.copy()
        starts[0] = True
    documents = [cells for name, cells in table.columns.items() if _DOCUMENT.fullmatch(name)]
    for cells in documents:
        starts |= changes(pc.fill_null_forward(cells))
    if "position" in layout.roles:
        starts |= _restarts(table, table.columns[layout.roles["position"]], starts)
    count = int(starts.sum())
    if ids is None:
        if count == 1 and "position" not in layout.roles and len(table) > 1:
            message = _(
                "Nothing says where the sentences end. Add a sentence_id column or a blank row after each "
                "sentence, or say which column holds the sentence ids."
            )
            raise InputError(message)
        return starts, row_numbers(count)
    if count > len(table) / 2 and len(ids.unique()) < count * 2 / 3 and not (table.presplit or documents):
        raise InputError(
            _("The words of a sentence are scattered over the table. Sort it back into text order.")
        )
    return starts, ids.filter(starts)


def _filled_ids(table: Table, ids: pa.Array) -> pa.Array:
    """Some tables give the id on a sentence's first row only. In others a missing id is a mistake."""
    if not ids.null_count:
        return ids
    if ids[0].is_valid and changes(ids.drop_null()).all():
        return pc.fill_null_forward(ids)
    raise InputError(_("{place} has no sentence id.").format(place=table.place(mask(ids.is_null()).argmax())))


def _restarts(table: Table, positions: pa.Array, starts: np.ndarray) -> np.ndarray:
    if (wrong := ~mask(pc.match_substring_regex(positions, r"^\d{1,15}$"))).any():
        raise InputError(
            _("{place}: the position is not a whole number.").format(place=table.place(wrong.argmax()))
        )
    numbers = positions.cast(pa.int64()).to_numpy()
    back = np.diff(numbers, prepend=-1) <= 0
    if (disorder := back & ~starts & (numbers > numbers[0])).any() or numbers[0] > numbers.min():
        row = disorder.argmax() if disorder.any() else numbers.argmin()
        message = _("{place}: the word is out of order. Sort the table by sentence and position.")
        raise InputError(message.format(place=table.place(row)))
    return back
