"""CSV exports that a spreadsheet opens without running any cell as a formula."""

import csv

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that starts like a formula gets a leading apostrophe."""
    inert = frame.rename(columns=_inert)
    for number, kind in enumerate(inert.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            inert.isetitem(number, inert.iloc[:, number].astype(object).map(_inert))
    # Quoting all text keeps a spreadsheet that splits at semicolons from finding a new cell inside it.
    text = inert.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)):
        return f"'{cell}"
    return cell
