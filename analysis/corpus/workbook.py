"""Excel workbooks. Cells are streamed, so a stray cell far down the sheet costs no memory."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.rows import HEAD_ROWS, Row, filled, named_header, table_of_rows
from topolens.analysis.corpus.table import ROW, Table
from topolens.errors import InputError
from topolens.i18n import _

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it cannot keep
            book = _open(data)
            sheet = _choose_sheet(book, options)
            table = table_of_rows(_rows(sheet), options, ROW)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer, each in its own way
        message = _(
            "The file is not a readable xlsx workbook ({cause}). If it is a zip archive, unpack it first."
        )
        raise InputError(message.format(cause=error)) from error
    if len(book.worksheets) > 1:
        table.notices.append(_("Only the sheet “{name}” was read.").format(name=sheet.title))
    return table


def sheet_names(data: bytes) -> list[str]:
    """The sheets to choose from; none if the workbook does not open, which reading it then reports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [sheet.title for sheet in _open(data).worksheets]
    except Exception:
        return []


def _open(data: bytes) -> Any:
    import openpyxl  # slow to import, and most files are not workbooks

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)


def _choose_sheet(book: Any, options: ReadOptions) -> Any:
    if options.sheet is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == options.sheet.casefold()]
    else:
        heads = {sheet: list(islice(_rows(sheet), HEAD_ROWS)) for sheet in book.worksheets}
        used = [sheet for sheet, head in heads.items() if any(filled(cells) for _line, cells in head)]
        sheets = [sheet for sheet in used if named_header(heads[sheet], options) is not None] or used
        if not sheets:
            raise InputError(_("The workbook is empty."))
    if len(sheets) != 1:
        names = ", ".join(f"“{sheet.title}”" for sheet in sheets or book.worksheets)
        raise InputError(_("Choose the sheet to read: {names}.").format(names=names))
    return sheets[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a file states is often wrong
    for number, row in enumerate(sheet.iter_rows(), 1):
        limits.check_lines(number)
        cells = [_as_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        limits.check_columns(len(cells))
        yield number, cells


def _as_shown(cell: Any) -> str:
    """A spreadsheet turns some typed words into values. This gives back what the cell shows."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        style = cell.number_format
        percent = "%" if style.endswith("%") else ""
        if digits := _FIXED_DIGITS.fullmatch(style.removesuffix("%")):
            decimals = len(digits[2] or "")
            return f"{value * (100 if percent else 1):0{len(digits[0])}.{decimals}f}{percent}"
        return f"{value:.15g}"
    return str(value)
