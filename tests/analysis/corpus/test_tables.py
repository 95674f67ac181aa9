import csv
import datetime
import gzip
import io
import json
import unicodedata

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topolens import InputError, read_corpus

ROWS = [
    ["sentence", "focus", "sense"],
    ["The café, they say, is open until nine.", "until", "EndTime"],
    ['Renée’s "home" since May; really.', "since", "Début"],
]


def written(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


SAVED = {
    **{f"separator {mark!r}": written(delimiter=mark).encode() for mark in ";\t|"},
    **{name: written().encode(name) for name in ("cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    **{f"line end {end!r}": written(lineterminator=end).encode() for end in ("\r\n", "\r", "\r\r\n")},
    "header case": written([[" SENTENCE", "Focus Word ", "Sense"], *ROWS[1:]]).encode(),
    "blank rows": written([[], ROWS[0], ["", "", ""], ROWS[1], [" "], ROWS[2], []]).encode(),
    "title": written([["Text"], ["Exported", "2024"], [], *ROWS]).encode(),
    "group names": written([["Sentence", "", "Labels"], *ROWS]).encode(),
    "separator hint": f"sep=;\n{written(delimiter=';')}".encode(),
    "empty last column": written([[*row, ""] for row in ROWS]).encode(),
    "two files joined": written([*ROWS[:2], ROWS[0], ROWS[2]]).encode(),
    "code fence": f"```csv\n{written()}```\n".encode(),
    "decomposed accents": unicodedata.normalize("NFD", written()).encode(),
    "gzip": gzip.compress(written().encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_ordinary_ways_to_save_read_the_same(way, read):
    clean, other = read(written()), read_corpus(SAVED[way], name="A.CSV")
    pd.testing.assert_frame_equal(other.tokens, clean.tokens)
    assert other.sentences == clean.sentences == [row[0] for row in ROWS[1:]]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Мы встретились в пятницу вечером."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy."),
        ("cp1253", "Συναντηθήκαμε την Παρασκευή το βράδυ."),
        ("cp932", "今日は天気がいいですね。"),
        ("gbk", "今天天气很好，我们去公园。"),
    ],
)
def test_other_windows_code_pages(encoding, text):
    assert read_corpus(("sentence\n" + f"{text}\n" * 100).encode(encoding), name="a.csv").sentences[0] == text


def test_a_named_encoding_overrules_the_guess():
    assert read_corpus("sentence\nkůň\n".encode("cp1250"), encoding="cp1250").sentences == ["kůň"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ('sentence_id\tword\n1\t"\n1\tHi\n1\t"\n', ['" Hi "']),
        ('sentence_id\tword\n1\t""""\n1\tHi\n', ['" Hi']),
        ('text\tx\n"Come in\ta\nand sit."\tb\n', ['"Come in', 'and sit."']),
        ('text\tx\n"Hi"\ta\nHe said "no"\tb\n', ['"Hi"', 'He said "no"']),
        ("sentence\nWell, no; never.\n", ["Well, no; never."]),
        ("sentence\nText, she said\n", ["Text, she said"]),
        ("sentence,word\nUp!,Up\nWe met on Friday,on\n", ["Up!", "We met on Friday"]),
        ("Sentence #,Word\nSentence: 1,We\n,met\nSentence: 2,Bye\n", ["We met", "Bye"]),
        ("sentence,word\n1,We\n1,met\n2,Bye\n", ["We met", "Bye"]),
        ("sentence,word\nWe met,We\nWe met,met\nBye,Bye\n", ["We met", "Bye"]),
        ("sent_id,text\n1,We\n1,met\n1,up\n1,today\n", ["We met up today"]),
        ("word,tag\nWe,A\nmet,B\n\nBye,C\n", ["We met", "Bye"]),
        ("position,word\n1,We\n2,met\n1,Bye\n", ["We met", "Bye"]),
        ("doc_id,sentence_id,word\na,1,We\na,1,met\nb,1,Bye\n", ["We met", "Bye"]),
        ("tokens,tags\nWe met,A B\nBye now,C D\n", ["We met", "Bye now"]),
        ("We\tPRP\nmet\tVBD\n\nText\tNN\nme\tPRP\n", ["We met", "Text me"]),
    ],
)
def test_layouts(read, text, sentences):
    corpus = read(text)
    assert corpus.sentences == sentences
    assert corpus.tokens["sentence_id"].nunique() == len(sentences)


def test_an_id_that_comes_back_starts_another_sentence(read, column):
    corpus = read("sentence_id,word\n1,We\n1,met\n2,So\n2,long\n1,Bye\n1,now\n")
    assert corpus.sentences == ["We met", "So long", "Bye now"]
    assert column(corpus, "sentence_id")[-1] == "1 (2)"
    assert "Line 6" in corpus.notices[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("sentence,sense\n", "no rows"),
        ("utterance,sense\nHi there,a\n", "The columns are: utterance, sense"),
        ("id,tok,tag\n1,a,X\n1,word,X\n1,b,X\n", "The columns are: id, tok, tag"),
        ("sentence,sense\nWell, no,a\n", "Line 2 has 3 cells, but the header has 2"),
        ('sentence,sense\nok,a\n"Never closed,a\nmore,b\n', "Line 3: the quote marks"),
        ('sentence_id,word,tag\n1,",P\n1,Hi,X\n1,",P\n', "Line 2: the word runs over several lines"),
        ("sentence_id,word\n1,a\n1,\n", "Line 3 has no word"),
        ("sentence_id,word\n1,a\n1,b\n,c\n", "Line 4 has no sentence id"),
        ("sentence,sense\nHi,a\n,b\n", "Line 3 has no sentence"),
        ("word,tag\nWe,A\nmet,B\n", "Nothing says where the sentences end"),
        ("sentence_id,word\n1,a\n2,a\n1,b\n2,b\n1,c\n2,c\n", "scattered"),
        ("sentence_id,position,word\n1,1,a\n1,3,c\n1,2,b\n", "Line 4: the word is out of order"),
        ('{"tokens": ["a", "b"], "pos": ["X"]}', "Line 1 has 2 tokens but 1 values in “pos”"),
        ('{"text": "a"}\n{"text": }', "Line 2 is not valid JSON"),
        ('{"text": "a"}\n{"text": "\\ud83d"}', "Line 2: “text” holds half"),
        ('{"text": {"0": "We met", "1": "Bye"}}', "nested JSON"),
        ('{"text": ["We met on Friday.", "It was wet."]}', "hold sentences, not words"),
        ('{"text": "a"}\n3', "Line 2 is not a JSON object"),
    ],
)
def test_refusals_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_user_corrects_the_columns(read):
    text = "Utterance,Target,Notes,Text,Kind\nWe met on Friday,on,long,novel,Time\n"
    corpus = read(text, columns={"UTTERANCE": "sentence", "target": "focus", "Notes": None, "Kind": "Sense"})
    assert corpus.attributes == ["focus", "text", "sense"]
    assert corpus.context(corpus.select()[0]) == ("We met ", "on", " Friday")
    assert read("Hi there,a\nBye,b\n", header=False, columns={"column 1": "sentence"}).sentences == [
        "Hi there",
        "Bye",
    ]
    with pytest.raises(InputError, match="no column “nope”"):
        read(text, columns={"nope": "word"})
    with pytest.raises(InputError, match="option “colums”"):
        read(text, colums={})


def test_no_column_is_lost_to_a_name_in_use(read):
    corpus = read("sentence,position,Tag,tag,\nHi,initial,a,b,c\n")
    assert corpus.tokens.iloc[0].tolist() == ["1", 0, "Hi", "initial", "a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "sentence_id,word,focus\n1,We,0\n1,met,1\n",
        "sentence_id,word,focus\n1,We,\n1,met,met\n",
        "sentence_id,word,focus\n1,We,met\n1,met,met\n",
        '{"tokens": ["We", "met"], "focus": "met"}',
        '{"tokens": ["We", "met"], "focus": [false, true]}',
        "sentence,word\nWe met,met\n",
    ],
)
def test_ways_to_give_the_focus(read, column, text):
    assert column(read(text), "focus") == [None, "met"]


def test_json_keeps_numbers_as_typed_and_gaps_as_missing(read, column):
    corpus = read(
        '{"Tokens": ["a", 3.10], "id": 7, "meta": {"x": "y"}}\n{"tokens": ["b"], "pos": ["X"]}', "a.jsonl"
    )
    assert column(corpus, "word") == ["a", "3.10", "b"]
    assert column(corpus, "sentence_id") == ["7", "7", "2"]
    assert column(corpus, "pos") == [None, None, "X"]
    assert column(corpus, "meta") == ['{"x": "y"}', '{"x": "y"}', None]


def test_class_labels_from_the_hub_get_their_names(column):
    features = {"ner": {"feature": {"names": ["O", "B-PER"], "_type": "ClassLabel"}, "_type": "List"}}
    table = pa.table({"tokens": [["Ann", "left", "?"]], "ner": [[1, 0, -1]], "score": [float("nan")]})
    saved = io.BytesIO()
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), saved
    )
    corpus = read_corpus(saved.getvalue())
    assert column(corpus, "ner") == ["B-PER", "O", None]
    assert column(corpus, "score") == [None] * 3


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_gives_what_its_cells_show():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Words")
    for row in [
        ["Sentence ID", "Word"],
        [1, 7],
        [1, True],
        [1, 3.1],
        [1, datetime.date(2024, 5, 1)],
        [1, 0.5],
    ]:
        sheet.append(row)
    sheet["B2"].number_format, sheet["B4"].number_format, sheet["B6"].number_format = "000", "0.00", "0%"
    corpus = read_corpus(saved(book))
    assert corpus.sentences == ["007 TRUE 3.10 2024-05-01 50%"]
    assert corpus.notices == ("Only the sheet “Words” was read.",)


def test_two_sheets_of_sentences_need_a_choice():
    book = openpyxl.Workbook()
    for name in ("One", "Two"):
        sheet = book.create_sheet(name)
        sheet["A1"], sheet["A2"] = "sentence", name
    with pytest.raises(InputError, match="“One”, “Two”"):
        read_corpus(saved(book))
    assert read_corpus(saved(book), sheet="two").sentences == ["Two"]
