import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from tests.circuit_models import PROMPT, circuit_model, random_transcoder
from topolens.analysis.circuits.neuronpedia import Markup, export_graph, import_graph
from topolens.analysis.circuits.published import save_transcoder
from topolens.analysis.circuits.tracing import trace
from topolens.errors import InputError


@pytest.fixture(scope="module")
def circuit():
    return trace(circuit_model(), PROMPT, budget=100)


def test_only_features_have_an_effect_and_their_ids_name_their_place(circuit):
    for node in circuit.to_neuronpedia()["nodes"]:
        assert ("effect" in node) == (node["feature_type"] == "cross layer transcoder")
        if "effect" in node:
            own = circuit.node(node["node_id"])
            assert node["node_id"] == f"{node['layer']}_{own.index}_{node['ctx_idx']}" and own.position > 0


def test_a_graph_comes_back_whole_with_its_marks(circuit):
    ids = circuit.strongest(3)
    markup = Markup(ids[:1], {"both": ids[1:]})
    back, marks = import_graph(json.dumps(export_graph(circuit, markup)).encode())
    assert marks == markup and back.to_neuronpedia() == circuit.to_neuronpedia()


def test_a_foreign_graph_gets_its_influence_from_its_edges():
    whole = trace(circuit_model(), PROMPT, budget=50, node_threshold=1, edge_threshold=1)
    graph = whole.to_neuronpedia()
    for part in (graph["metadata"], *graph["nodes"]):
        del part["topolens"]
    back, _marks = import_graph(json.dumps(graph).encode())
    assert [n.influence for n in back.nodes] == pytest.approx([n.influence for n in whole.nodes], abs=1e-5)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda graph: graph.pop("links"), "links"),
        (lambda graph: graph["links"][0].update(source="nowhere"), "nowhere"),
        (lambda graph: graph["links"][0].update(source=graph["links"][0]["target"]), "later layer"),
        (lambda graph: graph["nodes"].append(graph["nodes"][0]), "same id"),
    ],
)
def test_a_broken_graph_is_refused_with_its_cause(circuit, spoil, cause):
    graph = circuit.to_neuronpedia()
    spoil(graph)
    with pytest.raises(InputError, match=cause):
        import_graph(json.dumps(graph).encode())


def same_edges(first, second):
    edges = [trace(circuit_model(), PROMPT, each, budget=40).edges.toarray() for each in (first, second)]
    np.testing.assert_allclose(*edges, atol=1e-6)


def test_the_cross_layer_layout_is_written_and_read(tmp_path):
    save_transcoder(coder := random_transcoder(), tmp_path)
    same_edges(coder, tmp_path)


def test_the_per_layer_layout_is_read(tmp_path):
    coder = random_transcoder(skip=True, reads="residual", cross=False)
    for at, encoder in enumerate(coder.encoders):
        tensors = {
            "W_enc": encoder,
            "W_dec": coder.decoders[at][:, 0],
            "b_enc": coder.encoder_biases[at],
            "b_dec": coder.decoder_biases[at],
            "activation_function.threshold": coder.thresholds[at],
            "W_skip": coder.skips[at].T,
        }
        save_file(
            {name: torch.clone(each).contiguous() for name, each in tensors.items()},
            tmp_path / f"layer_{at}.safetensors",
        )
    with pytest.raises(InputError, match=r"config\.yaml"):
        trace(circuit_model(), PROMPT, tmp_path)
    (tmp_path / "config.yaml").write_text(
        "feature_input_hook: hook_resid_mid\nfeature_output_hook: hook_mlp_out"
    )
    same_edges(coder, tmp_path)
