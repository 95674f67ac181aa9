"""From a path, a stream or bytes to the unpacked content of a file, and from there to text."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

import chardet

from topolens.analysis.corpus import limits
from topolens.errors import InputError
from topolens.i18n import _

Source = str | os.PathLike[str] | bytes | IO[bytes]

# What editors and spreadsheets write. Given all code pages, chardet takes short Western files for DOS ones.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030"),
]
_CODE_FENCE = re.compile(rb"\s*```\w*[ ]*\n")


@dataclass(frozen=True, eq=False)
class File:
    data: bytes
    suffix: str  # lower case, without the dot or .gz


def read_bytes(source: Source) -> bytes:
    """The file as it is, if it is within the limit."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        try:
            limits.check_file_size(path.stat().st_size)
            with path.open("rb") as stream:
                return read_bytes(stream)
        except OSError as error:
            message = _("The file “{name}” cannot be opened: {cause}.")
            raise InputError(message.format(name=str(source)[:200], cause=error.strerror)) from error
    if not isinstance(source, bytes):
        source = _within(source, limits.check_file_size)
    limits.check_file_size(len(source))
    return source


def open_file(source: Source, name: str | None = None) -> File:
    data = read_bytes(source)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _within(gzip.GzipFile(fileobj=io.BytesIO(data)), limits.check_unpacked_size)
        except (OSError, EOFError, zlib.error) as error:
            message = _("The gzip file is damaged or cut short: {cause}")
            raise InputError(message.format(cause=error)) from error
    if not data:
        raise InputError(_("The file is empty."))
    name = name or str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", ""))
    return File(data, PurePath(name.lower().removesuffix(".gz")).suffix[1:])


def _within(stream: IO[bytes] | gzip.GzipFile, check: Callable[[int], None]) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(1 << 24):
        whole.write(block)
        check(whole.tell())
    return whole.getvalue()


def as_utf8(data: bytes, encoding: str | None, notices: list[str]) -> bytes:
    """The text as UTF-8 with Unix line ends. It stays in bytes, which take up to four times less room."""
    found = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        message = _(
            "The file is not text, or holds control characters. Topolens reads CoNLL, CSV, TSV, xlsx, "
            "Parquet, JSONL and plain text, each also gzipped."
        )
        raise InputError(message)
    converted = io.BytesIO()
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), found)
        converted.write(stream.read(1).removeprefix("\ufeff").encode())
        while block := stream.read(1 << 22):
            converted.write(block.encode())
    except LookupError as error:
        raise InputError(_("“{name}” is not an encoding.").format(name=found)) from error
    except UnicodeError as error:
        message = _("The file is not valid {name} text. Name its encoding, or save it as UTF-8.")
        raise InputError(message.format(name=found)) from error
    text = _without_fence(converted.getvalue())
    limits.check_lines(text.count(b"\n"))
    if not re.search(rb"\S", text):
        raise InputError(_("The file is empty."))
    if not encoding and not found.lower().startswith(("utf", "ascii")):
        message = _(
            "The text was read as {name}. If letters look wrong, name the encoding or save it as UTF-8."
        )
        notices.append(message.format(name=found))
    return text


def _without_fence(text: bytes) -> bytes:
    """Text copied from a chat or a README brings its code fence. Line numbers stay as they are."""
    fence = _CODE_FENCE.match(text)
    if fence and text.rstrip().endswith(b"\n```"):
        return b"\n" * fence[0].count(b"\n") + text.rstrip()[fence.end() : -3]
    return text
