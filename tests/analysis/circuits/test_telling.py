from dataclasses import replace

import numpy as np
import pytest

from tests.circuit_models import PROMPT, circuit_model
from tests.llm_stub import StubServer
from topolens.analysis.circuits.labels import built_in_label, fit_rule, llm_labels
from topolens.analysis.circuits.profiles import Profile, Rule, Survey
from topolens.analysis.circuits.stories import facts_of, narrate_circuit
from topolens.analysis.circuits.surveying import survey, word_activations
from topolens.analysis.circuits.tracing import trace
from topolens.analysis.loading import load_model
from topolens.analysis.narratives.checking import check_claim
from topolens.i18n import LANGUAGES, speaking


@pytest.fixture(scope="module")
def circuit():
    return trace(circuit_model(), PROMPT)


def planted(claimed):
    """A feature that fires on the word after “the”, with a label that claims this rule."""
    windows = [["", " see", " the", f" w{at}", " go"] for at in range(40)]
    odd = range(1, 21, 2)
    fires = Profile(
        [(0, 3)],
        [1.0],
        [(at, 3) for at in odd],
        [(at, 1) for at in odd],
        [1],
        (0, 1),
        0.2,
        0.2,
        ["x"],
        [],
        claimed,
    )
    return Survey(windows, {"own": fires, "other": replace(fires, rule=Rule("on", ["go"]))})


def test_a_true_label_passes_its_test_and_a_false_one_fails():
    rule = fit_rule(
        planted(None).windows, [(at, 3) for at in range(0, 20, 2)], {"the": 0.05, "go": 0.25, "see": 0.25}
    )
    assert rule == Rule("after", ["the"])
    [check] = built_in_label(planted(rule), "own").checks
    assert (check.passed, check.score, check.data["shuffled"]) == (True, 1, 0.5)
    assert built_in_label(planted(Rule("near", ["see"])), "own").checks[0].passed is False


def test_an_llm_label_that_fits_everything_fails():
    with StubServer() as stub:
        stub.script({"label": "words"}, *[{"fitting": list(range(1, 21))}] * 2)
        [label] = llm_labels(planted(None), ["own"], stub.llm()).values()
    assert (label.text, label.writer, label.checks[0].passed, label.checks[0].score) == (
        "words",
        "llm",
        False,
        0.5,
    )


def test_a_survey_tests_labels_on_other_text_than_it_shows(circuit):
    found = survey(load_model(circuit_model(), "causal"), circuit, tokens=2000)
    assert next(iter(found.profiles)) == circuit.of_kind("feature")[0].unit
    for profile in found.profiles.values():
        assert not {at for at, _ in profile.top} & {at for at, _ in profile.activating + profile.quiet}
        assert np.abs(profile.top_values).tolist() == sorted(np.abs(profile.top_values), reverse=True)


def test_a_word_gets_the_activation_that_the_trace_saw(circuit):
    node = next(each for each in circuit.of_kind("feature") if each.position == len(circuit.tokens) - 1)
    spans = np.array([[0, len(PROMPT) - 2, len(PROMPT)]])
    [value] = word_activations(load_model(circuit_model(), "causal"), circuit, node, [PROMPT], spans)
    assert value == pytest.approx(node.activation, rel=1e-3)


@pytest.mark.parametrize("view", ["circuit", "subnetwork", "feature"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_view_is_told_truly_and_a_reversed_edge_is_caught(circuit, view, language):
    facts = facts_of(circuit, view, circuit.strongest(1)[0])
    with speaking(language):
        story = narrate_circuit(facts)
    assert len(story.checks) > 3 and all(check.passed for check in story.checks)
    link = next(claim for claim in story.claims if claim.kind == "link")
    reversed_edges = replace(facts, links={(target, source) for source, target in facts.links})
    assert check_claim(link, reversed_edges).passed is False
