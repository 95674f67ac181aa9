from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planted_claims import plant
from topolens.analysis.agents.explanation import Claim
from topolens.analysis.narratives.checking import check_claim
from topolens.analysis.narratives.facts import Facts, Series, figure

WORDS = Series(
    "score", "score", list("abcde"), ["the", "Tower", "of", "the", "x"], [0.1, 0.427, -0.2, 0.3, 0.1]
)
CHANCE = Series("chance", "chance", ["p"], ["Paris"], [0.956], percent=True)


def layers(id, values):
    keys = [str(at) for at in range(len(values))]
    return Series(id, id, keys, [f"layer {key}" for key in keys], values, order="layers")


FACTS = Facts(
    "test",
    "",
    [WORDS, CHANCE, layers("norm", [1, 5, 3, 9, 1234, 800]), layers("hump", [1, 9, 8, 1, 1, 1.1])],
    links={("b", "c")},
)


@pytest.mark.parametrize(
    ("kind", "series", "data", "verdict"),
    [
        ("value", "score", {"item": "Tower", "value": "0.43"}, True),
        ("value", "score", {"item": "tower", "value": "0,4"}, True),
        ("value", "score", {"item": "Tower", "value": "0.42"}, False),
        ("value", "score", {"item": "Tower", "value": "0.40", "approximate": True}, True),
        ("value", "score", {"item": "Tower", "value": "0.50", "approximate": True}, False),
        ("value", "score", {"item": "of", "value": "−0.2"}, True),
        ("value", "score", {"item": "of", "value": "0.2"}, False),
        ("value", "score", {"item": "the", "value": "0.3"}, True),
        ("value", "score", {"key": "a", "value": "0.3"}, False),
        ("value", "score", {"item": "giraffe", "value": "0.3"}, False),
        ("value", "score", {"item": "Paris", "value": "0.3"}, None),
        ("value", "score", {"item": "Tower", "value": "high"}, None),
        ("value", "chance", {"item": "Paris", "value": "96 %"}, True),
        ("value", "chance", {"item": "Paris", "value": "0.96%"}, False),
        ("value", "norm", {"item": "layer 4", "value": "1,234"}, True),
        ("rank", "score", {"item": "Tower", "rank": 1, "end": "highest"}, True),
        ("rank", "score", {"item": "Tower", "rank": 2, "end": "highest"}, False),
        ("rank", "score", {"item": "Tower", "rank": 2, "end": "highest", "within": True}, True),
        ("rank", "score", {"item": "x", "rank": 4, "end": "highest"}, True),
        ("rank", "score", {"item": "of", "rank": 1, "end": "lowest"}, True),
        ("rank", "score", {"item": "of", "rank": 0, "end": "lowest"}, None),
        ("rank", "score", {"item": "of"}, None),
        ("rank", "norm", {"item": "layer 12", "rank": 1, "end": "highest"}, False),
        ("comparison", "score", {"item": "Tower", "relation": "higher", "other": "of"}, True),
        ("comparison", "score", {"item": "Tower", "relation": "lower", "other": "of"}, False),
        ("comparison", "score", {"item": "of", "relation": "higher", "value": "0"}, False),
        ("comparison", "score", {"item": "the", "relation": "higher", "other": "the"}, None),
        ("trend", "norm", {"direction": "rises"}, True),
        ("trend", "norm", {"direction": "falls"}, False),
        ("trend", "norm", {"direction": "falls", "item": "layer 4", "other": "layer 5"}, True),
        ("trend", "hump", {"direction": "rises"}, None),
        ("trend", "score", {"direction": "rises"}, None),
        ("position", "norm", {"part": "late"}, True),
        ("position", "norm", {"part": "middle"}, False),
        ("position", "norm", {"part": "early", "item": "layer 1"}, True),
        ("link", "score", {"item": "Tower", "other": "of"}, True),
        ("link", "score", {"item": "of", "other": "Tower"}, False),
        ("semantic", None, {}, None),
        ("value", "unknown", {"item": "Tower", "value": "1"}, None),
    ],
)
def test_verdicts(kind, series, data, verdict):
    check = check_claim(Claim(kind, "", {"series": series, **data}), FACTS)
    assert check.passed is verdict
    assert check.summary


def test_a_contradiction_points_at_the_claimed_and_the_true_item():
    check = check_claim(
        Claim("rank", "", {"series": "score", "item": "of", "rank": 1, "end": "highest"}), FACTS
    )
    assert check.data == {"series": "score", "keys": ["c", "b"]}
    assert "number 5 of 5" in check.summary
    assert "“Tower” 0.427" in check.summary


@given(st.floats(-1e6, 1e6, allow_subnormal=False, width=32), st.booleans())
def test_a_figure_as_shown_is_verified(value, percent):
    series = Series("s", "s", ["k"], ["n"], [value], percent)
    claim = Claim("value", "", {"series": "s", "key": "k", "value": series.shown(0)})
    assert check_claim(claim, Facts("test", "", [series])).passed
    assert "e" not in figure(value)


@pytest.mark.parametrize("seed", range(10))
def test_planted_errors_are_caught_and_their_twins_pass(seed):
    random = Random(seed)
    words = Series("s", "s", list("abcdef"), list("uvwxyz"), [random.gauss(0, 1) for _ in range(6)])
    facts = Facts("test", "", [words, layers("norm", [at + 1 + 3 * random.random() for at in range(12)])])
    pairs = list(plant(facts, random))
    assert len({pair.error for pair in pairs}) == 5
    for pair in pairs:
        assert (check_claim(pair.true, facts).passed, check_claim(pair.false, facts).passed) == (True, False)
