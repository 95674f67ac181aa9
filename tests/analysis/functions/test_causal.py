import numpy as np
import pytest
import torch

from tests.causal_models import causal_model
from topolens import InputError
from topolens.analysis.functions import causal
from topolens.analysis.functions.layers import blocks, head_projections
from topolens.analysis.functions.tasks import task_pairs
from topolens.analysis.prompts.forward import hooked, subject

ASKED = (("hot", "cold"), [("up", "down"), ("is", "in")])


@pytest.mark.parametrize("architecture", ["gpt2", "olmo2", "mistral"])
def test_indirect_effect_equals_a_plain_intervention(architecture):
    model = subject(causal_model(architecture))
    means = causal.mean_heads(model, [causal.question(model, ("a", "b"), [])])
    ids, right = asked = causal.question(model, *ASKED)
    effects = causal.indirect_effects(model, asked, means)

    def probability():
        return float(model.network(torch.tensor([ids])).logits[0, -1].softmax(-1)[right[0]])

    def patch(module, args):
        args[0][0, -1, 16:24] = means[1][2]

    before = probability()
    with hooked(head_projections(model.network)[1].register_forward_pre_hook(patch)):
        assert effects[1, 2] == pytest.approx(probability() - before, rel=1e-2)
    assert len(effects) == 12
    assert abs(effects[1, 2]) > 1e-6


def test_all_heads_of_a_layer_add_up_to_what_olmo_writes():
    model = subject(causal_model("olmo2"))
    written = []
    norm = blocks(model.network)[1].post_attention_layernorm
    with hooked(norm.register_forward_hook(lambda module, args, output: written.append(output[0, -1]))):
        means = causal.mean_heads(model, [causal.question(model, *ASKED)])
    vector = causal.function_vector(model, means, [(1, head) for head in range(4)])
    np.testing.assert_allclose(vector, written[0], atol=1e-3)


def test_the_vector_is_added_at_each_prompts_last_token():
    model = subject(causal_model())
    city = model.tokenizer.encode(" city")
    questions = [causal.question(model, (word, "city"), []) for word in ("a", "a much longer word")]
    vector = 1000 * model.network.lm_head.weight[city[0]]
    assert not causal.answer(model, questions)[0].any()
    right, said = causal.answer(model, questions, 2, vector)
    assert (right.tolist(), said) == ([True, True], [" city", " city"])


def test_accuracy_is_counted_on_held_out_words():
    pairs = dict(list(task_pairs("antonym").items())[:24])
    test = causal.causal_test(causal_model("olmo2"), pairs, heads=3)
    assert len(test.trials) == 12
    assert test.with_vector == np.mean([trial.steered_right for trial in test.trials])
    assert [head.effect for head in test.heads] == sorted((head.effect for head in test.heads), reverse=True)
    assert test == causal.causal_test(causal_model("olmo2"), pairs, heads=3)


def test_what_cannot_be_tested_is_refused():
    with pytest.raises(InputError, match="this one has 1"):
        causal.causal_test(causal_model(), {"a": "b"})
    with pytest.raises(InputError, match="no task “rhyme”"):
        causal.causal_test(causal_model(), "rhyme")
    with pytest.raises(InputError, match="attention heads"):
        causal.causal_test(causal_model("mamba"))
