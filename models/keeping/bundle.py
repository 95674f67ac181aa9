"""Read a bundle, which is untrusted: every size is bounded, and every value must fit its column."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from functools import cache
from typing import IO, Annotated, Any, NotRequired
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import (
    AfterValidator,
    AwareDatetime,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from sqlalchemy import JSON, Column, LargeBinary, Table
from typing_extensions import TypedDict

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.keeping import layout, manifest
from topolens.models.schema import PlainText, UtcTime

MAX_BYTES = 200 << 30
MAX_ROW = 64 << 20
MAX_EXPANSION = 200


def damaged(cause: object) -> InputError:
    return InputError(_("This bundle is damaged: {cause}").format(cause=str(cause)[:300]))


def _newer() -> InputError:
    return InputError(_("This bundle comes from a newer Topolens. Upgrade Topolens to import it."))


@contextmanager
def _reading(member: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise _newer() from None
        raise damaged(": ".join(map(str, [member, *first["loc"][:1], first["msg"]]))) from None
    except (
        BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        OSError,
        RuntimeError,
        json.JSONDecodeError,
        UnicodeError,
    ) as error:
        raise damaged(f"{member}: {error}") from None


def _value_type(column: Column) -> Any:
    if column.foreign_keys or (column.name == "id" and column.primary_key) or column.info.get("is_id"):
        return manifest.RowId
    if isinstance(column.type, PlainText | LargeBinary):  # a file is named by its member
        return str
    if isinstance(column.type, UtcTime):  # SQLite would store the clock time of any zone as UTC
        return Annotated[AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]
    if isinstance(column.type, JSON):
        return dict[str, Any] | list[Any]
    return (
        Annotated[int, Field(ge=-(2**63), lt=2**63)]
        if column.type.python_type is int
        else column.type.python_type
    )


@cache
def _row_type(table: Table) -> TypeAdapter:
    """A column that an older Topolens did not have gets its default."""
    fields = {}
    for column in layout.travelling_columns(table):
        fields[column.name] = _value_type(column) | None if column.nullable else _value_type(column)
        if (column.nullable or column.default is not None) and not column.primary_key:
            fields[column.name] = NotRequired[fields[column.name]]
    Row = TypedDict("Row", fields)  # type: ignore[misc]
    return TypeAdapter(with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))(Row))


class Bundle:
    def __init__(self, source: IO[bytes]) -> None:
        size = source.seek(0, io.SEEK_END)
        try:
            self._archive = ZipFile(source)
            self._archive.getinfo(manifest.NAME)
        except (BadZipFile, KeyError, NotImplementedError, ValueError):
            raise InputError(_("This is not a Topolens project bundle, or it has been cut short.")) from None
        members = self._archive.infolist()
        self._allowance = min(MAX_BYTES, max(MAX_ROW, MAX_EXPANSION * size))
        if sum(member.file_size for member in members) > self._allowance:
            message = _("A bundle may unpack to at most {limit} GB, and to {times} times its own size.")
            raise InputError(message.format(limit=MAX_BYTES >> 30, times=MAX_EXPANSION))
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise damaged(_("it uses an unknown compression."))
        with _reading(manifest.NAME):
            described = json.loads(text := self._read(manifest.NAME))
            if isinstance(described, dict) and described.get("format", manifest.FORMAT) != manifest.FORMAT:
                raise _newer()
            self.manifest = manifest.Manifest.model_validate_json(text)
        known = {table.name for table in layout.travelling_tables()}
        if unknown := [name for name, count in self.manifest.rows.items() if count and name not in known]:
            message = _(
                "This bundle holds “{table}”, which cannot be imported. It may come from a newer Topolens."
            )
            raise InputError(message.format(table=unknown[0][:100]))

    def _read(self, member: str) -> bytes:
        if self._archive.getinfo(member).file_size > MAX_ROW:
            raise damaged(_("{name} is larger than {limit} MB.").format(name=member, limit=MAX_ROW >> 20))
        with self._archive.open(member) as opened:
            return opened.read(MAX_ROW + 1)

    def file(self, member: str) -> bytes:
        with _reading(member):
            data = self._read(member)
        self._allowance -= len(data)  # many rows could name one member
        if self._allowance < 0:
            raise damaged(_("it names the same file again and again."))
        return data

    def rows(self, table: Table) -> Iterator[tuple[dict[str, Any], int]]:
        """Each row with its size in bytes."""
        member, expected, count = manifest.rows_file(table.name), self.manifest.rows.get(table.name, 0), 0
        if expected:
            with _reading(member), io.BufferedReader(self._archive.open(member)) as lines:  # type: ignore[type-var]
                while line := lines.readline(MAX_ROW):
                    count += 1
                    yield _row_type(table).validate_json(line), len(line)
        if count != expected:
            raise damaged(
                _("{name} has {count:,} rows of {expected:,}.").format(
                    name=member, count=count, expected=expected
                )
            )
