"""Tell a file's format, from its content where that is plain and else from its name, and read its table."""

import re

from topolens.analysis.corpus import conll, conllu
from topolens.analysis.corpus.delimited import head_rows, named_separator, read_delimited
from topolens.analysis.corpus.options import Format, ReadOptions
from topolens.analysis.corpus.prose import read_prose
from topolens.analysis.corpus.records import read_json, read_parquet
from topolens.analysis.corpus.roles import role_by_name
from topolens.analysis.corpus.rows import filled, named_header
from topolens.analysis.corpus.source import File, as_utf8
from topolens.analysis.corpus.table import Table
from topolens.analysis.corpus.workbook import read_workbook
from topolens.errors import InputError
from topolens.i18n import _

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(["conllu", "conllup", "conllulex", "cupt"], "conllu"),
    **dict.fromkeys(["conll", "iob", "iob2", "bio", "tags"], "conll"),
    **dict.fromkeys(["csv", "tsv", "tab"], "csv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
}
_OTHER_DOCUMENTS = ("xls", "ods", "doc", "docx", "odt", "rtf", "pdf", "html", "htm", "xml")
_VECTORS = ("npy", "npz", "safetensors")
_CONLLU_ROW = re.compile(r"[01]([-.]\d+)?((\t[^\t]+){9}|(\t[^\t]+){18}|( +\S+){5} +[\d_]+( +\S+){3})\s*")
_TAG = re.compile(r"[^a-z]+|[BIESLU]-\S+")
_HEAD_BYTES = 1 << 16


def binary_format(file: File) -> Format | None:
    if file.suffix in _VECTORS:
        raise InputError(
            _("This file holds vectors. Import it as ready-made vectors, with a table of metadata.")
        )
    if file.suffix in _OTHER_DOCUMENTS:
        message = _("Topolens does not read .{suffix} files. Save it as xlsx, CSV or plain text.")
        raise InputError(message.format(suffix=file.suffix))
    if file.data.startswith(b"PK\x03\x04") or file.suffix == "xlsx":
        return "xlsx"
    return "parquet" if file.data.startswith(b"PAR1\x15") or file.suffix == "parquet" else None


def read_table(file: File, options: ReadOptions) -> tuple[Format, Table]:
    kind = options.format or binary_format(file)
    if kind == "xlsx":
        return kind, read_workbook(file.data, options)
    if kind == "parquet":
        return kind, read_parquet(file.data)
    notices: list[str] = []
    text = as_utf8(file.data, options.encoding, notices)
    match kind := kind or _text_format(text, file.suffix, options):
        case "conllu":
            table = conllu.read_conllu(text)
        case "conll":
            table = conll.read_columns(text)
        case "csv":
            table = read_delimited(text, options)
        case "jsonl":
            table = read_json(text)
        case _:
            table = read_prose(text, split=kind == "text")
    table.notices[:0] = notices
    return kind, table


def _text_format(text: bytes, suffix: str, options: ReadOptions) -> Format:
    by_name = _SUFFIXES.get(suffix)
    if by_name in ("conllu", "jsonl"):
        return by_name
    if re.match(rb'\s*(\[\s*)?\{\s*"', text):
        return "jsonl"
    lines = text[:_HEAD_BYTES].decode(errors="ignore").split("\n")
    lines = [line.strip() for line in (lines[:-1] if len(text) > _HEAD_BYTES else lines)]
    first = next((line for line in lines if line and not line.startswith("#")), "")
    if conllu.DECLARATION.match(text) or _CONLLU_ROW.fullmatch(first):
        return "conllu"
    if _has_header(text, options, trusted=by_name == "csv"):
        return "csv"
    if by_name == "csv":
        # Tab-separated, with no header and a blank line after each sentence: CoNLL by another name.
        headless = options.header and "\t" in first and "\n\n" in "\n".join(lines).strip()
        return "conll" if headless and _has_tag_columns(lines) else "csv"
    if by_name == "conll" or _has_tag_columns(lines):
        return "conll"
    return "csv" if all("\t" in line for line in lines if line) and first else "text"


def _has_header(text: bytes, options: ReadOptions, trusted: bool) -> bool:
    """Prose can start with “Text, …” too, so unless the name promises a table, the rows must agree."""
    separator = named_separator(text, options)
    if separator is None or not options.header:
        return False
    head = head_rows(text, separator)
    at = named_header(head, options) or 0
    header, *body = [cells for _line, cells in head[at:] if filled(cells)]
    if at > 0 and separator == "\t" and _has_tag_columns(["\t".join(cells) for _line, cells in head]):
        return (
            sum(role_by_name(cell) is not None for cell in header) > 1
        )  # else a sentence starts with “Text”
    if trusted:
        return True
    if len(header) == 1:
        return at == 0 and header[0].strip() in ("sentence", "text")
    return bool(body) and sum(len(cells) == len(header) for cells in body) >= 0.8 * len(body)


def _has_tag_columns(lines: list[str]) -> bool:
    """Whether the lines have one number of columns, one of which holds tags rather than words."""
    rows = [line for line in lines if line and not re.match(f"{conll.COMMENT}|{conll.DOCUMENT_START}", line)]
    if len(rows) < 2:
        return False
    tabs = "\t" in rows[0]
    cells = [row.split("\t" if tabs else None) for row in rows]
    regular = [row for row in cells if len(row) == len(cells[0])]
    if (
        len(cells[0]) < 2
        or len(regular) < 0.75 * len(rows)
        or sum(" " in row[0] for row in regular) > len(rows) / 4
    ):
        return False
    columns = list(zip(*regular, strict=True))[1:]
    tags = [
        column
        for column in columns
        if sum(bool(_TAG.fullmatch(cell)) for cell in column) >= 0.9 * len(column)
    ]
    # Sentences from one template have equal lengths too, and may all have “I” in the same place.
    lettered = any(re.search("[A-Z]", cell) and cell not in ("I", "A") for column in tags for cell in column)
    return lettered and (tabs or columns[-1] in tags)
