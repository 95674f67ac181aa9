"""Tables with a list of tokens in each row and parallel lists of tags, as on the Hugging Face hub."""

import ast
import json
import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.assembly import assemble, repeated, running_text
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.roles import Layout
from topolens.analysis.corpus.sentence_rows import row_ids
from topolens.analysis.corpus.table import TEXT, Table, composed, is_list, mask, tidy
from topolens.analysis.corpus.word_rows import focus_column
from topolens.errors import InputError
from topolens.i18n import _

# An item of a list as JSON, Python or numpy prints it. numpy puts no commas between them.
_ITEM = re.compile(r"""(?s)"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^\s,]+""")


def from_list_rows(table: Table, layout: Layout, options: ReadOptions) -> Corpus:
    tokens = table.columns[layout.roles["tokens"]]
    spaced = not is_list(tokens) and not _printed_lists(tokens)
    tokens = pc.ascii_split_whitespace(tokens) if spaced else _as_lists(tokens)
    sizes = _sizes(tokens)
    limits.check_tokens(int(sizes.sum()))
    if not sizes.all():
        message = _("{place} has no tokens. Fill them in or delete the row.")
        raise InputError(message.format(place=table.place(sizes.argmin())))
    rows = np.arange(len(table))
    sentence = np.repeat(rows, sizes)
    typed = composed(tokens.flatten())
    words = pc.coalesce(tidy(typed), typed)  # some tokenisers make a token of a line break or double space
    if (empty := ~mask(pc.not_equal(words, ""))).any():
        raise InputError(_("{place} has an empty token.").format(place=table.place(sentence[empty.argmax()])))

    if mask(pc.match_substring_regex(words[:2000], r"\S \S+ \S")).mean() > 0.5:
        message = _("The lists in “{name}” hold sentences, not words. Give each sentence its own row.")
        raise InputError(message.format(name=layout.roles["tokens"]))

    def per_word(column: str) -> pa.Array:
        cells = table.columns[column]
        if not is_list(cells) and _printed_lists(cells):
            cells = _as_lists(cells)
        elif (
            spaced and not is_list(cells) and (_sizes(pc.ascii_split_whitespace(cells)) == sizes).mean() > 0.5
        ):
            cells = pc.ascii_split_whitespace(cells)
        return _parallel(table, column, cells, sizes) if is_list(cells) else repeated(cells, sentence, column)

    columns = {"word": words}
    if "focus" in layout.roles:
        columns |= focus_column(
            table, rows, sentence, words, per_word(layout.roles["focus"]), options.keep_unclear
        )
    columns |= {name: per_word(column) for name, column in layout.attributes.items()}
    return assemble(table, rows, row_ids(table, layout), *running_text(words, sentence, None), columns)


def as_text(cells: pa.Array) -> pa.Array:
    """A list in a column where one value belongs, as one value."""
    return tidy(pc.binary_join(cells, pa.scalar(", ", TEXT))) if is_list(cells) else cells


def _sizes(lists: pa.Array) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _parallel(table: Table, name: str, lists: pa.Array, sizes: np.ndarray) -> pa.Array:
    counts = _sizes(lists)
    given = counts > 0  # a row may leave its tags out
    wrong = given & (counts != sizes)
    if wrong.sum() > max(1, given.sum() / 2) and np.abs(counts - sizes)[wrong].max() > 2:
        message = _("“{name}” has no value for each token, so each sentence's list was kept as one value.")
        table.notices.append(message.format(name=name))
        return repeated(as_text(lists), np.repeat(np.arange(len(sizes)), sizes), name)
    if wrong.any():
        row = wrong.argmax()
        message = _(
            "{place} has {tokens} tokens but {count} values in “{name}”. Correct it or leave the column out."
        )
        raise InputError(
            message.format(place=table.place(row), tokens=sizes[row], count=counts[row], name=name)
        )
    present = np.repeat(given, sizes)
    return tidy(lists.flatten()).take(pa.array(np.cumsum(present) - 1, mask=~present))


def _printed_lists(cells: pa.Array) -> bool:
    """Whether the cells are lists that were saved as text, as in a CSV file."""
    return bool(pc.all(pc.match_substring_regex(cells, r"(?s)^\[\s*([^\[{\s].*)?\]$")).as_py())


def _as_lists(cells: pa.Array) -> pa.Array:
    if is_list(cells):
        return cells
    lists = (cell and [_item(item) for item in _ITEM.findall(cell[1:-1])] for cell in cells.to_pylist())
    return pa.array(lists, pa.large_list(TEXT), size=len(cells))


def _item(printed: str) -> str | None:
    if printed[0] not in "'\"" or len(printed) < 2 or printed[-1] != printed[0]:
        return None if printed in ("None", "null", "nan") else printed
    if "\\" not in printed:
        return printed[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # an unknown escape stays as it is
            text = json.loads(printed) if printed[0] == '"' else ast.literal_eval(printed)
        return str(text.encode().decode())
    except (ValueError, SyntaxError):
        return printed[1:-1]
