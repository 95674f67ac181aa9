"""Files with a word on each line and blank lines between sentences, as in the CoNLL shared tasks.

Lines are split in Arrow, a block at a time, which is what keeps a million words to a few seconds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.table import TEXT, Table, column_names, mask, tidy
from topolens.errors import InputError
from topolens.i18n import _

_BLOCK_BYTES = 1 << 22
# “#” is also a word, so a comment is told from it by what follows.
COMMENT = r"^#(#|\s*$| ?[A-Za-z_][\w. -]* ?[=:]( |$)| ?new(doc|par)\b)"
DOCUMENT_START = "^-DOCSTART-"
_SIGNS = (  # what most values of an unnamed column look like
    ("chunk", r"^(O|[BI]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|NC|VC|PC))$"),
    ("ner", r"(?i)^(O|([BIESLU]-)?(PER|LOC|ORG|MISC|GEO|GPE|TIM|ART|EVE|NAT)[\w-]*)$"),
    (
        "pos",
        r"^(NN|VB|JJ|RB|PRP|DT|IN$|CC|CD|TO|MD|W[DPR]|POS|RP|EX|NOUN|VERB|AD[JPV]|PR?ON|PROPN|DET|AUX|NUM|PUNCT|\W)",
    ),
)


@dataclass(frozen=True, eq=False)
class Lines:
    columns: list[pa.Array]
    numbers: np.ndarray  # (rows,)
    breaks: np.ndarray  # (rows,) whether a blank line comes before the row
    ids: pa.Array  # the values of `# sent_id` comments
    id_numbers: np.ndarray  # and their lines


def first_row(text: bytes, comment: str) -> str:
    """The first line that is neither blank nor a comment."""
    for match in re.finditer(rb"[^\n]+", text):
        line = match[0].decode().strip()
        if line and not re.match(comment, line) and not re.match(DOCUMENT_START, line):
            return line
    raise InputError(_("The file holds comments but no words."))


def split_lines(text: bytes, width: int, tabs: bool, comment: str) -> Lines:
    limits.check_columns(width)
    parts: list[list[pa.Array]] = [[] for _column in range(width)]
    numbers, blanks, ids, id_numbers, count = [], [], [], [], 0
    for first, lines in _blocks(text):
        skipped = mask(pc.match_substring_regex(lines, comment))
        blank = mask(pc.match_substring_regex(lines, rf"^[\s\x{{a0}}]*$|{DOCUMENT_START}"))
        found = pc.extract_regex(lines.filter(skipped), r"^#\s*sent_id\s*=?\s*(?P<id>\S.*)")
        ids.append(tidy(found.drop_null().field("id")))
        id_numbers.append(first + np.flatnonzero(skipped)[mask(found.is_valid())])
        blanks.append(first + np.flatnonzero(blank))
        kept = ~(skipped | blank)
        numbers.append(first + np.flatnonzero(kept))
        limits.check_tokens(count := count + len(numbers[-1]))
        rows = pc.ascii_trim(lines.filter(kept), " ")
        cells = (
            pc.split_pattern(rows, "\t")
            if tabs
            else pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows))
        )
        _check_width(cells, width, numbers[-1])
        for index, part in enumerate(parts):
            part.append(tidy(pc.list_element(cells, index)))
    columns = [pa.concat_arrays(parts.pop(0)) for _column in range(width)]
    rows_at = np.concatenate(numbers)
    breaks = np.diff(np.searchsorted(np.concatenate(blanks), rows_at), prepend=-1) > 0
    return Lines(columns, rows_at, breaks, pa.concat_arrays(ids), np.concatenate(id_numbers))


def _blocks(text: bytes) -> Iterator[tuple[int, pa.Array]]:
    start, line = 0, 1
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES)
        end = len(text) if end < 0 else end
        lines = pc.split_pattern(pa.array([text[start:end]], TEXT), "\n").flatten()
        yield line, lines
        start, line = end + 1, line + len(lines)


def _check_width(cells: pa.Array, width: int, numbers: np.ndarray) -> None:
    counts = pc.list_value_length(cells).to_numpy()
    for row in np.flatnonzero(counts != width):
        if counts[row] < width or any(cells[row].as_py()[width:]):  # tabs at the end of a line do no harm
            message = _("Line {line} has {count} columns, not {width}.")
            raise InputError(message.format(line=numbers[row], count=counts[row], width=width))


def sentence_ids(lines: Lines, numbers: np.ndarray, starts: np.ndarray) -> pa.Array:
    """For each row, the id in the comment above its sentence, or else the sentence's number."""
    above = np.searchsorted(lines.id_numbers, numbers[starts]) - 1
    own = np.diff(above, prepend=-1) > 0
    counted = pa.array(np.arange(1, len(above) + 1)).cast(TEXT)
    return pc.coalesce(lines.ids.take(pa.array(above, mask=~own)), counted).take(np.cumsum(starts) - 1)


def read_columns(text: bytes) -> Table:
    """Column-style CoNLL, such as the 2003 named entities or the Groningen Meaning Bank."""
    first = first_row(text, COMMENT)
    tabs = "\t" in first
    cells = first.split("\t" if tabs else None)
    lines = split_lines(text, len(cells), tabs, COMMENT)
    has_header = len(cells) > 1 and bool(
        re.match(r"(?i)(word|token|form)\s+(pos|tag|label|ner|lemma)", first)
    )
    body = slice(int(has_header), None)
    columns, numbers, starts = (
        [column[body] for column in lines.columns],
        lines.numbers[body],
        lines.breaks[body],
    )
    if not len(numbers):
        raise InputError(_("The table has a header but no rows below it."))
    starts[0] = True
    names = column_names(cells if has_header else _guess_names(columns))
    named = {"sentence_id": sentence_ids(lines, numbers, starts)} | dict(zip(names, columns, strict=True))
    return Table(named, numbers, starts, presplit=True)


def _guess_names(columns: Sequence[pa.Array]) -> list[str]:
    """These files name no columns, and their order varies, so the values tell."""
    samples = [column[:2000].fill_null("") for column in columns]

    def mostly(condition: pa.Array, share: float) -> bool:
        return bool(mask(condition).mean() >= share)

    counted = len(samples) > 1 and mostly(pc.utf8_is_digit(samples[0]), 1)
    names = ["position", "word"] if counted else ["word"]
    words = pc.utf8_lower(samples[len(names) - 1])
    for sample in samples[len(names) :]:
        outside = mostly(pc.equal(sample, "O"), 1)
        fitting = [name for name, sign in _SIGNS if mostly(pc.match_substring_regex(sample, sign), 0.9)]
        if mostly(pc.equal(pc.utf8_lower(sample), words), 0.5):
            fitting = ["lemma"]
        elif mostly(pc.is_in(sample, pa.array(["_", "-", "[]", ""], TEXT)), 0.9):
            fitting = []
        elif outside or ("ner" in fitting and "chunk" in fitting):
            fitting = ["ner"]
        names.append(
            next((name for name in fitting if name not in names), "tag" if len(samples) == 2 else "")
        )
    return names
