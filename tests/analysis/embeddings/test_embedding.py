"""Vectors against a plain transformers call on each sentence alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import topolens
from tests.tiny_models import TEXTS, tiny_bert, tiny_gpt2, tiny_roberta
from topolens.analysis.embeddings import embedding
from topolens.analysis.embeddings.embedding import embed_spans, plan_embedding
from topolens.analysis.loading import load_model
from topolens.analysis.model_names import MINILM

INPUTS = Path(__file__).parents[2] / "inputs"
SENTENCES = [*TEXTS, "Go", "An unbelievably zany zebra , 10 Grüße .", TEXTS[0]]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("bert"), layers=3)


@pytest.fixture(scope="module", params=[tiny_bert, tiny_roberta, tiny_gpt2])
def model(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("model"), layers=3)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return corpus_of(tmp_path_factory.mktemp("corpus"), SENTENCES)


def corpus_of(folder, sentences):
    """Pre-split words, of which `the` and `bank` have a role."""
    path = folder / "corpus.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for words in map(str.split, sentences):
            roles = ["x" if word in ("the", "bank") else "" for word in words]
            print(json.dumps({"tokens": words, "role": roles}), file=file)
    return topolens.read_corpus(path)


@cache
def plain(model):
    return transformers.AutoTokenizer.from_pretrained(model), transformers.AutoModel.from_pretrained(model)


def piece_states(model, text, start, end):
    """(layers, pieces, width) for the pieces that hold any character of the span."""
    tokenizer, network = plain(model)
    encoded = tokenizer(text, return_tensors="pt", return_offsets_mapping=True)
    offsets = encoded.pop("offset_mapping")[0].tolist()
    pieces = [at for at, span in enumerate(offsets) if set(range(*span)) & set(range(start, end))]
    with torch.no_grad():
        return torch.cat(network(**encoded, output_hidden_states=True).hidden_states)[:, pieces].numpy()


@pytest.mark.parametrize("pooling", ["mean", "first", "last"])
def test_each_word_has_the_vector_that_its_sentence_gives_alone(model, corpus, pooling):
    vectors = topolens.embed(corpus, model, layers=range(4), pooling=pooling)
    assert len(vectors.tokens) == len(corpus.tokens)
    assert vectors.notices == ()
    for row, (sentence, start, end) in enumerate(corpus.spans):
        states = piece_states(model, corpus.sentences[sentence], start, end)
        expected = {"mean": states.mean(axis=1), "first": states[:, 0], "last": states[:, -1]}[pooling]
        np.testing.assert_allclose([vectors[layer].vectors[row] for layer in vectors], expected, atol=1e-4)


@pytest.mark.parametrize("layer", [0, 1, 2])
def test_a_narrow_request_gives_the_same_vectors_with_less_work(model, corpus, layer):
    whole = topolens.embed(corpus, model, layers=range(4))[layer]
    network, seen = load_model(model).network, {"sentences": 0, "finished": 0}

    def count_sentences(_module, args):
        seen["sentences"] += len(args[0])

    with (
        network.get_input_embeddings().register_forward_pre_hook(count_sentences),
        network.register_forward_hook(lambda *_: seen.update(finished=1)),
    ):
        part = topolens.embed(corpus, model, layers=[layer], where="role")[layer]
    assert seen == {"sentences": 3, "finished": 0}
    assert set(part.tokens.word) == {"the", "bank"}
    np.testing.assert_allclose(part, whole.vectors[part.token_ids], atol=1e-4)


def test_threads_share_a_model_without_stopping_each_other(bert, corpus):
    whole = topolens.embed(corpus, bert)
    layers = [1, 3, 2, 3] * 5
    with ThreadPoolExecutor(4) as pool:
        for layer, found in zip(
            layers, pool.map(lambda n: topolens.embed(corpus, bert, [n]), layers), strict=True
        ):
            np.testing.assert_allclose(found[layer], whole[layer], atol=1e-4)


def test_blocks_are_bounded_and_in_order(bert, corpus, monkeypatch):
    whole = topolens.embed(corpus, bert)
    assert whole.layers == [1, 2, 3]
    monkeypatch.setattr(embedding, "BLOCK_BYTES", 7 * 3 * 32 * 4)
    plan, shares = plan_embedding(corpus, bert), []
    blocks = list(plan.blocks(shares.append))
    assert max(len(block[1]) for block in blocks) == 7
    assert shares == sorted(shares) and shares[-1] == 1
    assert (plan.width, plan.model) == (32, whole[1].model)
    np.testing.assert_allclose(np.concatenate([block[3] for block in blocks]), whole[3], atol=1e-4)


def test_a_word_without_pieces_is_reported_and_left_out(bert):
    corpus = topolens.read_corpus(INPUTS / "invisible-word.jsonl")
    vectors = topolens.embed(corpus, bert)
    assert vectors.tokens.word.tolist() == ["Please", "go", "in", "now"]
    assert "1 word was left out" in vectors.notices[0] and "\\u200b" in vectors.notices[0]
    np.testing.assert_allclose(
        vectors[3].vectors[2], piece_states(bert, "Please go in now", 10, 12)[3, 0], atol=1e-4
    )


def test_the_words_of_a_contraction_take_its_vector(bert):
    vectors = topolens.embed(topolens.read_corpus(INPUTS / "ranges.conllu"), bert)
    words = vectors.tokens.word.tolist()
    assert len(words) == 7
    assert np.array_equal(vectors[3].vectors[words.index("zu")], vectors[3].vectors[words.index("dem")])


def test_a_word_after_600_others_is_read_in_a_window_and_flagged(model, tmp_path):
    words = np.random.default_rng(0).choice(["cat", "dog", "sat", "on", "in"], 700).tolist()
    words[600] = "bank"
    corpus = corpus_of(tmp_path, [" ".join(words), "the cat"])
    vectors = topolens.embed(corpus, model, where="role")
    assert vectors.windowed.tolist() == [600]
    assert "window" in vectors.notices[0] and "bank" in vectors.notices[0]

    tokenizer, network = plain(model)
    room, causal = 64 - tokenizer.num_special_tokens_to_add(), network.config.model_type == "gpt2"
    offsets = range(45, 64) if causal else range(20, 44)  # near the end, or near the middle
    lead = "" if network.config.model_type == "bert" else " "
    texts = [lead + " ".join(words[600 - before :][:room]) for before in offsets]
    options = [piece_states(model, text, text.index("bank"), text.index("bank") + 4)[3, 0] for text in texts]
    assert np.abs(np.array(options) - vectors[3].vectors[0]).max(axis=1).min() < 1e-4


@given(st.lists(st.sampled_from(["cat", "zebra", "猫", "z" * 90, "."]), min_size=1, max_size=60))
def test_no_word_of_a_long_text_is_lost(model, words):
    text = " ".join(words)
    ends = np.cumsum([len(word) + 1 for word in words]) - 1
    spans = [(end - len(word), end) for word, end in zip(words, ends, strict=True)]
    found = embed_spans(model, [text] * len(words), spans, 1)
    assert found.shape == (len(words), 32)
    assert np.abs(found).max(axis=1).min() > 0


def test_spans_are_embedded_like_the_words_of_a_corpus(model, corpus):
    texts = [corpus.sentences[sentence] for sentence in corpus.spans[::-5, 0]]
    found = embed_spans(model, texts, corpus.spans[::-5, 1:], 2, "last")
    np.testing.assert_allclose(
        found, topolens.embed(corpus, model, pooling="last")[2].vectors[::-5], atol=1e-4
    )


@pytest.mark.parametrize(("text", "span"), [("a \u200b b", (2, 3)), ("", (0, 0)), ("a b", (7, 9))])
def test_a_span_without_pieces_is_refused(bert, text, span):
    with pytest.raises(topolens.InputError, match="no pieces"):
        embed_spans(bert, ["the cat", text], [(0, 3), span], 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layers": [4]}, "0 to 3"),
        ({"layers": [-1]}, "0 to 3"),
        ({"layers": [1.5]}, "no layer 1.5"),
        ({"layers": []}, "at least one"),
        ({"pooling": "max"}, "mean, first, last, sentence"),
        ({"where": "colour"}, "colour"),
        ({"pooling": "sentence", "layers": [1]}, "last layer"),
    ],
)
def test_bad_requests_name_their_cause(bert, corpus, options, cause):
    with pytest.raises(topolens.InputError, match=cause):
        topolens.embed(corpus, bert, **options)


def test_asking_for_a_layer_that_was_not_embedded(bert, corpus):
    with pytest.raises(topolens.InputError, match="These were: 1, 3"):
        topolens.embed(corpus, bert, layers=[3, 1, 3])[2]


def test_sentences_are_those_of_sentence_transformers(corpus):
    from sentence_transformers import SentenceTransformer

    vectors = topolens.embed(corpus, MINILM, pooling="sentence")
    assert vectors.layers == [6]
    assert vectors.tokens.position.tolist() == [0] * len(SENTENCES)
    assert vectors[6].model.startswith(f"{MINILM}@")
    np.testing.assert_allclose(vectors[6], SentenceTransformer(MINILM).encode(corpus.sentences), atol=1e-4)


def test_a_sentence_that_is_cut_off_is_flagged(model, tmp_path):
    vectors = topolens.embed(corpus_of(tmp_path, ["the cat", "dog " * 100]), model, pooling="sentence")
    assert vectors.windowed.tolist() == [2]
    assert "first 64 pieces" in vectors.notices[0]
