import pytest

from topolens import InputError
from topolens.analysis.corpus import conll


def treebank(*rows):
    return "".join("\t".join([*row.split(), *"_" * 8][:10]) + "\n" if row else "\n" for row in rows)


def test_the_2003_named_entities(read, column):
    text = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\n# # O O\nwins VBZ B-VP O\n\nAnn NNP B-NP B-PER\n"
    corpus = read(text, "eng.train")
    assert corpus.sentences == ["EU # wins", "Ann"]
    assert corpus.attributes == ["pos", "chunk", "ner"]
    assert column(corpus, "ner") == ["B-ORG", "O", "O", "B-PER"]


def test_the_groningen_meaning_bank(read, column):
    text = "Crowds\tNNS\tcrowd\tO\t1\nin\tIN\tin\tO\t0\nRome\tNNP\trome\tgeo-nam\t1\n\nYes\tUH\tyes\tO\t0\n"
    corpus = read(text.replace("UH", "RB"), "en.tags")
    assert corpus.sentences == ["Crowds in Rome", "Yes"]
    assert corpus.attributes == ["pos", "lemma", "ner", "column 5"]


def test_numbered_words_with_comments(read, column):
    corpus = read("# sent_id = a\n# text = Hi Ann\n1\tHi\tO\n2\tAnn\tB-PER\n\n1\tBye\tO\n", "a.iob2")
    assert column(corpus, "sentence_id") == ["a", "a", "2"]
    assert column(corpus, "word") == ["Hi", "Ann", "Bye"]


def test_conllu_plus_names_its_columns(read, column):
    corpus = read("# global.columns = ID FORM PARSEME:MWE\n1\tgive\t1:VPC\n2\tup\t_\n", "a.txt")
    assert column(corpus, "parseme:mwe") == ["1:VPC", None]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\n", "\t\r\n"),
    ],
)
def test_word_numbers_keep_sentences_apart_however_the_file_was_pasted(read, change):
    assert read(change(treebank("1 We", "2 met", "", "1 Bye")), "a.conllu").sentences == ["We met", "Bye"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1 a", "3 c"], "Line 2 is word 3, where word 2 is due"),
        (["1 a", "x c"], "Line 2 starts with “x”"),
        (["1-2 ab", "1 a", "", "1 c"], "Line 1: the words of this range"),
        (["1 a", "2-3 bc"], "Line 2: the words of this range"),
        (["# nothing"], "comments but no words"),
    ],
)
def test_a_broken_treebank_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(treebank(*rows), "a.conllu")


def test_blocks_do_not_show_in_the_result(read, monkeypatch):
    text = ("# sent_id = a\n" + treebank("1-2 zum", "1 zu", "2 dem", "")) * 3
    whole = read(text, "a.conllu")
    monkeypatch.setattr(conll, "_BLOCK_BYTES", 7)
    assert read(text, "a.conllu").tokens.equals(whole.tokens)
    assert whole.tokens["sentence_id"].unique().tolist() == ["a", "a (2)", "a (3)"]
    with pytest.raises(InputError, match="Line 16 has 2 columns"):
        read(text + "1\tcut", "a.conllu")
