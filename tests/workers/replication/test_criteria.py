"""Every criterion on graphs drawn by hand: one that is as the paper says, and others that are not."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from topolens.analysis.circuits.outcomes import Intervention
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.settings import MapperSettings
from topolens.analysis.prompts.sequence import Token
from topolens.workers.replication import graph_claims, word_claims
from topolens.workers.replication.prompt_claim import france
from topolens.workers.replication.replicating import CLAIMS


def drawn(*groups):
    """A group is "3 word label nodes": so many tokens, in the nodes named by letters, or `-` for noise."""
    rows, nodes = [], defaultdict(list)
    for group in groups:
        count, word, label, letters, *wrong = group.split()
        for _ in range(int(count)):
            for letter in letters.strip("-"):
                nodes[letter].append(len(rows))
            labels = dict.fromkeys(["role", "function", "upos"], label)
            rows.append({"word": word, "prediction": "wrong" if wrong else "right", **labels})
    size, none = len(rows), np.empty((0, 2), int)
    cloud = Cloud(np.zeros((size, 1)), Corpus(pd.DataFrame(rows), [], none), np.arange(size))
    members = [np.array(nodes[letter]) for letter in sorted(nodes)]
    return Graph(cloud, MapperSettings(eps=1), members, np.zeros(size), none, none, none, (), list)


def held(claim, graphs, verdict="supported", steps=()):
    """`graphs` is one for all layers, or a dictionary by layer."""
    at = (
        (lambda layer: graphs.get(layer, graphs.get("rest")))
        if isinstance(graphs, dict)
        else lambda layer: graphs
    )
    study = SimpleNamespace(
        tuned=at, ball=at, pretrained=at, verdict=lambda _: verdict, trajectory=lambda *_: steps
    )
    return "".join("+" if part.holds else "-" for part in claim(study).parts)


def test_my():
    together = drawn("4 My A ab", "4 my A bc", "6 my A d")
    one = drawn("14 my A a")
    apart = drawn("3 my A ab", "3 my A bc", "4 my A d", "4 my A e")
    assert held(word_claims.my_drifts, {1: one, 12: apart}) == "+++"
    assert held(word_claims.my_drifts, {1: together, 12: together}, "weak") == "---"
    assert held(word_claims.my_drifts, {1: drawn("3 my A a", "11 my A -"), 12: one}) == "---"


def test_pronouns():
    branches = [f"5 {word} A {leaf}z" for word, leaf in zip(word_claims.PRONOUNS, "abcdef", strict=True)]
    assert held(word_claims.pronouns_branch, drawn(*branches)) == "++"
    assert held(word_claims.pronouns_branch, drawn(*branches, "2 his A a")) == "+-"
    assert held(word_claims.pronouns_branch, drawn(*branches, "5 her A y")) == "-+"


def test_as():
    assert held(word_claims.as_splits, drawn("5 as Extent a", "5 as Identity b", "9 as Time b")) == "++"
    assert held(word_claims.as_splits, drawn("5 as Extent ab", "5 as Identity b")) == "-+"
    assert held(word_claims.as_splits, drawn("5 as Extent a", "3 as Identity b", "4 as Identity -")) == "+-"


def test_since():
    def since(*nodes):
        return drawn(
            *(f"4 since {role} {at}" for role, at in zip(word_claims.SINCE_ROLES, nodes, strict=True))
        )

    mixed, path, apart = since("a", "a", "a"), since("ab", "bc", "c"), since("a", "b", "c")
    assert held(word_claims.since_separates, {1: mixed, 6: path, 12: apart}) == "+++"
    assert held(word_claims.since_separates, {1: apart, 6: apart, 12: path}) == "---"
    assert held(word_claims.since_separates, mixed) == "+--"


def test_times():
    apart = drawn("3 from StartTime a", "3 until EndTime b", "3 until EndTime c")
    assert held(word_claims.times_separate, apart, steps=[(1,), (), (2,)]) == "++"
    assert held(word_claims.times_separate, apart, steps=[(1,), (), (0,)]) == "+-"
    assert held(word_claims.times_separate, drawn("3 from StartTime a", "3 until EndTime a")) == "--"


def test_roles_and_confusions():
    pure = ["40 in Locus a", "40 at Time b", "6 to Goal c"]
    assert held(graph_claims.roles_cluster, drawn(*pure, "4 to Locus c wrong")) == "++"
    assert held(graph_claims.roles_cluster, drawn(*pure, "4 to Locus c", "4 in Locus a wrong")) == "+-"
    assert held(graph_claims.roles_cluster, drawn(*pure, "1 in Locus ab")) == "--"


def test_balls_of_single_tokens_do_not_pass_for_pure():
    assert held(graph_claims.balls_cluster, drawn("3 in Locus a", "3 at Time b")) == "+"
    assert held(graph_claims.balls_cluster, drawn(*(f"1 in {ball} {ball}" for ball in "abcdef"))) == "-"


def test_pretrained():
    words = ["big A", "large B", "quick A", "fast B"]
    paired, giant, alone = (
        drawn(*(f"3 {word} {node}" for word, node in zip(words, nodes, strict=True)))
        for nodes in ("aabb", "aaaa", "abcd")
    )
    assert held(graph_claims.pretrained_layers, {1: paired, 4: alone, "rest": giant}) == "++"
    assert held(graph_claims.pretrained_layers, {9: alone, "rest": giant}) == "--"


@pytest.mark.parametrize("claim", CLAIMS)
def test_an_empty_graph_meets_no_criterion(claim):
    assert "+" not in held(claim, drawn("3 my A -", "3 until EndTime -"))


@pytest.mark.parametrize(
    ("scores", "nearest", "change", "expected"),
    [([9, 1, 2], "Abstractive tasks", -0.5, [True] * 3), ([0, 2, 1], "Text generation", -0.15, [False] * 3)],
)
def test_france(scores, nearest, change, expected):
    prompt = [Token(0, "<s>", marker=True), Token(1, "of"), Token(2, " France")]
    saliency = SimpleNamespace(prompt=prompt, scores=np.array([scores], float).T, outputs=[" Paris"])
    ablation = Intervention([], " Paris", change, {"matched": [0.1, -0.1] * 10}, [], 1, 0)
    outcome = france(saliency, SimpleNamespace(types=[(nearest, 0.5), ("Other", 0.1)]), ablation)
    assert [part.holds for part in outcome.parts] == expected
    assert outcome.verdict == ("Replicated" if all(expected) else "Not replicated (0 of 3 criteria met)")
