import copy
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.causal_models import causal_model
from topolens import InputError
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.analysis.prompts.continuing import continue_prompt
from topolens.analysis.prompts.forward import subject
from topolens.analysis.prompts.sequence import joined, spans
from topolens.analysis.prompts.tokenizing import describe, encode_prompt

KINDS = pytest.mark.parametrize("architecture", ["gpt2", "llama"])


def read(architecture, prompt, continuation=" x", chat=False, new_tokens=5):
    return continue_prompt(subject(causal_model(architecture)), prompt, continuation, new_tokens, chat)


def plain(tokens):
    return [token for token in tokens if not token.marker]


@pytest.mark.parametrize("prompt", ["", " \n"])
def test_empty_prompt_is_refused(prompt):
    with pytest.raises(InputError, match="prompt is empty"):
        read("gpt2", prompt)


def test_empty_continuation_and_half_characters_are_refused():
    with pytest.raises(InputError, match="continuation is empty"):
        read("gpt2", "foot", "")
    with pytest.raises(InputError, match="Character 2 "):
        read("gpt2", "a\ud83d")


def test_too_long_a_text_is_refused_with_count_and_limit():
    with pytest.raises(InputError, match=r"300 tokens.*256"):
        read("gpt2", " city" * 300)
    with pytest.raises(InputError, match=r"259 tokens.*256"):
        read("gpt2", " city" * 250, " city" * 10)


def test_generation_ends_where_the_context_does():
    assert len(read("gpt2", " city" * 255, None).outputs) == 2


@KINDS
def test_labels_are_whole_characters(architecture):
    text = read(architecture, "Grüße 猫 🙂", " 猫ü")
    labels = "".join(token.label for token in text.prompt + text.outputs)
    assert not set(labels) & set("ĠÃ▁\ufffd")
    assert "🙂 (4/4)" in labels
    assert [span.name for span in spans(plain(text.prompt), "word") if span.text.strip()] == [
        "Grüße",
        "猫",
        "🙂",
    ]
    assert joined(text.outputs) == " 猫ü"


@KINDS
def test_spaces_before_punctuation_survive(architecture):
    text = read(architecture, "Wait , what ?", " No , it 's not .")
    tokenizer = subject(causal_model(architecture)).tokenizer
    assert [token.id for token in text.prompt] == tokenizer.encode("Wait , what ?")
    assert joined(plain(text.prompt) + text.outputs) == "Wait , what ? No , it 's not ."


@KINDS
@given(st.text(st.characters(codec="utf-8", exclude_characters="▁\0"), max_size=12))
def test_any_text_is_spelled_by_its_tokens(architecture, more):
    text = read(architecture, "a" + more, more + "b")
    assert joined(plain(text.prompt)) == "a" + more
    assert joined(text.outputs) == more + "b"
    for unit in ("word", "sentence"):
        assert "".join(span.text for span in spans(text.outputs, unit)) == more + "b"


@KINDS
def test_continuation_is_appended_not_tokenised_again(architecture):
    text = read(architecture, "foot", "ball")
    assert text.prompt == read(architecture, "foot").prompt
    assert joined(plain(text.prompt)) == "foot"
    assert joined(text.outputs) == "ball"
    assert "“football”" in text.notices[0]


@pytest.mark.parametrize(("prompt", "chat"), [("foot", False), ("<s>foot", False), ("foot", True)])
def test_one_start_marker(prompt, chat):
    tokens = read("llama", prompt, chat=chat).prompt
    assert (tokens[0].text, tokens[0].marker) == ("<s>", True)
    assert [token.text for token in tokens].count("<s>") == 1
    assert all(token.marker == token.text.startswith("<") for token in tokens)


def test_chat_needs_a_template():
    with pytest.raises(InputError, match="no chat template"):
        read("gpt2", "foot", chat=True)


def test_the_default_models_chat_template():
    model = subject(DEFAULT_CAUSAL)
    tokens = describe(model, encode_prompt(model, "Grüße 猫 🙂", chat=True))
    turn = [{"role": "user", "content": "Grüße 猫 🙂"}]
    assert joined(tokens) == model.tokenizer.apply_chat_template(
        turn, tokenize=False, add_generation_prompt=True
    )
    assert {token.text for token in tokens if token.marker} == {"<|im_start|>", "<|im_end|>"}


@pytest.mark.parametrize("architecture", ["gpt2", "olmo2", "mistral", "mamba"])
def test_generation_is_greedy(architecture):
    text = read(architecture, "The capital of France", None)
    ids = torch.tensor([[token.id for token in text.prompt]])
    network = subject(causal_model(architecture)).network
    expected = network.generate(ids, do_sample=False, max_new_tokens=5)[0, ids.shape[1] :]
    assert [token.id for token in text.outputs][:5] == expected.tolist()


@pytest.mark.parametrize(("end", "marker"), [(2, "</s>"), (3, "<turn>")])
def test_a_model_that_stops_at_once_says_so(end, marker):
    model = subject(causal_model("llama"))
    size = len(model.tokenizer)
    network = copy.deepcopy(model.network)
    network.lm_head.bias = torch.nn.Parameter(100.0 * (torch.arange(size) == end), requires_grad=False)
    text = continue_prompt(replace(model, network=network), "foot", None, 5, False)
    assert [(token.text, token.marker) for token in text.outputs] == [(marker, True)]
    assert "stopped at once" in text.notices[0]
    assert model.tokenizer.pad_token is None
    assert len(model.tokenizer) == size == len(network.get_input_embeddings().weight)


def test_words_and_sentences():
    tokens = read("gpt2", "Dr. Eiffelish city, e.g. this. Is it tall?\nYes").prompt
    assert [span.name for span in spans(tokens, "word")][:5] == ["Dr", ".", "Eiffelish", "city", ","]
    sentences = [span.name for span in spans(tokens, "sentence")]
    assert sentences == ["Dr. Eiffelish city, e.g. this.", "Is it tall?↵", "Yes"]
