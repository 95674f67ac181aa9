"""The files in tests/inputs, and the public corpora."""

import conllu
import pandas as pd
import pytest

from topolens import InputError, read_corpus
from topolens.analysis.corpus.spreadsheet import to_csv


def test_a_range_gives_its_words_the_surface_form(inputs, column):
    corpus = read_corpus(inputs / "ranges.conllu")
    assert column(corpus, "word") == ["Sie", "trug", "10 000", "Euro", "zu", "dem", "Markt"]
    assert corpus.sentences == ["Sie trug 10 000 Euro zum Markt"]
    assert corpus.context(4) == corpus.context(5) == ("Sie trug 10 000 Euro ", "zum", " Markt")


def test_a_short_row_is_refused(inputs):
    with pytest.raises(InputError, match="Line 3 has 9 columns, not 10"):
        read_corpus(inputs / "short-row.conllu")


def test_words_that_look_like_values_stay_text(inputs, column):
    corpus = read_corpus(inputs / "words-like-values.csv")
    assert " ".join(column(corpus, "word")) == "None of 007 is null or TRUE in 3.10"
    assert corpus.notices == ()


def test_a_windows_spreadsheet_with_a_title(inputs):
    corpus = read_corpus(inputs / "title-and-semicolons.csv")
    focus = corpus.tokens.iloc[corpus.select()]
    assert focus["word"].tolist() == ["until", "since", "since"]
    assert focus["sense"].tolist() == ["EndTime", "StartTime", "Explanation"]
    assert corpus.sentences[2] == "We left early, since the crème brûlée was gone."
    assert any("Temporal prepositions" in notice for notice in corpus.notices)


def test_brackets_pick_one_of_several_equal_words(inputs):
    corpus = read_corpus(inputs / "repeated-focus.csv")
    assert [corpus.context(token) for token in corpus.select()] == [
        ("The talk went on and on ", "on", " Friday."),
        ("Leave it ", "on", " the shelf on your way out."),
    ]
    assert corpus.tokens["sense"].count() == 2


def test_an_invisible_word_keeps_its_place(inputs, column):
    corpus = read_corpus(inputs / "invisible-word.jsonl")
    assert [corpus.context(token)[1] for token in range(5)] == ["Please", "go", "\u200b", "in", "now"]
    assert column(corpus, "pos") == ["INTJ", "VERB", "X", "ADV", "ADV"]


def test_markup_is_read_as_typed_and_exported_inert(inputs):
    corpus = read_corpus(inputs / "markup.csv")
    assert corpus.sentences[:2] == ["<img src=x onerror=alert(1)> sits in the box", "=1+1 stays in the cell"]
    assert corpus.tokens["label"].dropna().tolist() == ["<b>Locus</b>", "=SUM(A1:A2)", "Manner"]
    assert b'"\'=SUM(A1:A2)"' in to_csv(corpus.tokens)


def test_streusle_has_the_counts_of_the_paper(shared_data):
    train = read_corpus(shared_data / "streusle-4.2-train.csv")
    assert (len(train.sentences), len(train.tokens), len(train.select("role"))) == (2723, 44804, 4282)
    dev = read_corpus(shared_data / "streusle-4.2-dev.conllulex")
    assert (len(dev.tokens), len(dev.select("role"))) == (5394, 433)
    for name in ("role", "function", "lexcat"):
        values = dev.tokens[name].dropna()
        assert values.isin(train.tokens[name]).mean() > 0.99
    assert dev.tokens["lexcat"].eq("MWE").equals(dev.tokens["smwe"].notna())


def test_a_treebank_agrees_with_the_conllu_library(shared_data):
    path = shared_data / "en_ewt-ud-dev.conllu"
    sentences = conllu.parse(path.read_text(encoding="utf-8"))
    corpus = read_corpus(path)
    expected = pd.DataFrame(
        (sentence.metadata["sent_id"], word["id"] - 1, word["form"], word["upos"], word["deprel"])
        for sentence in sentences
        for word in sentence
        if isinstance(word["id"], int)
    )
    found = corpus.tokens[["sentence_id", "position", "word", "upos", "deprel"]]
    assert found.to_numpy().tolist() == expected.to_numpy().tolist()
    assert corpus.sentences == [sentence.metadata["text"].replace("\xa0", " ") for sentence in sentences]
