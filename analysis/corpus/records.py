"""Formats whose cells have types and may be lists: JSONL, a JSON array, and Parquet."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.corpus.table import LINE, NO_TEXT, ROW, TEXT, Table, column_names, is_list, tidy
from topolens.errors import InputError
from topolens.i18n import _

LISTS = pa.large_list(TEXT)
_BATCH_ROWS = 5000
# Numbers stay text, exactly as typed.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


def read_json(text: bytes) -> Table:
    unit = ROW if re.match(rb"\s*\[", text) else LINE
    records = _array(text) if unit == ROW else _lines(text)
    parts: dict[str, list[pa.Array]] = {}
    lines: list[int] = []
    while batch := list(islice(records, _BATCH_ROWS)):
        cells: dict[str, list[Any]] = {}
        for row, (line, record) in enumerate(batch):
            if not isinstance(record, dict):
                message = _('{place} is not a JSON object such as {{"sentence": "…"}}.')
                raise InputError(message.format(place=_(unit).format(number=line)))
            limits.check_columns(max(len(record), len(cells), len(parts)))
            names = [attribute_name(key) for key in record]
            if len(set(names)) < len(names) or "" in names:
                names = column_names(list(record))
            for name, value in zip(names, record.values(), strict=True):
                if name not in cells:
                    cells[name] = [None] * len(batch)
                cells[name][row] = value
        numbers = [line for line, _record in batch]
        for name in {**parts, **cells}:
            column = _column(name, cells.get(name, [None] * len(batch)), numbers, unit)
            parts.setdefault(name, [pa.nulls(len(lines), TEXT)]).append(column)
        lines += numbers
        limits.check_tokens(len(lines))
        limits.check_unpacked_size(len(lines) * len(parts))
    if not parts:
        raise InputError(_("The file holds no records."))
    columns = {name: _joined(part) for name, part in parts.items()}
    return Table(columns, np.array(lines), np.zeros(len(lines), bool), unit)


def _lines(text: bytes) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(text), 1):
        if line.strip():
            yield number, _decode(line.rstrip(), number)


def _array(text: bytes) -> Iterator[tuple[int, Any]]:
    return enumerate(_decode(text, 1), 1)


def _decode(text: bytes, line: int) -> Any:
    try:
        return _DECODER.decode(text.decode())
    except json.JSONDecodeError as error:
        message = _("Line {line} is not valid JSON: {cause}, at character {column}.")
        raise InputError(
            message.format(line=line + error.lineno - 1, cause=error.msg, column=error.colno)
        ) from error
    except RecursionError as error:
        raise InputError(_("Line {line}: the JSON is nested too deeply.").format(line=line)) from error


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not {list, dict} & set(map(type, value))


def _as_text(value: Any) -> str | None:
    return (
        value
        if value is None or isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
    )


def _column(name: str, values: list[Any], lines: list[int], unit: str) -> pa.Array:
    if any(values) and all(value is None or _is_flat_list(value) for value in values):
        values, kind = [value and [_as_text(item) for item in value] for value in values], LISTS
    else:
        values, kind = [None if value == [] else _as_text(value) for value in values], TEXT
    try:
        column = pa.array(values, kind)
    except UnicodeEncodeError as error:
        row = next(
            row for row, value in enumerate(values) if re.search("[\ud800-\udfff]", _as_text(value) or "")
        )
        message = _("{place}: “{name}” holds half of a \\u escape pair, which is no character.")
        raise InputError(message.format(place=_(unit).format(number=lines[row]), name=name)) from error
    return column if kind == LISTS else tidy(column)


def _joined(parts: list[pa.Array]) -> pa.Array:
    kinds = {part.type for part in parts if part.null_count < len(part)} or {TEXT}
    if len(kinds) > 1:
        parts = [pa.array(map(_as_text, part.to_pylist()), TEXT) if is_list(part) else part for part in parts]
    kind = kinds.pop() if len(kinds) == 1 else TEXT
    return pa.concat_arrays([part if part.type == kind else pa.nulls(len(part), kind) for part in parts])


def read_parquet(data: bytes) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        limits.check_tokens(file.metadata.num_rows)
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        schema = file.schema_arrow
        names = column_names(schema.names)
        features = _hub_features(schema)
        parts: list[list[pa.Array]] = [[] for _name in names]
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS):
            size += batch.nbytes  # repeated values take far more room than the file states
            limits.check_unpacked_size(size)
            for part, title, cells in zip(parts, schema.names, batch.columns, strict=True):
                part.append(_typed_column(cells, features.get(title)))
    except (pa.ArrowException, OSError) as error:
        raise InputError(_("The Parquet file cannot be read: {cause}").format(cause=error)) from error
    if not (rows := file.metadata.num_rows):
        raise InputError(_("The table has a header but no rows below it."))
    columns = {
        name: pa.concat_arrays(part)
        for name, part in zip(names, parts, strict=True)
        if not name.startswith("__index_level_")  # pandas adds its row numbers under this name
    }
    return Table(columns, np.arange(1, rows + 1), np.zeros(rows, bool), ROW)


def _hub_features(schema: pa.Schema) -> dict[str, Any]:
    try:
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (TypeError, KeyError, ValueError):
        return {}


def _typed_column(cells: pa.Array, feature: Any) -> pa.Array:
    kind = cells.type
    listed = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    if listed and not pa.types.is_nested(kind.value_type):
        inner = feature.get("feature") if isinstance(feature, dict) else None
        offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(cells).fill_null(0))]).astype(np.int64)
        return pa.LargeListArray.from_arrays(offsets, _scalars(cells.flatten(), inner), mask=cells.is_null())
    if pa.types.is_nested(kind):
        return pa.array(map(_as_text, cells.to_pylist()), TEXT)
    return tidy(_scalars(cells, feature))


def _scalars(cells: pa.Array, feature: Any) -> pa.Array:
    """As text. Hugging Face stores a class label as its number, with -1 for none, and lists the names."""
    if isinstance(feature, dict) and feature.get("names") and pa.types.is_integer(cells.type):
        return pa.array(feature["names"], TEXT).take(pc.if_else(pc.less(cells, 0), None, cells))
    if pa.types.is_floating(cells.type):
        return pc.if_else(pc.is_nan(cells), NO_TEXT, cells.cast(TEXT))
    return cells.cast(TEXT)
