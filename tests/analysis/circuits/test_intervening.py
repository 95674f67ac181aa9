import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from tests.circuit_models import PROMPT, circuit_model, random_transcoder
from topolens.analysis.circuits.intervening import faithfulness, intervene, matched_controls
from topolens.analysis.circuits.paths import random_paths, strongest_paths
from topolens.analysis.circuits.tracing import trace
from topolens.errors import InputError

CONTRAST = "The city of London is"


@pytest.fixture(scope="module")
def circuit():
    return trace(circuit_model(), PROMPT)


def plain_logits(ids, hook):
    """The library's model, with a hook of the test's own on each MLP."""
    network = transformers.AutoModelForCausalLM.from_pretrained(circuit_model()).requires_grad_(False)
    for at, block in enumerate(network.transformer.h):
        hook(at, block.mlp)
    return network(torch.tensor([ids])).logits[0, -1]


def setting(nodes, value):
    def hook(layer, mlp):
        def change(_module, inputs):
            for node in nodes:
                if node.layer == layer:
                    inputs[0][0, node.position, node.index] = value(node)

        mlp.c_proj.register_forward_pre_hook(change)

    return hook


@pytest.mark.parametrize("factor", [0, 2.5])
def test_scaling_neurons_matches_a_plain_hook(circuit, factor):
    ids = circuit.strongest(5)
    found = intervene(circuit, ids, factor=factor)
    logits = plain_logits(
        circuit.token_ids, setting([*map(circuit.node, ids)], lambda n: factor * n.activation)
    )
    after = float(logits.softmax(0)[circuit.top_logit.index])
    assert found.next_tokens[0].after == pytest.approx(after, rel=1e-3)
    assert found.change == pytest.approx(after - circuit.top_logit.probability, abs=1e-5)
    assert len(found.controls["matched"]) == 20 and "paths" not in found.controls


def test_ablating_a_transcoder_feature_takes_its_decoders_from_the_real_outputs():
    coder = random_transcoder()
    circuit = trace(circuit_model(), PROMPT, coder)
    node = next(each for each in circuit.of_kind("feature") if each.layer == 0)

    def hook(layer, mlp):
        def change(_module, _inputs, output):
            output[0, node.position] -= node.activation * coder.decoders[0][node.index, layer]

        mlp.register_forward_hook(change)

    after = plain_logits(circuit.token_ids, hook).softmax(0)[circuit.top_logit.index]
    assert intervene(circuit, [node.id]).next_tokens[0].after == pytest.approx(float(after), rel=1e-3)


def test_patching_is_scored_by_the_logit_difference(circuit):
    other, seen = trace(circuit_model(), CONTRAST), {}
    plain_logits(
        other.token_ids,
        lambda at, mlp: mlp.c_proj.register_forward_pre_hook(lambda _m, x: seen.update({at: x[0][0]})),
    )
    nodes = [*map(circuit.node, circuit.strongest(8))]
    before = plain_logits(circuit.token_ids, setting([], None))
    after = plain_logits(circuit.token_ids, setting(nodes, lambda n: seen[n.layer][n.position, n.index]))
    moved = after - before
    wanted = float(moved[circuit.top_logit.index] - moved[other.top_logit.index])
    assert intervene(circuit, circuit.strongest(8), contrast=CONTRAST).change == pytest.approx(
        wanted, abs=1e-4
    )


@pytest.mark.parametrize(("contrast", "cause"), [(PROMPT, "Both prompts"), ("foot", "same length")])
def test_a_useless_contrast_is_refused(circuit, contrast, cause):
    with pytest.raises(InputError, match=cause):
        intervene(circuit, contrast=contrast)


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_controls_are_other_active_features_of_the_same_sites(seed, count):
    random = np.random.default_rng(seed)
    sizes = random.random((2, 3, 60)) * (random.random((2, 3, 60)) < 0.8)
    places = random.choice(np.flatnonzero(sizes), count, replace=False)
    drawn = matched_controls(sizes, places, random)
    assert (drawn // 60 == places // 60).all() and sizes.flat[drawn].all()
    assert len({*drawn, *places}) == 2 * count
    assert np.abs(sizes.flat[drawn] - sizes.flat[places]).mean() < 0.25


def test_paths_follow_edges_and_face_random_paths(circuit):
    paths = strongest_paths(circuit)
    assert len(paths) == 6 and all(map(circuit.is_path, paths))
    assert all(paths[0][2] in path for path in strongest_paths(circuit, through=paths[0][2]))
    drawn = random_paths(circuit, 3, 20, np.random.default_rng(0))
    assert all(circuit.is_path([*path, circuit.top_logit.id]) for path in drawn)
    assert len(intervene(circuit, paths[0]).controls["paths"]) == 20


def test_the_curve_ends_at_the_whole_model_and_beats_a_random_order(circuit):
    with pytest.raises(InputError, match="does not lower"):  # as happens with these random weights
        faithfulness(circuit)
    curve = faithfulness(circuit, CONTRAST)
    assert curve.kept[-1] == pytest.approx(1) == curve.random[-1]
    assert curve.cpr > curve.random_cpr
