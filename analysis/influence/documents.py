"""Document collections, read as streams, and the passages that they are searched by."""

import gzip
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import IO

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.prompts.sequence import sentence_starts
from topolens.errors import InputError
from topolens.i18n import _

PASSAGE_CHARACTERS = 450  # about the 128 tokens that the default encoder reads
MAX_LINE_BYTES = 50_000_000


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    source: str = ""


@dataclass(frozen=True)
class Passage:
    document: int  # its place in the collection
    name: str
    source: str
    text: str


Source = Iterable[Document | str] | Corpus | str | os.PathLike[str]


def documents_of(source: Source) -> Iterator[Document]:
    """A string by itself is a file's path."""
    if isinstance(source, Corpus):
        yield from corpus_documents(source)
    elif isinstance(source, str | os.PathLike):
        if not os.path.isfile(source):  # noqa: PTH113 (a long text makes `Path.is_file` raise)
            message = _("There is no file “{name}”. Give texts as a list.")
            raise InputError(message.format(name=os.fspath(source)[:200]))
        with Path(source).open("rb") as file:
            yield from read_documents(file, Path(source).name)
    else:
        for number, each in enumerate(source, 1):
            if not isinstance(each, Document | str):
                raise InputError(_("Document {number} is not text.").format(number=number))
            yield Document(str(number), each) if isinstance(each, str) else each


def corpus_documents(corpus: Corpus) -> Iterator[Document]:
    """Each sentence of a corpus is a document."""
    names = dict(zip(corpus.spans[:, 0].tolist(), corpus.tokens["sentence_id"], strict=True))
    return (Document(str(names.get(at, at + 1)), text) for at, text in enumerate(corpus.sentences))


def read_documents(stream: IO[bytes], name: str) -> Iterator[Document]:
    """Dolma-style JSON lines, each with a `text` and perhaps an `id` and `source`; gzipped if named .gz."""
    lines = gzip.GzipFile(fileobj=stream, mode="rb") if name.lower().endswith(".gz") else stream
    for number in count(1):
        try:
            raw = lines.readline(MAX_LINE_BYTES)
            whole = len(raw) < MAX_LINE_BYTES
            line = raw.decode("utf-8-sig") if whole else ""
        except UnicodeDecodeError:
            raise InputError(_("“{name}” is not UTF-8 text. Save it as UTF-8.").format(name=name)) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(_("“{name}” is cut off or is not a gzip file.").format(name=name)) from None
        if not raw:
            return
        if not whole:
            message = _("Line {number} is longer than the limit of {limit} bytes.")
            raise InputError(message.format(number=number, limit=MAX_LINE_BYTES))
        if line.strip():
            yield _document(line, number)


def _document(line: str, number: int) -> Document:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(_("Line {number} is not valid JSON.").format(number=number)) from None
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise InputError(_("Line {number} has no “text” field that holds text.").format(number=number))
    fields = (record.get("id", number), record["text"], record.get("source") or "")
    # Web text holds halves of characters, which no tokenizer or database accepts.
    name, text, source = (str(field).encode(errors="replace").decode().replace("\0", " ") for field in fields)
    return Document(name[:200], text, source[:200])


def sentences(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends; one too long for a passage is cut, at a space if it has one."""
    found = []
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        while end - start > PASSAGE_CHARACTERS:
            cut = text.rfind(" ", start, start + PASSAGE_CHARACTERS) + 1 or start + PASSAGE_CHARACTERS
            found.append((start, cut))
            start = cut
        found.append((start, end))
    return [(start, start + len(kept)) for start, end in found if (kept := text[start:end].rstrip())]


def passages(documents: Iterable[Document]) -> Iterator[Passage]:
    """Runs of whole sentences. Every word of a document lies in exactly one."""
    for number, document in enumerate(documents):
        runs: list[tuple[int, int]] = []
        for start, end in sentences(document.text):
            if runs and end - runs[-1][0] <= PASSAGE_CHARACTERS:
                runs[-1] = (runs[-1][0], end)
            else:
                runs.append((start, end))
        for start, end in runs:
            yield Passage(number, document.name, document.source, document.text[start:end])
