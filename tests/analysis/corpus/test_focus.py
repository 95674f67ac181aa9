import pytest

from topolens import InputError
from topolens.analysis.corpus.focus import typed_sentence

UNCLEAR = "sentence,focus,sense\nWe met on Friday,on,Time\nOn and on,on,Manner\nLondon calling,on,Locus\n"


@pytest.mark.parametrize(
    ("sentence", "focus", "expected"),
    [
        ("Since May it rains", "since", ("", "Since", " May it rains")),
        ("In time, in tune", "In", ("", "In", " time, in tune")),
        ("Stand in front of me", "in front of", ("Stand ", "in front of", " me")),
        ("It is Ann’s hat", "'s", ("It is Ann", "’s", " hat")),
        ("We don't go", "n't", ("We do", "n't", " go")),
        ("On and [on] [sic]", "on", ("On and ", "on", " [sic]")),
        ("He [sic] went in", "in", ("He [sic] went ", "in", "")),
        ("Go [ in ] now", "", ("Go ", "in", " now")),
        ("Go [in] now [12]", "", ("Go ", "in", " now [12]")),
        ("我在家里", "在", ("我", "在", "家里")),
    ],
)
def test_the_focus_is_found(read, sentence, focus, expected):
    corpus = read(f"sentence\tfocus\n{sentence}\t{focus}\n")
    assert [corpus.context(token) for token in corpus.select()] == [expected]


def test_an_absent_or_ambiguous_focus_is_refused_with_its_line(read):
    with pytest.raises(InputError, match=r"2\. Line 3: “on” occurs 2 times.*Line 4: “on” is not a word"):
        read(UNCLEAR)


def test_unclear_rows_can_be_kept_without_a_focus(read):
    corpus = read(UNCLEAR, keep_unclear=True)
    assert (len(corpus.sentences), corpus.tokens["sense"].dropna().tolist()) == (3, ["Time"])
    assert "Line 3" in corpus.notices[0]


def test_a_forgotten_bracket_is_reported(read):
    with pytest.raises(InputError, match="Line 4: no focus word"):
        read("sentence\nGo [in]\nGo [on]\nGo up\n")


def test_rare_brackets_are_text_and_labels_go_to_every_word(read):
    corpus = read("text,genre\nHe [sic] left,a\nGo on,b\nGo up,c\n")
    assert corpus.sentences[0] == "He [sic] left"
    assert len(corpus.select()) == corpus.tokens["genre"].count() == 9
    assert "1 of 3" in corpus.notices[0]
    assert read("text\nHe [sic] left\n", brackets=False).sentences == ["He [sic] left"]


def test_a_typed_sentence():
    assert typed_sentence("  We met [on] Friday ") == ("We met on Friday", 7, 9)
    assert typed_sentence("We met on Friday", "on") == ("We met on Friday", 7, 9)
    for typed in ("We met on Friday", "[We] met [on] Friday", "We [ ] met", ""):
        with pytest.raises(InputError, match="Mark one word"):
            typed_sentence(typed)
