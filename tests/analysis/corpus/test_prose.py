import textwrap

import pytest

from topolens import InputError, read_corpus

SENTENCES = [
    "Dr. Okafor left the clinic at 5.30 and walked along the river towards the old bridge.",
    "Text, she thought, would have been easier than a call.",
    "By the time that she reached the other side of the water it had begun to rain again.",
]


@pytest.mark.parametrize(
    "text",
    [
        " ".join(SENTENCES),
        "\n".join(SENTENCES),
        "\n\n".join(SENTENCES),
        textwrap.fill(" ".join(SENTENCES), 60),
    ],
)
def test_sentences_are_found_however_the_lines_run(text):
    assert read_corpus(text.encode()).sentences == SENTENCES


@pytest.mark.parametrize(
    "lines",
    [
        [
            "the cat sat on the mat by the kitchen door all day",
            "a dog came by and looked at it for a long while",
        ],
        ["Text, as they say", "Is all there is"],
        ["Today I left .", "Then I slept ."],
        ["The BBC called", "The NHS answered"],
        ["We met on Friday", "They left on Monday"],
    ],
)
def test_lines_without_full_stops_stay_apart(read, lines):
    assert read("\n".join(lines), "a.txt").sentences == lines


def test_a_stray_quote_mark_does_not_swallow_the_page(read):
    sentences = ['The 12" record skipped.', *SENTENCES * 3, '"Stop it!" she said.', "He did."]
    assert read(" ".join(sentences), "a.txt").sentences == sentences


def test_a_line_can_be_declared_one_sentence(read):
    assert read("Stop. Now.\nGo.", format="lines").sentences == ["Stop. Now.", "Go."]


def test_pasted_text_may_mark_its_focus(read):
    corpus = read("We met [on] Friday [at] noon. It rained.", "")
    assert corpus.sentences == ["We met on Friday at noon.", "It rained."]
    assert corpus.tokens["focus"].dropna().tolist() == ["on", "at"]


def test_a_pasted_table_is_a_table(read):
    assert read("Sentence\tSense\nGo [in]\tGoal\n", "").attributes == ["focus", "sense"]


def test_automatic_tags_are_marked_as_model_labelled(read, column):
    corpus = read("The children were running to school.", "a.txt", tag=True)
    assert column(corpus, "lemma")[:4] == ["the", "child", "be", "run"]
    assert column(corpus, "upos")[:4] == ["DET", "NOUN", "AUX", "VERB"]
    assert corpus.from_bytes(corpus.to_bytes()).model_labelled == ("upos", "lemma")


def test_automatic_tags_refuse_another_language(read):
    with pytest.raises(InputError, match="for English"):
        read("Wir trafen uns gestern Abend zufällig wieder.", "a.txt", tag=True)


def test_automatic_tags_mostly_agree_with_a_treebank(shared_data):
    tokens = read_corpus(shared_data / "en_ewt-ud-dev.conllu", tag=True).tokens
    assert (tokens["auto upos"] == tokens["upos"]).mean() > 0.87
    assert (tokens["auto lemma"].str.lower() == tokens["lemma"].str.lower()).mean() > 0.96
