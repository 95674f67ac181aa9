"""What was understood of a file, for the user to check and correct before anything is stored."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topolens.analysis.corpus.assembly import UnclearRowsError
from topolens.analysis.corpus.corpus import FOCUS, Corpus
from topolens.analysis.corpus.formats import read_table
from topolens.analysis.corpus.list_rows import as_text
from topolens.analysis.corpus.options import Format, ReadOptions
from topolens.analysis.corpus.reading import build_corpus
from topolens.analysis.corpus.roles import ATTRIBUTE, Layout, find_layout
from topolens.analysis.corpus.source import Source, open_file
from topolens.analysis.corpus.table import Table
from topolens.analysis.corpus.vectors import WhichArrayError, read_vectors
from topolens.analysis.corpus.workbook import sheet_names
from topolens.errors import InputError

SHOWN_SENTENCES = 6
_SHOWN_VALUES = 4
_SHOWN_CHARACTERS = 160


@dataclass
class ColumnPreview:
    name: str
    role: str
    examples: list[str]


@dataclass
class AttributePreview:
    name: str
    filled: int
    distinct: int
    commonest: list[str]
    model_labelled: bool


@dataclass
class SentencePreview:
    before: str
    focus: str  # empty if the sentence has none
    after: str


@dataclass
class Preview:
    """With an `error`, it holds as much as was understood before it, so that the user can put it right."""

    error: str | None = None
    unclear_focus: bool = False  # whether `keep_unclear` would mend the error
    format: Format | None = None
    sheets: list[str] = field(default_factory=list)
    columns: list[ColumnPreview] = field(default_factory=list)
    words: int = 0
    sentences: int = 0
    focus_words: int = 0
    attributes: list[AttributePreview] = field(default_factory=list)
    first_sentences: list[SentencePreview] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    vectors: int = 0  # this and the next two are for ready-made vectors
    width: int = 0
    arrays: list[str] = field(default_factory=list)  # to choose from, if that is the error


def preview_corpus(source: Source, *, name: str | None = None, **options: Any) -> Preview:
    """Read the whole file as `read_corpus` does, so that the counts and errors are those of the import."""
    preview = Preview()
    try:
        chosen = ReadOptions.of(**options)
        file = open_file(source, name)
        preview.sheets = sheet_names(file.data) if file.data.startswith(b"PK") else []
        preview.format, table = read_table(file, chosen)
        del file
        preview.notices = table.notices
        describe(build_corpus(table, _describe_columns(table, chosen, preview), chosen), preview)
    except InputError as error:
        preview.error, preview.unclear_focus = str(error), isinstance(error, UnclearRowsError)
    return preview


def preview_vectors(
    source: Source,
    metadata: Source | None = None,
    *,
    name: str | None = None,
    metadata_name: str | None = None,
    array: str | None = None,
    **options: Any,
) -> Preview:
    """Takes what `read_vectors` takes."""
    preview = Preview()
    if metadata is not None:
        with suppress(InputError):  # reading the vectors names the cause
            chosen = ReadOptions.of(**options)
            preview.format, table = read_table(open_file(metadata, metadata_name), chosen)
            if len(table.columns) > 1:  # a single column may have no header
                _describe_columns(table, chosen, preview)
    try:
        cloud = read_vectors(source, metadata, name=name, metadata_name=metadata_name, array=array, **options)
    except InputError as error:
        return replace(
            preview, error=str(error), arrays=error.names if isinstance(error, WhichArrayError) else []
        )
    assert cloud.corpus is not None
    return describe(cloud.corpus, replace(preview, vectors=len(cloud), width=cloud.vectors.shape[1]))


def _describe_columns(table: Table, options: ReadOptions, preview: Preview) -> Layout:
    for column, cells in table.columns.items():
        examples = as_text(cells[:1000]).drop_null().unique()[:_SHOWN_VALUES].to_pylist()
        preview.columns.append(ColumnPreview(column, ATTRIBUTE, [_clipped(value) for value in examples]))
    layout = find_layout(table, options.columns)
    for shown in preview.columns:
        shown.role = layout.role_of(shown.name)
    return layout


def describe(corpus: Corpus, preview: Preview) -> Preview:
    """Fill in the corpus's counts, attributes and first sentences."""
    focus = corpus.select(FOCUS) if FOCUS in corpus.tokens else np.array([], int)
    preview.words, preview.sentences, preview.focus_words = (
        len(corpus.tokens),
        len(corpus.sentences),
        len(focus),
    )
    preview.notices = list(corpus.notices)
    for name in corpus.attributes:
        counts = corpus.tokens[name].value_counts()
        commonest = [_clipped(value) for value in counts.index[:_SHOWN_VALUES]]
        labelled = name in corpus.model_labelled
        preview.attributes.append(AttributePreview(name, int(counts.sum()), len(counts), commonest, labelled))
    for number, text in enumerate(corpus.sentences[:SHOWN_SENTENCES]):
        own = focus[corpus.spans[focus, 0] == number]
        before, word, after = corpus.context(own[0]) if len(own) else ("", "", text)
        preview.first_sentences.append(
            SentencePreview(_clipped(before[::-1])[::-1], _clipped(word), _clipped(after))
        )
    return preview


def _clipped(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
