import numpy as np
import pytest

from tests.causal_models import causal_model
from topolens import InputError
from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.attribution.deletion import deletion_test
from topolens.analysis.attribution.trust import DeletionTest

PROMPT = " The Eiffel Tower is in the city of Paris"


def test_drops_are_those_of_the_shortened_prompt():
    model = causal_model("olmo2")
    results = [attribute(model, PROMPT, " and London", method) for method in ("saliency", "occlusion")]
    test = deletion_test(model, results)
    for result in results:
        ranked = np.argsort(-result.scores[: len(result.prompt)].sum(axis=1))
        for count, drop in zip(test.counts, test.drops[result.method], strict=True):
            shorter = "".join(t.text for at, t in enumerate(result.prompt) if at not in ranked[:count])
            left = attribute(model, shorter, " and London", "saliency").probabilities.mean()
            assert drop == pytest.approx(result.probabilities.mean() - left, abs=1e-6)
    np.testing.assert_array_equal(test.random_drops, deletion_test(model, results).random_drops)


def test_a_method_is_trusted_only_if_it_beats_chance():
    chance = np.linspace(0, 0.38, 39)[:, None]
    good, poor = np.array([0.5]), np.array([0.3])
    assert DeletionTest([1], 0.9, {"saliency": poor, "occlusion": good}, chance).trusted == "occlusion"
    assert DeletionTest([1], 0.9, {"saliency": poor}, chance).trusted is None
    assert DeletionTest([1], 0.9, {"saliency": np.zeros(1)}, chance * 0).trusted is None


def test_one_token_cannot_be_tested():
    model = causal_model("llama")
    with pytest.raises(InputError, match="two tokens"):
        deletion_test(model, [attribute(model, "foot", " ball", "saliency")])
