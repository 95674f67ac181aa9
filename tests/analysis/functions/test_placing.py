import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

from tests.causal_models import causal_model
from topolens import InputError
from topolens.analysis.functions.placing import place_prompt
from topolens.analysis.functions.prompt_set import Category, built_in, guess_language
from topolens.analysis.functions.space import Space
from topolens.analysis.prompts.forward import hooked, subject

PROMPT = "The Eiffel Tower is in the city of"


def hidden(model, text):
    loaded = subject(model)
    states = loaded.network(torch.tensor([loaded.tokenizer.encode(text)]), output_hidden_states=True)
    return np.array([layer[0, -1].numpy() for layer in states.hidden_states])


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_prompt_set_is_whole_and_its_language_is_recognised(language):
    categories = built_in(language)
    prompts = [prompt for category in categories for prompt in category.prompts]
    assert (len({c.type for c in categories}), len({c.id for c in categories}), len(set(prompts))) == (
        6,
        120,
        600,
    )
    assert np.mean([guess_language(prompt) == language for prompt in prompts]) > 0.97
    assert guess_language({"en": PROMPT, "de": "Der Eiffelturm steht in der Stadt"}[language]) == language


@pytest.mark.parametrize("architecture", ["gpt2", "olmo2"])
def test_raw_metric_is_the_papers(architecture):
    model = causal_model(architecture)
    placement = place_prompt(model, PROMPT, metric="raw")
    states, category = hidden(model, PROMPT), built_in("en")[37]
    vector = np.mean([hidden(model, prompt)[-1] for prompt in category.prompts], axis=0)
    expected = cosine_similarity([vector], states[-1:])[0, 0]
    assert placement.category_similarities[category.id] == pytest.approx(expected, abs=1e-5)
    mates = [value for id, value in placement.category_similarities.items() if id.startswith(category.type)]
    assert placement.type_similarities[category.type] == pytest.approx(np.mean(mates))
    assert [value for _, value in placement.types] == sorted(
        placement.type_similarities.values(), reverse=True
    )
    assert (len(placement.norms), len(placement.changes)) == (4, 3)
    np.testing.assert_allclose(placement.norms[:3], np.linalg.norm(states[:3], axis=1), rtol=1e-4)
    assert placement.changes[1] == pytest.approx(np.linalg.norm(states[2] - states[1]), rel=1e-4)


def test_the_space_is_computed_once_and_takes_own_categories():
    model = causal_model()
    place_prompt(model, PROMPT)
    calls = []
    with hooked(subject(model).network.transformer.register_forward_hook(lambda *_: calls.append(1))):
        placement = place_prompt(model, PROMPT, own={"Towers": [PROMPT, "So: " + PROMPT]})
    assert len(calls) == 3
    assert (placement.categories[0][0], placement.types[0][0]) == ("Towers", "Your own")
    with pytest.raises(InputError, match="“Towers” has 1"):
        place_prompt(model, PROMPT, own={"Towers": [PROMPT, PROMPT]})
    with pytest.raises(InputError, match="empty"):
        place_prompt(model, "")


def planted(width):
    generator = np.random.default_rng(0)
    categories = tuple(Category(f"{at % 2}/{at}", ("",) * (3 + at % 3)) for at in range(8))
    labels = np.repeat(np.arange(8), [len(category.prompts) for category in categories])
    noise = generator.normal(size=(len(labels), width)) * np.r_[30, 30, np.full(width - 2, 0.3)]
    return categories, labels, 2 * generator.normal(size=(8, width))[labels] + noise + 5


@pytest.mark.parametrize("width", [10, 60])
@pytest.mark.parametrize("metric", ["raw", "centred", "whitened"])
def test_leaving_one_out_equals_fitting_again(metric, width):
    categories, labels, states = planted(width)
    space = Space(categories, states, metric)
    for prompt in range(len(states)):
        rest, rest_labels = np.delete(states, prompt, 0), np.delete(labels, prompt)
        means = np.array([rest[rest_labels == label].mean(0) for label in range(8)])
        rows = np.vstack([means, states[prompt]]) - (0 if metric == "raw" else means.mean(0))
        if metric == "whitened":
            residuals = rest - means[rest_labels]
            rows = rows @ np.linalg.cholesky(
                np.linalg.inv(residuals.T @ residuals + space.ridge * np.eye(width))
            )
        np.testing.assert_allclose(space.left_out(prompt), cosine_similarity(rows)[-1, :-1], atol=1e-8)


def test_whitening_finds_what_phrasing_hides_and_the_map_is_a_pca():
    categories, _, states = planted(60)
    space = Space(categories, states)
    assert space.accuracy().category > 0.9 > 0.5 > Space(categories, states, "raw").accuracy().category
    points, _, kept = space.map(states[0])
    pca = PCA(3)
    expected = pca.fit_transform(space.vectors / np.linalg.norm(space.vectors, axis=1, keepdims=True))
    np.testing.assert_allclose(np.abs(points), np.abs(expected), atol=1e-8)
    assert kept == pytest.approx(pca.explained_variance_ratio_.sum())
