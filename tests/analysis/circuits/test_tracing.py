import numpy as np
import pytest
import torch

from tests.causal_models import causal_model
from tests.circuit_models import CONFIGS, PROMPT, FrozenOracle, circuit_model, random_transcoder
from topolens.analysis.circuits import edges
from topolens.analysis.circuits.circuit import Circuit
from topolens.analysis.circuits.tracing import trace
from topolens.analysis.loading import load_model
from topolens.errors import InputError

WHOLE = {"node_threshold": 1, "edge_threshold": 1}
BASES = {
    "neurons": None,
    "cross-layer": random_transcoder(),
    "skip": random_transcoder(skip=True),
    "per-layer": random_transcoder(skip=True, reads="residual", cross=False),
}
CASES = [(family, "neurons") for family in CONFIGS]
CASES += [(family, basis) for family in ("gpt2", "llama", "olmo2") for basis in list(BASES)[1:]]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=2e-5)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def traced(request):
    """The budget leaves out most features, so the errors are tested with them."""
    family, basis = request.param
    circuit = trace(circuit_model(family), PROMPT, BASES[basis], budget=60, **WHOLE)
    assert circuit.counts["traced"] == 60 < circuit.counts["active"]
    return circuit, FrozenOracle(circuit)


def test_incoming_edges_and_bias_sum_to_each_input(traced):
    circuit, oracle = traced
    values, biases = oracle.run(), oracle.run(without=circuit.nodes)
    sums = circuit.edges.sum(1)
    assert len(values) > 60
    close([circuit.node(id).activation for id in values], list(values.values()))
    close([sums[circuit.number(id)] + biases[id] for id in values], list(values.values()))


def test_edges_match_interventions_on_the_frozen_model(traced):
    circuit, oracle = traced
    before, matrix = oracle.run(), circuit.edges.toarray()
    targets = [circuit.number(id) for id in before]
    for source in (
        circuit.of_kind("feature")[::12] + circuit.of_kind("error")[::5] + circuit.of_kind("token")[::2]
    ):
        after = oracle.run(without=[source])
        close(matrix[targets, circuit.number(source.id)], [before[id] - after[id] for id in before])


def test_effect_is_the_change_along_all_paths(traced):
    circuit, oracle = traced
    top = circuit.top_logit.id
    features = circuit.of_kind("feature")[::12]
    changes = [oracle.run()[top] - oracle.run([node], spread=True)[top] for node in features]
    close([node.effect for node in features], changes)


def test_small_batches_give_the_same_edges(monkeypatch):
    whole = trace(circuit_model(), PROMPT, **WHOLE)
    monkeypatch.setattr(edges, "BATCH_FLOATS", 1)
    close(trace(circuit_model(), PROMPT, **WHOLE).edges.toarray(), whole.edges.toarray())


def test_neurons_beyond_the_budget_count_as_unexplained():
    scores = [trace(circuit_model(), PROMPT, budget=budget).scores for budget in (10, 100, 8000)]
    assert scores[0].replacement < scores[1].replacement < scores[2].replacement == pytest.approx(1)
    assert scores[0].completeness < scores[1].completeness < scores[2].completeness == pytest.approx(1)


def test_influence_scores_and_pruning_follow_their_definitions():
    whole = trace(circuit_model(), PROMPT, budget=200, **WHOLE)
    sizes = np.abs(whole.edges.toarray().astype(float))
    shares = sizes / np.maximum(sizes.sum(1, keepdims=True), 1e-30)
    start, kinds = (np.array([getattr(n, name) for n in whole.nodes]) for name in ("probability", "kind"))
    influence = start @ np.linalg.inv(np.eye(len(start)) - shares)
    close([node.influence for node in whole.nodes], influence)
    close(whole.scores.replacement, influence[kinds == "token"].sum() / start.sum())
    close(whole.scores.completeness, 1 - influence[kinds == "error"].sum() / influence.sum())

    pruned = trace(circuit_model(), PROMPT, budget=200)
    held = sum(node.influence for node in pruned.nodes if node.kind != "logit") / (influence - start).sum()
    assert 0.79 < held < 0.85
    assert pruned.edges.nnz < whole.edges.nnz / 2
    for node in pruned.of_kind("feature"):
        assert pruned.neighbours(node.id, "upstream") and pruned.neighbours(node.id, "downstream")


@pytest.mark.parametrize(
    ("family", "prompt", "chat"),
    [
        ("gpt2", "foot", False),
        ("gpt2", "<|endoftext|>foot", False),
        ("llama", "<s>foot", False),
        ("llama", "foot", True),
    ],
)
def test_one_start_marker_at_position_zero(family, prompt, chat):
    circuit = trace(circuit_model(family), prompt, chat=chat)
    assert circuit.tokens[0] in ("<s>", "<|endoftext|>") and circuit.tokens[1] != circuit.tokens[0]
    assert all(node.position for node in circuit.nodes if node.kind in ("feature", "error"))


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        (" ", {}, "empty"),
        ("<|endoftext|>", {}, "only the start marker"),
        ("foot" + " foot" * 270, {}, "at most 256"),
        (PROMPT, {"budget": 0}, "budget"),
        (
            PROMPT,
            {"transcoder": random_transcoder().__class__([torch.zeros(4, 8)], [], [], [], [])},
            "1 layers of width 8",
        ),
    ],
)
def test_bad_requests_name_their_cause(prompt, options, cause):
    with pytest.raises(InputError, match=cause):
        trace(circuit_model(), prompt, **options)


def test_other_architectures_are_refused():
    with pytest.raises(InputError, match="This one is bloom"):
        trace(causal_model("bloom"), PROMPT)


def test_a_transcoder_that_is_silent_gives_a_graph_of_errors():
    silent = random_transcoder()
    for threshold in silent.thresholds:
        threshold += 1e6
    circuit = trace(circuit_model(), PROMPT, silent)
    assert not circuit.of_kind("feature") and circuit.of_kind("error")


def test_the_model_is_left_as_it_was_and_the_circuit_survives_storage():
    circuit = trace(circuit_model(), "Grüße 猫 🙂")
    modules = load_model(circuit_model(), "causal").network.modules()
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in modules)
    assert "猫" in "".join(circuit.tokens)
    assert Circuit.from_arrays(circuit.to_arrays()).to_neuronpedia() == circuit.to_neuronpedia()
