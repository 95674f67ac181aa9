"""Rows of cells, from a CSV file or a sheet, to a table: find the header and set aside what is above it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.roles import TEXT_ROLES, role_by_name
from topolens.analysis.corpus.table import LINE, TEXT, Table, column_names, tidy
from topolens.errors import InputError
from topolens.i18n import _, ngettext

Row = tuple[int, list[str]]  # line number, cells

HEAD_ROWS = 40  # how far down a header is looked for
_BATCH_CELLS = 200_000


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def named_header(head: Sequence[Row], options: ReadOptions) -> int | None:
    """The row that names a column of words or sentences, unless it is merely a data row with “word” in it."""
    chosen = {attribute_name(name) for name, role in (options.columns or {}).items() if role in TEXT_ROLES}
    found, found_width, widest = None, 0, 0
    for index, (_line, cells) in enumerate(head):
        width, roles = filled(cells), [role_by_name(cell) for cell in cells]
        if any(role in TEXT_ROLES for role in roles) or chosen & set(map(attribute_name, cells)):
            above = head[index - 1][1]
            set_apart = index > 0 and not filled(above)
            if found is None:
                is_header = width > widest or set_apart
            else:  # the earlier row may have been a title such as “Sentences”, or a row of group names
                is_title = found_width == 1 and (set_apart or sum(map(bool, roles)) > 1)
                is_header = width > found_width and (is_title or (found == index - 1 and len(above) >= width))
            if is_header:
                found, found_width = index, width
        widest = max(widest, width)
    return found


def _likely_header(head: Sequence[Row]) -> int:
    """With no known name to go by: the first row that is as full as most rows are."""
    widths = [filled(cells) for _line, cells in head]
    usual = Counter(width for width in widths if width).most_common(1)
    if not usual:
        raise InputError(_("The table is empty."))
    return next(index for index, width in enumerate(widths) if width >= usual[0][0])


def table_of_rows(rows: Iterable[Row], options: ReadOptions, unit: str = LINE) -> Table:
    rows = iter(rows)
    head = list(islice(rows, HEAD_ROWS))
    notices: list[str] = []
    if options.header:
        at = named_header(head, options)
        at = _likely_header(head) if at is None else at
        header, body = head[at][1], head[at + 1 :]
        if titles := [cells for _line, cells in head[:at] if filled(cells)]:
            message = ngettext(
                "{count} row above the header was left out: “{first}”.",
                "{count} rows above the header were left out, starting with “{first}”.",
                len(titles),
            )
            notices.append(message.format(count=len(titles), first=" ".join(titles[0]).strip()[:80]))
    else:
        header, body = [""] * max((len(cells) for _line, cells in head), default=0), head
    names = column_names(header)
    parts, lines, breaks = _collect(chain(body, rows), header, unit, notices)
    columns = {}
    for name, title, part in zip(names, header, parts, strict=True):
        cells = pa.concat_arrays(part)
        part.clear()
        if title.strip() or cells.null_count < len(cells):
            columns[name] = cells
    return Table(columns, lines, breaks, unit, notices)


def _collect(
    rows: Iterable[Row], header: list[str], unit: str, notices: list[str]
) -> tuple[list[list[pa.Array]], np.ndarray, np.ndarray]:
    width = len(header)
    parts: list[list[pa.Array]] = [[] for _title in header]
    batch: list[str] = []
    lines: list[int] = []
    breaks: list[int] = []
    short: list[int] = []
    repeats: list[int] = []

    def flush() -> None:
        for number, part in enumerate(parts):
            part.append(tidy(pa.array(batch[number::width], TEXT)))
        batch.clear()
        limits.check_tokens(len(lines))
        limits.check_unpacked_size(len(lines) * width)

    for line, cells in rows:
        if not "".join(cells).strip():
            breaks.append(len(lines))
            continue
        if width > 1 and cells == header:
            breaks.append(len(lines))
            repeats.append(line)
            continue
        if len(cells) != width:
            if filled(cells[width:]):
                message = _(
                    "{place} has {count} cells, but the header has {width}. Name every column, and put "
                    "quotes around a cell that holds the separator."
                )
                raise InputError(
                    message.format(place=_(unit).format(number=line), count=len(cells), width=width)
                )
            if unit == LINE and filled(header[len(cells) :]):
                short.append(line)
            cells = (cells + [""] * width)[:width]
        batch += cells
        lines.append(line)
        if len(batch) >= _BATCH_CELLS:
            flush()
    flush()
    if not lines:
        raise InputError(_("The table has a header but no rows below it."))
    if short:
        message = _(
            "Rows with fewer cells than the header: {count}, from line {line}. Their last cells are empty."
        )
        notices.append(message.format(count=len(short), line=short[0]))
    if repeats:
        notices.append(_("Repeats of the header were left out: {count}.").format(count=len(repeats)))
    after_break = np.zeros(len(lines) + 1, bool)
    after_break[breaks] = True
    return parts, np.array(lines), after_break[:-1]
