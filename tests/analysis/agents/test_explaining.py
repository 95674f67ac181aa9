import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import topolens
from tests.planted import SIZE, cloud_of, cluster, drift, sentence
from topolens.analysis.agents.explanation import Check, Explanation
from topolens.analysis.agents.findings import significant
from topolens.analysis.agents.keywords import graph_keywords
from topolens.analysis.agents.material import split
from topolens.analysis.agents.usages import usages_of

NO_LABELS = ["words", "neighbours", "place", "topics"]


def rules(explanation, kind="is"):
    return [(claim.data["rule"], claim.data["weight"]) for claim in explanation.claims if claim.kind == kind]


def test_two_nodes_of_one_word_are_told_apart(planted):
    time, gift = (topolens.explain(cluster(planted, name)) for name in ("time", "gift"))
    assert time.text.startswith(f"These {SIZE} tokens are all “for”.")
    assert time.keywords[0] == gift.keywords[0] == "for"
    assert {"Duration", "before “hours”", "before “days”"} & set(time.keywords)
    assert set(time.keywords[1:]).isdisjoint(gift.keywords)
    assert Explanation.from_json(json.loads(json.dumps(asdict(time)))) == time


def test_hidden_labels_stay_hidden(planted):
    explanation = topolens.explain(cluster(planted, "time"), aspects=NO_LABELS)
    assert "Duration" not in repr(explanation)
    assert "“hours”" in explanation.text


def test_a_path_is_told_as_a_drift_in_its_own_direction(planted):
    start, end = drift(planted)
    for ends, rising in (((start, end), "down"), ((end, start), "up")):
        [(rule, weight)] = rules(topolens.explain(planted.path(*ends)), "trend")
        assert (rule["values"] == [rising]) == (weight > 0)


def test_an_edge_counts_its_three_parts(planted):
    edge = planted.edge(*planted.path(*drift(planted)).nodes[1:3])
    explanation = topolens.explain(edge)
    [(rule, _weight)] = rules(explanation, "trend")
    fits = planted.cloud.tokens.word.isin(rule["values"]).to_numpy()
    for part, name in zip(edge.parts, ("only in the first", "shared", "only in the second"), strict=True):
        assert f"{fits[part].mean():.0%} of the {len(part)} {name}" in explanation.text


def test_a_comparison_names_what_differs(planted):
    explanation = topolens.explain(cluster(planted, "time"), cluster(planted, "gift"))
    assert "The second has 60 tokens, all “for”." in explanation.text
    assert "(100% against 0%)" in explanation.text


def test_claims_do_not_depend_on_held_out_tokens(planted):
    cloud, held = planted.cloud, usages_of(planted.cloud).held_out
    tokens = cloud.corpus.tokens.copy()
    tokens.loc[cloud.token_ids[held], "sense"] = "Tampered"
    tampered = replace(planted, cloud=replace(cloud, corpus=replace(cloud.corpus, tokens=tokens)))
    for node in range(len(planted.nodes)):
        assert rules(topolens.explain(tampered.node(node))) == rules(topolens.explain(planted.node(node)))


def test_outsiders_are_the_nearest_beyond_adjacent_nodes(planted):
    node = planted.node(drift(planted)[0])
    halves = split(node)
    barred = {row for other in planted.nodes if np.isin(other, node.rows).any() for row in other}
    vectors, held = planted.cloud.vectors, usages_of(planted.cloud).held_out
    distances = ((vectors[:, None] - vectors[node.rows]) ** 2).sum(axis=2).mean(axis=1)
    expected = [row for row in np.argsort(distances) if held[row] and row not in barred]
    assert [usage.row for usage in halves.held_out.near] == expected[: len(halves.held_out.near)]
    assert not any(
        held[usage.row] for usage in halves.read.members + halves.read.near + halves.read.elsewhere
    )


def test_random_sets_seldom_yield_a_finding():
    random = np.random.default_rng(0)

    def tokens(count):
        return [
            frozenset(
                (f"field {number % 4}", str(number)) for number in np.flatnonzero(random.random(200) < 0.1)
            )
            for _token in range(count)
        ]

    assert sum(bool(significant(tokens(30), tokens(90))) for _trial in range(100)) <= 8


@given(st.integers(0, 20), st.integers(0, 20))
def test_a_single_fact_is_judged_as_by_fisher(ours, theirs):
    first, second = (
        [frozenset([("word", "x")] * (at < count)) for at in range(20)] for count in (ours, theirs)
    )
    expected = fisher_exact([[ours, 20 - ours], [theirs, 20 - theirs]]).pvalue <= 0.05
    assert [each.sign for each in significant(first, second)] == [np.sign(ours - theirs)] * int(expected)


def test_duplicates_are_pointed_out_and_are_no_evidence():
    random = np.random.default_rng(0)
    rows = [("thanks [for] reading", None, (10, 0))] * 30
    rows += [(sentence(random, "in", "town"), None, (0, 10)) for _number in range(30)]
    element = topolens.mapper(cloud_of(rows), eps=1.0, lens="l2", intervals=1).tokens(range(30))
    explanation = topolens.explain(element)
    assert "duplicate sentences account for 29 of the 30 tokens" in explanation.text
    assert topolens.verify(explanation, element).verdict == "too few"


@given(st.sets(st.integers(0, 539), min_size=1, max_size=40))
def test_any_set_of_tokens_gets_a_text_and_three_keywords(planted, rows):
    explanation = topolens.explain(planted.tokens(rows))
    assert len(set(explanation.keywords)) == 3
    assert not explanation.has_free_text


def test_bad_requests_name_their_cause(planted):
    bare = topolens.mapper(planted.cloud.vectors, eps=1.0)
    for arguments, options, cause in [
        ([bare.node(0)], {}, "without their text"),
        ([planted.node(0), planted.component(0)], {}, "same type"),
        ([planted.node(0), bare.node(0)], {}, "same layer"),
        ([3], {}, "graph.node"),
        ([planted.node(0)], {"aspects": ["colour"]}, "Choose aspects"),
    ]:
        with pytest.raises(topolens.InputError, match=cause):
            topolens.explain(*arguments, **options)


def test_changing_the_text_voids_the_checks():
    checked = Explanation("Before.", []).checked([Check("held-out", True, "fine")])
    assert replace(checked, keywords=["new"]).checks
    assert replace(checked, text="After.").checks == []


def test_every_component_and_node_gets_keywords(planted):
    found = {(each.kind, each.number): each for each in graph_keywords(planted, verified=True)}
    assert len(found) == len(planted.components) + len(planted.nodes)
    mine = found["node", cluster(planted, "mine").nodes[0]]
    assert (mine.words[0], mine.verdict, mine.score) == ("my", "supported", 1)
