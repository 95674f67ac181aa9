import csv
import io
import subprocess
import sys

import pandas as pd
import pytest

from topolens import InputError
from topolens.analysis.corpus import corpus as stored
from topolens.analysis.corpus.preview import preview_corpus
from topolens.analysis.corpus.spreadsheet import to_csv

WORDS = 'sentence_id,word,UPOS,role\n1,As,SCONJ,Time\n1,we,PRON,\n1,",",PUNCT,\n1,as,ADP,Identity\n'


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (None, [0, 1, 2, 3]),
        ("Role", [0, 3]),
        ("upos = adp, pron", [1, 3]),
        ("word=AS", [0, 3]),
        ("word=,", [2]),
    ],
)
def test_select(read, where, kept):
    assert read(WORDS).select(where).tolist() == kept


@pytest.mark.parametrize("where", ["sense", "upos=VERB"])
def test_a_selection_of_nothing_lists_the_attributes(read, where):
    with pytest.raises(InputError, match="word, upos, role"):
        read(WORDS).select(where)


def test_the_focus_is_the_default_selection(read):
    corpus = read("sentence\nGo [in] now\n")
    assert (corpus.select().tolist(), corpus.select("*").tolist()) == ([1], [0, 1, 2])


def test_a_newer_stored_form_is_refused(read, monkeypatch):
    data = read(WORDS).to_bytes()
    monkeypatch.setattr(stored, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer version"):
        stored.Corpus.from_bytes(data)


def test_exported_text_cannot_be_a_formula():
    frame = pd.DataFrame({"=name": ["=1+1", " @x", "-2+3", "a;=1", None], "score": [-1.5, 0, 1, 2, 3]})
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' @x", "'-2+3", "a;=1", ""]
    assert rows[1][1] == "-1.5"
    assert frame.iloc[0, 0] == "=1+1"


def test_the_preview_shows_what_was_understood(inputs):
    preview = preview_corpus(inputs / "title-and-semicolons.csv")
    assert (preview.format, preview.sentences, preview.words, preview.focus_words) == ("csv", 3, 25, 3)
    assert [column.role for column in preview.columns] == ["sentence", "focus", "attribute"]
    assert preview.first_sentences[0].focus == "until"
    assert (preview.attributes[1].name, preview.attributes[1].distinct) == ("sense", 3)


def test_a_failed_preview_still_offers_the_columns():
    preview = preview_corpus(b"utterance,sense\nHi there,a\n", name="a.csv")
    assert "No column is named" in preview.error
    assert [(column.name, column.examples) for column in preview.columns] == [
        ("utterance", ["Hi there"]),
        ("sense", ["a"]),
    ]


def test_the_readers_do_not_import_torch():
    code = (
        "import sys; from topolens.analysis.corpus import preview, vectors; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
