from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import roc_auc_score

import topolens
from tests.planted import CLUSTERS, SIZE, cluster, drift
from topolens.analysis.agents import masked
from topolens.analysis.agents.candidates import candidates
from topolens.analysis.agents.consistency import gist, statement
from topolens.analysis.agents.explaining import hypothesis
from topolens.analysis.agents.explanation import Check
from topolens.analysis.agents.heldout import concordance
from topolens.analysis.agents.store import MemoryStore
from topolens.analysis.agents.verifying import verdict_of
from topolens.analysis.embeddings import embedding
from topolens.analysis.loading import load_sentence_encoder
from topolens.analysis.model_names import DEFAULT_ENCODER


def verdict(explanation, *elements):
    return topolens.verify(explanation, *elements).verdict


def largest_node(graph):
    return graph.node(int(np.argmax([len(rows) for rows in graph.nodes])))


def test_own_explanations_pass_and_swapped_ones_fail(planted):
    nodes = [cluster(planted, name) for name in CLUSTERS]
    assert {verdict(topolens.explain(node), node) for node in nodes} == {"supported"}
    assert {verdict(topolens.explain(donor), node) for donor, node in permutations(nodes, 2)} == {
        "unsupported"
    }


def test_an_explanation_holds_on_any_element_that_it_is_true_of(planted):
    halves = planted.tokens(range(2 * SIZE, 2 * SIZE + 25)), cluster(planted, "place")
    assert verdict(topolens.explain(halves[0]), halves[1]) == "supported"


def test_edited_text_does_not_inherit_the_verdict(planted):
    node = cluster(planted, "time")
    own = topolens.explain(node)
    assert verdict(replace(own, text="These words are used in sentences."), node) == "unsupported"
    assert verdict("These words are used in sentences.", node) == "unsupported"
    assert verdict(replace(own, text=own.text + " They are all about cats."), node) == "weak"
    assert verdict(replace(own, text="It is false that: " + own.text), node) == "weak"
    assert verdict(replace(own, text=statement(own)), node) == "supported"


def test_the_direction_is_what_is_verified(planted):
    start, end = drift(planted)
    a, b = planted.path(start, end).nodes[1:3]
    for join, ends in ((planted.path, (start, end)), (planted.edge, (a, b))):
        explanation = topolens.explain(join(*ends))
        assert verdict(explanation, join(*ends)) == "supported"
        assert verdict(explanation, join(*ends[::-1])) == "unsupported"
    pooled = topolens.explain(planted.tokens(planted.path(start, end).rows))
    assert verdict(pooled, planted.path(start, end)) == "unsupported"


def test_a_claim_of_no_change_can_fail(planted):
    path = planted.path(*drift(planted))
    steady = topolens.explain(replace(path, parts=(path.rows[::2], path.rows[1::2])))
    assert "No change along the path" in steady.text
    assert verdict(steady, path) == "unsupported"


def test_comparisons_are_verified_in_their_order(planted):
    time, gift = cluster(planted, "time"), cluster(planted, "gift")
    explanation = topolens.explain(time, gift)
    assert verdict(explanation, time, gift) == "supported"
    assert verdict(explanation, gift, time) == "unsupported"
    assert verdict(explanation, time) != "supported"
    halves = planted.tokens(time.rows[::2]), planted.tokens(time.rows[1::2])
    assert verdict(topolens.explain(*halves), *halves) == "weak"


def test_two_paths_are_compared_by_their_drift(planted):
    start, end = drift(planted)
    paths = planted.path(start, end), planted.path(end, start)
    checks = topolens.verify(topolens.explain(*paths), *paths).checks
    assert [check.passed for check in checks if check.name == "direction"] == [True, True]
    assert verdict(topolens.explain(*paths), *paths[::-1]) == "unsupported"


def test_a_handful_of_tokens_is_too_few(planted):
    few = planted.tokens(range(6))
    assert verdict(topolens.explain(few), few) == "too few"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("sense = duration", "supported"),
        ("WORD = For and next = hours, days", "supported"),
        ("word = my", "unsupported"),
        ("not word = zebra", "unsupported"),
    ],
)
def test_a_person_s_rule_faces_the_same_test(planted, rule, expected):
    node = cluster(planted, "time")
    assert verdict(hypothesis(rule, node), node) == expected


def test_naming_the_word_is_weak_where_the_nearest_outsiders_share_it(planted):
    some = planted.tokens(range(SIZE // 2))
    assert verdict(hypothesis("word = for", some), some) == "weak"


def test_a_rule_about_a_path_claims_a_rise(planted):
    path = planted.path(*drift(planted))
    assert [verdict(hypothesis(f"word = {word}", path), path) for word in ("down", "up")] == [
        "supported",
        "unsupported",
    ]


@given(st.lists(st.integers(0, 3), min_size=8, max_size=30), st.integers(1, 7))
def test_concordance_is_the_area_under_the_roc_curve(scores, ones):
    groups = np.arange(len(scores)) < ones
    assert concordance(np.array(scores), groups.astype(int))[0] == pytest.approx(
        roc_auc_score(groups, scores)
    )


def test_the_control_counts_and_the_paper_s_score_does_not():
    passed = [Check("fit", True, "", 0.9), Check("held-out", True, "", 0.9)]
    assert (
        verdict_of([*passed, Check("consistency", False, "", 0.5), Check("control", True, "")]) == "supported"
    )
    assert verdict_of([*passed, Check("consistency", True, "", 0.99), Check("control", False, "")]) == "weak"


def test_perturbations_follow_the_paper(tiny):
    node, cloud = largest_node(tiny), tiny.cloud
    explanation = topolens.explain(node)
    result = topolens.verify(explanation, node, store=MemoryStore())
    assert len(result.perturbations) == 20
    members = cloud.vectors[node.rows]
    for tried in result.perturbations:
        original = "".join(tried.original).split()
        assert len(set(tried.versions)) == 5
        assert {word for _before, word, _after in tried.versions} == {tried.original[1]}
        for version in tried.versions:
            assert sum(old != new for old, new in zip(original, "".join(version).split(), strict=True)) == 1
        spans = [(len(before), len(before + word)) for before, word, _after in tried.versions]
        vectors = embedding.embed_spans(cloud.model, list(map("".join, tried.versions)), spans, cloud.layer)
        staying = np.flatnonzero(cdist(vectors, members).mean(axis=1) < pdist(members).mean())
        assert tried.kept == (staying[0] if len(staying) else None)
    assert result.second.evidence["members"] == [round(20 * result.share_kept)]  # no gap is filled
    texts = [gist(explanation), gist(result.second)]
    encoder = load_sentence_encoder("sentence-transformers/all-MiniLM-L6-v2")
    assert result.consistency == pytest.approx(1 - pdist(encoder.encode(texts), "cosine")[0], abs=1e-4)
    assert len(result.checks[-1].data["scores"]) >= 3


def test_another_graph_reuses_the_perturbations(tiny, monkeypatch):
    store, rows = MemoryStore(), largest_node(tiny).rows
    first = topolens.verify("Anything.", tiny.tokens(rows), store=store)
    monkeypatch.setattr(masked, "fill", None)
    monkeypatch.setattr(embedding, "embed_spans", None)
    other = topolens.mapper(tiny.cloud, intervals=3)
    assert topolens.verify("Anything.", other.tokens(rows), store=store).perturbations == first.perturbations


def test_candidates_come_best_first(tiny):
    found = candidates(largest_node(tiny))
    ranks = [each.verification.rank for each in found]
    assert len({statement(each.explanation) for each in found}) == len(found) > 1
    assert ranks == sorted(ranks, reverse=True)


def test_bert_fills_gaps_with_whole_words():
    gaps = [("The capital of France is ", "."), ("A typed [MASK] is text, and she sat ", " the chair.")]
    capital, seat = masked.fill(DEFAULT_ENCODER, gaps, 5)
    assert capital[0] == "paris"
    assert {"in", "on"} <= set(seat)
