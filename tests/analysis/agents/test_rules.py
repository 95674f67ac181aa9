import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolens.analysis.agents.rules import holds, parse_rule
from topolens.errors import InputError

LABELS = {"role": {"Time", "Locus"}, "upos": {"NOUN", "VERB"}}
FACTS = {("word", "for"), ("next", ","), (".role", "Time"), ("next.upos", "NOUN"), ("place", "early")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("word=for", True),
        ("Word == “FOR”", True),
        ("word = 'to', 'for'", True),
        ('next = ","', True),
        ("role != time", False),
        ("next.upos = noun AND place = early", True),
        ("previous.upos = NOUN", False),
        ("word = for or word = to and role = Locus", True),
        ("(word = for or word = to) and role = Locus", False),
        ("not word = for or role = Time", True),
        ("word = and, or, not", False),
    ],
)
def test_rules_mean_what_they_say(text, expected):
    assert holds(parse_rule(text, LABELS), FACTS) is expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a field"),
        ("they are about time", "needs “=” where it has “are”"),
        ("sense = Time", "no field “sense”.*role, upos"),
        ("role = Tiem", "No token has role “Tiem”.*Time"),
        ("place = middle", "No token has place"),
        ("(word = for", "needs “\\)”"),
        ("word = for to", "“and” or “or”"),
        ("(" * 500 + "word = a", "nested"),
        ("word = " + "a" * 3000, "at most 2000"),
    ],
)
def test_a_slip_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_rule(text, LABELS)


@given(
    st.recursive(
        st.sampled_from(["T", "F"]),
        lambda inner: st.one_of(
            st.builds("not {}".format, inner),
            st.builds("({})".format, inner),
            st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner),
        ),
        max_leaves=6,
    )
)
def test_precedence_is_python_s(formula):
    rule = parse_rule(formula.replace("T", "word = for").replace("F", "word = to"), LABELS)
    assert holds(rule, FACTS) == eval(formula, {"T": True, "F": False})
