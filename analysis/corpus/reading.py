"""Read a corpus: file → table of cells → the role of each column → words and sentences."""

from typing import Any

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.formats import read_table
from topolens.analysis.corpus.list_rows import as_text, from_list_rows
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.roles import Layout, find_layout
from topolens.analysis.corpus.sentence_rows import from_sentence_rows
from topolens.analysis.corpus.source import Source, open_file
from topolens.analysis.corpus.table import Table
from topolens.analysis.corpus.tagging import with_tags
from topolens.analysis.corpus.word_rows import from_word_rows
from topolens.errors import InputError
from topolens.i18n import _


def read_corpus(source: Source, *, name: str | None = None, **options: Any) -> Corpus:
    """Read CoNLL, CSV, TSV, xlsx, Parquet, JSONL or plain text, gzipped or not.

    `source` is a path, bytes or a binary stream, and `name` its file name if the source has none.
    The options are the fields of `ReadOptions`, such as `columns={"Utterance": "sentence"}` or `tag=True`.
    Look at `.notices` of the result for anything that was set aside or assumed.
    """
    chosen = ReadOptions.of(**options)
    _format, table = read_table(open_file(source, name), chosen)
    return build_corpus(table, find_layout(table, chosen.columns), chosen)


def build_corpus(table: Table, layout: Layout, options: ReadOptions) -> Corpus:
    listed = {layout.roles.get("tokens"), layout.roles.get("focus"), *layout.attributes.values()}
    for column, cells in table.columns.items():
        if "tokens" not in layout.roles or column not in listed:
            table.columns[column] = as_text(cells)
    if "tokens" in layout.roles:
        corpus = from_list_rows(table, layout, options)
    elif "word" in layout.roles:
        corpus = from_word_rows(table, layout, options)
    elif "sentence" in layout.roles:
        corpus = from_sentence_rows(table, layout, options)
    else:
        message = _(
            "No column is named “word”, “sentence”, “text” or “tokens”. The columns are: {known}. "
            "Rename one, or say which one holds the text."
        )
        raise InputError(message.format(known=", ".join(name[:40] for name in table.columns)))
    return with_tags(corpus) if options.tag else corpus
