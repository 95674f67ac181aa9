import numpy as np
import pytest
import torch
import transformers

from tests.causal_models import TEXT
from tests.circuit_models import PROMPT, circuit_model
from topolens.analysis.circuits import training
from topolens.analysis.circuits.evaluating import evaluate, ordinary
from topolens.analysis.circuits.text import Reader, corpus_windows
from topolens.analysis.circuits.tracing import trace
from topolens.analysis.circuits.training import train_transcoder
from topolens.analysis.loading import load_model
from topolens.errors import InputError


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr(training, "ROUND_WINDOWS", 64)
    monkeypatch.setattr(training, "HELD_OUT_WINDOWS", 16)


@pytest.mark.parametrize(("family", "skip"), [("gpt2", False), ("olmo2", True)])
def test_the_finished_weights_do_on_new_text_what_training_saw(family, skip):
    transcoder = train_transcoder(circuit_model(family), steps=54, active=8, skip=skip)
    report, curve = transcoder.report, transcoder.report["curves"]["nmse"]
    assert report["nmse"] < 0.9 * curve[0]
    assert report["nmse"] == pytest.approx(np.mean(curve[-5:]), abs=0.06)
    assert report["l0"] == pytest.approx(8, abs=0.6)
    assert transcoder.untied().decoders[0][:, -1].any()  # the first layer writes to the last
    assert trace(circuit_model(family), PROMPT, transcoder).of_kind("feature")


def test_the_papers_recipe_learns():
    report = train_transcoder(circuit_model(), recipe="elia", features=32, steps=36).report
    assert report["nmse"] == pytest.approx(np.mean(report["curves"]["nmse"][-5:]), abs=0.06)
    assert report["nmse"] < 0.99


def test_a_resumed_run_ends_like_an_unbroken_one():
    states, options = [], {"steps": 40, "active": 8}
    whole = train_transcoder(circuit_model(), checkpoint=states.append, **options)
    resumed = train_transcoder(circuit_model(), resume=states[0], **options)
    assert len(states) == 2 and resumed.report == whole.report
    assert all(torch.equal(value, whole.tensors()[name]) for name, value in resumed.tensors().items())


def test_the_report_matches_a_plain_computation():
    coder = train_transcoder(circuit_model(), steps=5, active=8, skip=True).untied()
    windows = Reader(load_model(circuit_model(), "causal")).sample(20, [5])
    network = transformers.AutoModelForCausalLM.from_pretrained(circuit_model()).requires_grad_(False)
    active, errors, replacing = {}, [], False

    def see(layer, inputs, output):
        before = inputs @ coder.encoders[layer].float().T + coder.encoder_biases[layer]
        active[layer] = before * (before > coder.thresholds[layer])
        rebuilt = sum(active[at] @ coder.decoders[at][:, layer - at].float() for at in range(layer + 1))
        rebuilt = (rebuilt + coder.decoder_biases[layer] + inputs @ coder.skips[layer].float())[:, 1:]
        errors.append(
            (rebuilt - output[:, 1:]).square().mean() / output[:, 1:].var((0, 1), correction=0).mean()
        )
        return torch.cat([output[:, :1], rebuilt], 1) if replacing else None

    report, ids = evaluate(network, coder, windows), torch.tensor(windows)
    for at, layer in enumerate(network.transformer.h):
        layer.mlp.register_forward_hook(lambda _m, inputs, output, at=at: see(at, inputs[0], output))
    assert report["model_loss"] == pytest.approx(float(network(ids, labels=ids).loss), rel=1e-4)
    assert report["nmse_by_layer"] == pytest.approx([float(error) for error in errors], rel=1e-3)
    replacing = True
    assert report["replacement_loss"] == pytest.approx(float(network(ids, labels=ids).loss), rel=1e-3)


def test_bos_and_outliers_are_left_out():
    outputs = torch.ones(2, 3, 5, 4)
    outputs[1, 2, 3] = 50
    assert (~ordinary(outputs)).nonzero().tolist() == [[0, 0], [1, 0], [2, 0], [2, 3]]


def test_a_corpus_is_split_and_too_little_text_is_refused():
    texts = [f"{number} {TEXT[number % 2]}" for number in range(60)]
    report = train_transcoder(circuit_model(), texts, steps=20, active=8).report
    windows = corpus_windows(load_model(circuit_model(), "causal"), texts, 1000, 0)
    assert report["tokens"] + report["held_out_tokens"] == windows[:, 1:].size
    with pytest.raises(InputError, match="tokens of distinct text"):
        train_transcoder(circuit_model(), TEXT * 100, active=8)
    with pytest.raises(InputError, match="at most 48"):
        train_transcoder(circuit_model(), features=512)
