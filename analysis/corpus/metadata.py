"""The table beside ready-made vectors: a corpus with a word for each vector, or just a row of labels each."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus.assembly import UnclearRowsError, assemble, running_text
from topolens.analysis.corpus.corpus import CORE_COLUMNS, FOCUS, Corpus
from topolens.analysis.corpus.delimited import parse_rows
from topolens.analysis.corpus.formats import binary_format, read_table
from topolens.analysis.corpus.list_rows import as_text
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.reading import build_corpus
from topolens.analysis.corpus.roles import TEXT_ROLES, Layout, find_layout
from topolens.analysis.corpus.source import File, as_utf8
from topolens.analysis.corpus.table import ROW, TEXT, Table, free_name, row_numbers, tidy
from topolens.errors import InputError
from topolens.i18n import _


def read_metadata(file: File, count: int, options: ReadOptions) -> Corpus:
    """A corpus whose default selection is one token for each of `count` vectors, in the file's order."""
    if not options.format and not binary_format(file) and (labels := _bare_labels(file, count, options)):
        return corpus_of_labels({"label": tidy(pa.array(labels, TEXT))}, count, options)
    _format, table = read_table(file, options)
    layout = find_layout(table, options.columns)
    try:
        corpus = build_corpus(replace(table, notices=list(table.notices)), layout, options)
        if len(corpus.select()) == count and not _has_gaps(table, layout, corpus):
            return corpus
    except UnclearRowsError:
        raise
    except InputError:
        if len(table) != count and any(role in layout.roles for role in ("tokens", "sentence_id")):
            raise
    if len(table) != count:
        message = _("There are {vectors:,} vectors but {rows:,} rows of metadata. Each vector needs one row.")
        raise InputError(message.format(vectors=count, rows=len(table)))
    corpus = corpus_of_labels(table.columns, count, options)
    return replace(corpus, notices=(*table.notices, *corpus.notices))


def _has_gaps(table: Table, layout: Layout, corpus: Corpus) -> bool:
    """Rows for only some words of each sentence, if joined, would make up sentences that nobody wrote."""
    if "position" not in layout.roles:
        return False
    shift = table.columns[layout.roles["position"]].cast(pa.int64()).to_numpy() - corpus.tokens["position"]
    return not (shift.eq(0).all() or shift.eq(1).all())


def _bare_labels(file: File, count: int, options: ReadOptions) -> list[str] | None:
    """In the Embedding Projector's format, metadata of a single column has no header."""
    text = as_utf8(file.data, options.encoding, []).rstrip(b"\n")
    if b"\t" in text or text.count(b"\n") + 1 != count or file.suffix not in ("tsv", "txt", ""):
        return None
    labels = [cells[0] if cells else "" for _line, cells in parse_rows(text, "\t", [])]
    return labels if len(labels) == count else None


def corpus_of_labels(columns: dict[str, pa.Array], count: int, options: ReadOptions) -> Corpus:
    """Each row is a sentence of one word: its word or sentence, else its first label, else its number."""
    table = Table(dict(columns), np.arange(1, count + 1), np.zeros(count, bool), ROW)
    layout = find_layout(table, options.columns)
    named = next((layout.roles[role] for role in TEXT_ROLES if role in layout.roles), None)
    shown = named or next(iter(layout.attributes.values()), None)
    words = pc.coalesce(as_text(columns[shown]), row_numbers(count)) if shown else row_numbers(count)
    kept = {name: as_text(columns[column]) for name, column in layout.attributes.items()}
    for column in layout.roles.values():
        if column != named:
            kept[free_name(column, [*CORE_COLUMNS, FOCUS, *kept])] = as_text(columns[column])
    rows = np.arange(count)
    return assemble(table, rows, row_numbers(count), *running_text(words, rows, None), {"word": words} | kept)
