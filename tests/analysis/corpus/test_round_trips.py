"""Write random sentences in each format, read them back, and find the same tokens."""

import csv
import gzip
import io
import json
import unicodedata
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolens import InputError, read_corpus
from topolens.analysis.corpus.corpus import Corpus

TRICKY = [
    '"',
    "'",
    ",",
    ";",
    "#",
    "_",
    "None",
    "007",
    "1e5",
    "TRUE",
    "word",
    "Text",
    '"a',
    'b"',
    "\\",
    "[",
    "|",
]
letters = st.characters(categories=["L", "N", "P", "S"])
words = st.sampled_from(TRICKY) | st.text(letters, min_size=1, max_size=6).map(
    lambda word: unicodedata.normalize("NFC", word)
)
tags = st.sampled_from(["NOUN", "ADP", "B-PER"])
corpora = st.lists(st.lists(st.tuples(words, tags), min_size=1, max_size=6), min_size=1, max_size=5)


def word_rows(sentences):
    rows = [[f"s{number}", word, tag] for number, pairs in enumerate(sentences) for word, tag in pairs]
    return [["sentence_id", "word", "upos"], *rows]


def lists(sentences):
    return [{"tokens": [word for word, _ in pairs], "upos": [tag for _, tag in pairs]} for pairs in sentences]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
        for cell in book.active[book.active.max_row]:
            cell.data_type = "s"
    book.save(saved)
    return saved.getvalue()


def blocks(sentences, line, head=""):
    parts = ("".join(line.format(at, *pair) for at, pair in enumerate(pairs, 1)) for pairs in sentences)
    return (head + "\n".join(parts)).encode()


WRITERS = {
    "a.conllu": lambda s: blocks(s, "{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n"),
    "a.conllup": lambda s: blocks(s, "{1}\t{2}\n", "# global.columns = FORM UPOS\n"),
    "a.conllulex": lambda s: blocks(s, "{}\t{}\t_\t{}" + "\t_" * 15 + "\n"),
    "a.conll": lambda s: blocks(s, "{1} {2}\n", "-DOCSTART- O\n\nstart X\n\n"),
    "a.csv": lambda s: delimited(word_rows(s)),
    "semicolons.csv": lambda s: delimited(word_rows(s), delimiter=";", quoting=csv.QUOTE_ALL),
    "quoted.tsv": lambda s: delimited(word_rows(s), delimiter="\t"),
    "bare.tsv": lambda s: "".join("\t".join(row) + "\n" for row in word_rows(s)).encode(),
    "a.csv.gz": lambda s: gzip.compress(delimited(word_rows(s))),
    "a.xlsx": lambda s: workbook(word_rows(s)),
    "words.parquet": lambda s: pd.DataFrame(word_rows(s)[1:], columns=word_rows(s)[0]).to_parquet(),
    "lists.parquet": lambda s: pd.DataFrame(lists(s)).to_parquet(),
    "lists.jsonl": lambda s: "\n".join(map(json.dumps, lists(s))).encode(),
    "lists.json": lambda s: json.dumps(lists(s), indent=1).encode(),
    "lists.csv": lambda s: pd.DataFrame(lists(s)).to_csv(index=False).encode(),
    "numpy-lists.csv": lambda s: pd.DataFrame(lists(s)).map(np.array).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("name", WRITERS)
@given(sentences=corpora)
def test_split_words_come_back(name, sentences):
    corpus = read_corpus(WRITERS[name](sentences), name=name, encoding="utf-8")
    if name == "a.conll":
        sentences = [[("start", "X")], *sentences]
    tag = corpus.attributes[0] if name == "a.conll" else "upos"
    pairs = [pair for sentence in sentences for pair in sentence]
    assert list(zip(corpus.tokens["word"], corpus.tokens[tag], strict=True)) == pairs
    assert corpus.sentences == [" ".join(word for word, _ in sentence) for sentence in sentences]
    assert [corpus.context(token)[1] for token in range(len(pairs))] == [word for word, _ in pairs]
    assert corpus.tokens["position"].tolist() == [at for sentence in sentences for at in range(len(sentence))]
    assert corpus.tokens["sentence_id"].nunique() == len(sentences)


plain = st.lists(words.filter(lambda word: not set(word) & set("[]")), max_size=5).map(" ".join)


@given(
    st.lists(st.tuples(plain, st.from_regex("[a-zé]{1,5}", fullmatch=True), plain), min_size=1, max_size=5)
)
def test_a_marked_focus_comes_back(parts):
    rows = [[f"{before} [{focus}] {after}", f"row {at}"] for at, (before, focus, after) in enumerate(parts)]
    corpus = read_corpus(delimited([["sentence", "label"], *rows]), name="a.csv")
    found = [tuple(part.strip() for part in corpus.context(token)) for token in corpus.select()]
    assert found == parts
    assert corpus.tokens["label"].dropna().tolist() == [label for _, label in rows]


@given(st.lists(plain.filter(bool), min_size=1, max_size=5))
def test_plain_text_loses_no_character(lines):
    corpus = read_corpus("\n".join(lines).encode(), format="text", encoding="utf-8")
    assert "".join(corpus.tokens["word"]) == "".join("".join(lines).split())


@given(corpora)
def test_the_stored_form_comes_back(sentences):
    corpus = read_corpus(WRITERS["a.csv"](sentences), name="a.csv")
    stored = Corpus.from_bytes(corpus.to_bytes())
    pd.testing.assert_frame_equal(stored.tokens, corpus.tokens)
    assert (stored.sentences, stored.spans.tolist()) == (corpus.sentences, corpus.spans.tolist())


@pytest.mark.parametrize("name", WRITERS)
@given(
    place=st.floats(0, 1),
    removed=st.integers(0, 30),
    added=st.sampled_from([b"", b"\t", b"\n", b'"', b",", b"-"]),
)
def test_a_damaged_file_is_refused_or_consistent(name, place, removed, added):
    data = WRITERS[name]([[("We", "PRON"), ("met", "VERB")], [("on", "ADP"), ("Friday", "NOUN")]])
    at = int(place * len(data))
    with suppress(InputError):
        corpus = read_corpus(data[:at] + added + data[at + removed :], name=name)
        assert [corpus.context(token)[1] for token in range(len(corpus.tokens))] == corpus.tokens[
            "word"
        ].tolist()
