"""Tables with a sentence in each row, which is also what plain text becomes."""

from array import array
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.assembly import assemble, repeated, report_unclear
from topolens.analysis.corpus.corpus import FOCUS, Corpus
from topolens.analysis.corpus.focus import MARK, Span, UnclearFocusError, locate, split_words, unmark
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.roles import Layout
from topolens.analysis.corpus.table import NO_TEXT, TEXT, Table, mask, row_numbers
from topolens.errors import InputError
from topolens.i18n import _


def from_sentence_rows(table: Table, layout: Layout, options: ReadOptions) -> Corpus:
    cells = pc.replace_substring(table.columns[layout.roles["sentence"]], "\xa0", " ")  # from web pages
    if (empty := ~mask(pc.match_substring_regex(cells, r"[^\s\pZ\x0b\x1c-\x1f\x85]"))).any():
        message = _("{place} has no sentence. Fill it in or delete the row.")
        raise InputError(message.format(place=table.place(empty.argmax())))
    if not table.prose and mask(pc.match_substring_regex(cells[:100], r'(?s)^(\{"|\[\[|\[\{").*[]}]$')).all():
        message = _("“{name}” holds nested JSON, not sentences. Save one record for each sentence.")
        raise InputError(message.format(name=layout.roles["sentence"]))
    lengths = pc.utf8_length(cells).to_numpy()
    limits.check_sentence(table.place(lengths.argmax()), characters=int(lengths.max()))
    if pc.sum(pc.count_substring(cells, " ")).as_py() > limits.MAX_TOKENS:  # cheap, so that refusal is quick
        limits.check_tokens(pc.sum(pc.count_substring_regex(cells, r"\S+")).as_py())
    texts, focus = _find_focus(table, layout, options, cells.to_pylist())

    edges, sizes, chosen = array("q"), [], []
    parts: list[pa.Array] = []
    batch: list[str] = []
    for text, marked in zip(texts, focus, strict=True):
        found = split_words(text, marked)
        if marked:
            wanted = set(marked)
            chosen += [len(edges) // 2 + at for at, span in enumerate(found) if span in wanted]
        edges.extend(chain.from_iterable(found))
        sizes.append(len(found))
        batch += [text[start:end] for start, end in found]
        if len(batch) > 100_000:
            parts.append(pa.array(batch, TEXT))
            batch = []
            limits.check_tokens(len(edges) // 2)
    words = pa.concat_arrays([*parts, pa.array(batch, TEXT)])
    limits.check_tokens(len(words))
    sentence = np.repeat(np.arange(len(texts)), sizes)
    spans = np.column_stack([sentence, np.frombuffer(edges, np.int64).reshape(-1, 2)])

    columns, labelled = {"word": words}, pa.array(sentence)
    if chosen:
        is_focus = np.zeros(len(words), bool)
        is_focus[chosen] = True
        columns[FOCUS] = pc.if_else(is_focus, words, NO_TEXT)
        labelled = pa.array(sentence, mask=~is_focus)
    columns |= {
        name: repeated(table.columns[column], labelled, name) for name, column in layout.attributes.items()
    }
    return assemble(table, np.arange(len(texts)), row_ids(table, layout), texts, spans, columns)


def row_ids(table: Table, layout: Layout) -> pa.Array:
    """The id of each row's sentence: its own, or else its number."""
    numbers = row_numbers(len(table))
    return (
        pc.coalesce(table.columns[layout.roles["sentence_id"]], numbers)
        if "sentence_id" in layout.roles
        else numbers
    )


def _find_focus(
    table: Table, layout: Layout, options: ReadOptions, texts: list[str]
) -> tuple[list[str], list[list[Span]]]:
    """The sentences without their marks, and the focus spans of each."""
    named = "focus" in layout.roles
    brackets = options.brackets is not False if named else _brackets_mark(table, texts, options)
    if not named and not brackets:
        return texts, [[]] * len(texts)
    if table.prose:
        unmarked = [unmark(text, list(MARK.finditer(text))) for text in texts]
        return [text for text, _spans in unmarked], [spans for _text, spans in unmarked]
    words = table.columns[layout.roles["focus"]].to_pylist() if named else [None] * len(texts)
    focus: list[list[Span]] = [[]] * len(texts)
    problems = {}
    for row, word in enumerate(words):
        try:
            texts[row], span = locate(texts[row], word, brackets)
            focus[row] = [span]
        except UnclearFocusError as error:
            problems[row] = str(error)
    if len(problems) == len(texts) and options.keep_unclear:
        message = _("No row has a clear focus. {place}: {cause}.")
        raise InputError(message.format(place=table.place(0), cause=problems[0]))
    report_unclear(table, problems, options.keep_unclear)
    return texts, focus


def _brackets_mark(table: Table, texts: list[str], options: ReadOptions) -> bool:
    """Brackets in at least half of the sentences mark a focus; a rare “[sic]” is part of the text."""
    if options.brackets is not None:
        return options.brackets
    count = sum("[" in text and MARK.search(text) is not None for text in texts)
    if 0 < count < len(texts) / 2:
        message = _("Only {count:,} of {total:,} sentences have [brackets], so these were read as text.")
        table.notices.append(message.format(count=count, total=len(texts)))
    return count >= len(texts) / 2
