import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients, Occlusion, Saliency

from tests.causal_models import causal_model
from topolens import InputError
from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.prompts import forward
from topolens.analysis.prompts.forward import subject

METHODS = ["saliency", "integrated_gradients", "occlusion"]
PROMPT, CONTINUATION = "The Eiffel Tower is in the city of", " Paris, and"


def captum(model, result, output, steps, other=None):
    """One output's scores, from Captum on the plain model and the text cut off before that output."""
    network = subject(model).network
    ids = torch.tensor([[token.id for token in result.prompt + result.continuation[:output]]])
    embeddings = network.get_input_embeddings()(ids).requires_grad_()
    absent = network.get_input_embeddings()(torch.zeros_like(ids))  # the end or unknown token

    def probability(inputs):
        chances = network(inputs_embeds=inputs).logits[:, -1].softmax(-1)
        return chances[:, result.continuation[output].id] - (0 if other is None else chances[:, other])

    if result.method == "saliency":
        return Saliency(probability).attribute(embeddings)[0].norm(dim=-1).numpy()
    if result.method == "occlusion":
        window = (1, embeddings.shape[-1])
        return Occlusion(probability).attribute(embeddings, window, baselines=absent)[0, :, 0].numpy()
    scores = IntegratedGradients(probability).attribute(embeddings, absent, n_steps=steps)
    return scores[0].sum(-1).detach().numpy()


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=2e-4 * np.abs(theirs).max())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("architecture", ["gpt2", "olmo2", "llama", "mistral", "bloom", "mamba"])
def test_scores_equal_captums(architecture, method):
    model = causal_model(architecture)
    result = attribute(model, PROMPT, CONTINUATION, method, steps=8)
    assert result.scores.shape == (len(result.inputs), len(result.outputs))
    for output in range(len(result.outputs)):
        earlier = len(result.prompt) + output
        assert_close(result.scores[:earlier, output], captum(model, result, output, 8))
        assert np.isnan(result.scores[earlier:, output]).all()


def test_real_gpt2_equals_captum():
    result = attribute("openai-community/gpt2", PROMPT, method="saliency", new_tokens=2)
    assert result.outputs[0] == " Paris"
    assert_close(result.scores[:, 1], captum("openai-community/gpt2", result, 1, 0))
    assert result.probabilities[0] > result.alternatives[0][0][1]


@pytest.mark.parametrize("method", METHODS)
def test_contrast_explains_the_difference_of_two_probabilities(method):
    model = causal_model("olmo2")
    result = attribute(model, "The capital", " of Paris too", method, 8, contrast="London", contrast_at=1)
    assert (result.contrast.output, result.contrast.other.text) == (1, " London")
    assert_close(result.scores[:3, 1], captum(model, result, 1, 8, result.contrast.other.id))
    assert_close(result.scores[:, 2], captum(model, result, 2, 8))


def test_contrast_skips_what_the_two_share_and_must_differ():
    model = causal_model()
    assert attribute(model, "foot", " of Paris", "saliency", contrast=" of Rome").contrast.output == 1
    with pytest.raises(InputError, match="no different"):
        attribute(model, "foot", " Paris", contrast="Paris")
    with pytest.raises(InputError, match="no output 4"):
        attribute(model, "foot", " Paris", contrast="Rome", contrast_at=4)


def test_completeness_error_is_the_true_gap_and_shrinks():
    model = causal_model()
    coarse, fine = (attribute(model, PROMPT, CONTINUATION, steps=steps) for steps in (1, 128))
    ids = torch.zeros(1, len(fine.prompt), dtype=torch.long)
    absent = subject(model).network(ids).logits[0, -1].softmax(-1)[fine.continuation[0].id]
    gap = np.nansum(coarse.scores[:, 0]) - (coarse.probabilities[0] - float(absent))
    assert coarse.completeness_error[0] == pytest.approx(gap, abs=1e-6)
    assert np.abs(fine.completeness_error).max() < 1e-5 < np.abs(coarse.completeness_error).max()


@pytest.mark.parametrize("method", ["integrated_gradients", "occlusion"])
def test_200_tokens_and_256_steps_run_in_bounded_batches(method, monkeypatch):
    model, prompt = causal_model(), " The city of Paris" * 50
    whole = attribute(model, prompt, " is", method, 256)
    monkeypatch.setattr(forward, "BATCH_BYTES", 2**22 if method == "occlusion" else 2**25)
    rows = []
    head = subject(model).network.lm_head
    with forward.hooked(head.register_forward_pre_hook(lambda _, args: rows.append(len(args[0])))):
        pieces = attribute(model, prompt, " is", method, 256)
    assert len(pieces.prompt) >= 200
    assert max(rows) <= 18
    assert_close(pieces.scores, whole.scores)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_gives_finite_float32(dtype, method):
    saved = subject(causal_model("olmo2", dtype))
    kept = replace(saved, network=copy.deepcopy(saved.network).to(getattr(torch, dtype)))
    for model in (saved, kept):
        scores = attribute(model, PROMPT, " Paris", method, 4).scores
        assert scores.dtype == np.float32
        assert np.isfinite(scores).all()
        assert scores.any()


@pytest.mark.parametrize("method", ["integrated_gradients", "occlusion"])
def test_a_zero_is_not_a_missing_score(method):
    result = attribute(causal_model(), "foot<|endoftext|> city", " of Paris", method, 4)
    assert result.by("token").scores[1].tolist() == [0, 0]
    assert np.isnan(result.by("word").scores[3, 0])


def test_baselines():
    model = causal_model()
    results = [
        attribute(model, PROMPT, " Paris", "occlusion", baseline=b) for b in ("unknown", "space", "mean")
    ]
    assert [result.baseline for result in results] == ["<|endoftext|>", "a space", "the average token"]
    assert ["end of a document" in "".join(result.notices) for result in results] == [True, False, False]
    spaced = attribute(model, "The Eiffel Tower is in the city ", " Paris", "saliency").probabilities[0]
    assert results[1].scores[-1, 0] == pytest.approx(results[1].probabilities[0] - spaced, abs=1e-6)
    unknown = attribute(causal_model("llama"), PROMPT, " Paris", "occlusion")
    assert (unknown.baseline, unknown.notices) == ("<unk>", [])


@pytest.mark.parametrize("method", ["saliency", "occlusion"])
def test_words_and_sentences_gather_their_tokens(method):
    result = attribute(causal_model(), "Parisian city. Wait", " footed ball. The", method)
    words = result.by("word")
    assert [span.name for span in words.inputs] == ["Parisian", "city", ".", "Wait", "footed", "ball", "."]
    block = result.scores[: words.inputs[0].end, : words.outputs[0].end - words.outputs[0].start]
    gathered = np.linalg.norm(block, axis=0) if method == "saliency" else block.sum(axis=0)
    assert words.scores[0, 0] == pytest.approx(gathered.mean(), rel=1e-5)
    assert np.isnan(words.scores[4, 0])
    assert words.probabilities[0] == pytest.approx(result.probabilities[: block.shape[1]].prod())
    assert [span.name for span in result.by("sentence").inputs] == ["Parisian city.", "Wait", "footed ball."]


@pytest.mark.parametrize("bad", [{"method": "lime"}, {"steps": 0}, {"steps": 2.5}, {"baseline": "x"}])
def test_bad_options_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        attribute(causal_model(), PROMPT, **bad)


@pytest.mark.parametrize("method", METHODS)
def test_cancelling_leaves_the_model_as_it_was(method):
    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        attribute(causal_model(), PROMPT, " Paris", method, progress=cancel)
    for module in subject(causal_model()).network.modules():
        assert not module._forward_pre_hooks
        assert "forward" not in vars(module)
