from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topolens
from tests.planted import cloud_of
from topolens.analysis.agents import trajectories
from topolens.analysis.agents.edits import align, morph, pairs_between, read_sentence
from topolens.analysis.agents.trajectories import trajectory
from topolens.analysis.embeddings.embedding import embed_spans

WORDS = st.lists(st.sampled_from("abcd"), max_size=7)


@cache
def distance(old, new):
    if not old or not new:
        return len(old) + len(new)
    return min(
        distance(old[1:], new[1:]) + (old[0] != new[0]),
        distance(old[1:], new) + 1,
        distance(old, new[1:]) + 1,
    )


def size(old, new):
    return sum(a != b for a, b in pairs_between(old, new)[0])


@given(WORDS, WORDS)
def test_an_alignment_is_as_short_as_can_be(old, new):
    pairs = align(old, new)
    assert ([a for a, _b in pairs if a], [b for _a, b in pairs if b]) == (old, new)
    assert sum(a != b for a, b in pairs) == distance("".join(old), "".join(new))


@given(st.tuples(WORDS, WORDS, WORDS, WORDS), st.integers(1, 12), st.integers(0, 5))
def test_steps_keep_the_focus_word_and_share_the_edits_evenly(parts, steps, seed):
    source, target = (
        ("".join(f"{w} " for w in left), "X", "".join(f" {w}" for w in right))
        for left, right in (parts[:2], parts[2:])
    )
    route, total = [source, *morph(source, target, steps, seed), target], size(source, target)
    sizes = [size(*pair) for pair in pairwise(route)]
    assert all("".join(sentence).split().count("X") == 1 for sentence in route)
    assert len(route) - 2 == max(0, min(steps, total - 1))
    assert sum(sizes) == total
    assert max(sizes) - min(sizes) <= 1


def test_a_typed_sentence_needs_brackets_only_where_there_is_a_choice():
    assert read_sentence(" Go On now ", {"on"}) == ("Go ", "On", " now")
    assert (
        read_sentence("on and [on]", {"on"})
        == read_sentence("on and [[on]]", {"on"})
        == ("on and ", "on", "")
    )
    for text in ("on and on", "upon it"):
        with pytest.raises(topolens.InputError, match="must hold the focus word"):
            read_sentence(text, {"on"})


def test_steps_attach_to_their_nearest_point_within_eps(tiny):
    cloud, graph = tiny.cloud, topolens.ball_mapper(tiny.cloud, eps=tiny.eps * 0.7)
    for step in trajectory(graph, 0, graph.size - 1, 8).steps[1:-1]:
        before, word, _after = step.sentence
        vector = embed_spans(cloud.model, ["".join(step.sentence)], [(len(before), len(before + word))], 1)
        distances = np.linalg.norm(cloud.vectors - vector, axis=1)
        assert step.row == (distances.argmin() if distances.min() <= graph.eps else None)
        assert step.nodes == tuple(node for node, rows in enumerate(graph.nodes) if step.row in rows)


@pytest.fixture
def places(monkeypatch):
    """Two sentences at the ends of a chain of balls, and a model that puts a sentence where `where` says."""

    def follow(where, steps=5):
        rows = [("a b c [on] d e f", None, (0, 1)), ("u v w [on] x y z", None, (20, 1))]
        rows += [(f"filler [on] {number}", None, (number / 4, 1)) for number in range(81)]
        graph = topolens.ball_mapper(replace(cloud_of(rows), model="stand-in", layer=1), eps=1.1)
        monkeypatch.setattr(
            trajectories,
            "vectors_of",
            lambda cloud, usages, store: np.array([(where(each.text.split()), 1) for each in usages]),
        )
        return trajectory(graph, 0, 1, steps)

    return follow


def test_trajectories_that_cross_in_one_place_are_supported(places):
    found = places(lambda words: 19 if "x" in words else 1)
    last, first = found.crossing
    assert ("d", "x") in found.steps[first].words
    assert (found.verdict, first - last) == ("supported", 1)
    assert "“d” becomes “x”" in found.explanation.text


def test_a_crossing_in_one_leap_is_weak(monkeypatch, places):
    def barely_changed(source, target, steps, seed):
        return [(f"{seed} b c ", "on", " d e f")]

    monkeypatch.setattr(trajectories, "morph", barely_changed)
    found = places(lambda words: 1)
    assert (found.verdict, found.explanation.checks[0].score) == ("weak", 1)


def test_trajectories_that_cross_anywhere_are_not(places):
    found = places(lambda words: np.random.default_rng(list(map(ord, "".join(words)))).uniform(0, 20))
    assert found.verdict == "unsupported"


def test_a_person_s_steps_are_followed_as_typed(places):
    found = places(lambda words: 99 if "far" in words else 6, ["a b c on d e", "far on away"])
    assert [(step.size, bool(step.nodes)) for step in found.steps] == [
        (0, True),
        (1, True),
        (5, False),
        (6, True),
    ]
    assert "1 of 2 steps is unattached." in found.explanation.text


def test_bad_requests_name_their_cause(tiny, planted):
    for arguments, cause in [
        ((tiny, 0, 0), "two different"),
        ((tiny, 0, 10**6), "row"),
        ((tiny, 0, 1, 0), "1 to 40"),
        ((planted, 0, 1), "no model"),
    ]:
        with pytest.raises(topolens.InputError, match=cause):
            trajectory(*arguments)
