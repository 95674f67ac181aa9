"""CSV and TSV, whatever the separator, with quoted cells or with quote marks as ordinary text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.rows import HEAD_ROWS, Row, filled, named_header, table_of_rows
from topolens.analysis.corpus.table import Table
from topolens.errors import InputError
from topolens.i18n import _

SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(rb'"?sep=([\t,;|])"?[\t,;]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(rb'(?<![^\t\n])"(?![\t\n])[^"]*+(?:""[^"]*+)*+"(?![^\t\n])')
_HEAD_BYTES = 1 << 18


def read_delimited(text: bytes, options: ReadOptions) -> Table:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1].decode(), text[hint.end() - 1 :]
    else:
        separator = named_separator(text, options) or _likely_separator(text)
    notices: list[str] = []
    table = table_of_rows(parse_rows(text, separator, notices), options)
    table.notices += notices
    return table


def named_separator(text: bytes, options: ReadOptions) -> str | None:
    """The separator under which the file has a header with a known name; tab for a single column."""
    widths = {}
    for separator in SEPARATORS:
        head = head_rows(text, separator)
        if (at := named_header(head, options)) is not None:
            widths[separator] = len(head[at][1])
    return max(widths, key=widths.__getitem__, default=None)


def _likely_separator(text: bytes) -> str:
    def agreement(separator: str) -> int:
        widths = Counter(len(cells) for _line, cells in head_rows(text, separator) if filled(cells))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if most > widths[1] else 0

    return max(SEPARATORS, key=agreement)


def head_rows(text: bytes, separator: str) -> list[Row]:
    """The first lines, each split on its own, so that a stray quote mark cannot hide the next."""
    lines = islice(io.StringIO(text[:_HEAD_BYTES].decode(errors="ignore")), HEAD_ROWS)
    return [
        (
            number,
            next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)),
        )
        for number, line in enumerate(lines, 1)
    ]


def parse_rows(text: bytes, separator: str, notices: list[str]) -> Iterator[Row]:
    quoted = separator != "\t" or _quotes_are_markup(text)
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n"),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line, spanning = 1, []
    try:
        for cells in reader:
            yield line, cells
            if reader.line_num > line:
                spanning.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            message = _(
                "Line {line}: a cell is longer than {limit:,} characters, or its quote is never closed."
            )
        else:
            message = _(
                'Line {line}: the quote marks do not pair up. In a quoted cell, write each twice ("").'
            )
        raise InputError(message.format(line=line, limit=csv.field_size_limit())) from error
    if spanning:
        message = _("Rows with a line break inside quotes: {count}, from line {line}.")
        notices.append(message.format(count=len(spanning), line=spanning[0]))


def _quotes_are_markup(text: bytes) -> bool:
    """A program that quotes cells quotes every cell with a quote mark in it, so one stray mark settles it."""
    accounted = 0
    for match in _QUOTED_CELL.finditer(text):
        if b"\n" in match[0] and b"\t" in match[0]:
            return False  # a quotation that runs over several rows
        accounted += match[0].count(b'"')
    return accounted == text.count(b'"')
