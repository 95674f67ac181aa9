import json
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file

from tests.tiny_models import tiny_bert, tiny_gpt2
from topolens import InputError
from topolens.analysis.embeddings.embedding import embed_spans
from topolens.analysis.loading import load_model, load_sentence_encoder
from topolens.analysis.model_names import MINILM


@pytest.fixture
def folder(tmp_path):
    return Path(tiny_bert(tmp_path / "model"))


def test_a_model_stays_loaded_until_its_files_change(folder):
    first = load_model(folder)
    assert load_model(first.name) is first
    tiny_bert(folder, layers=1)
    assert load_model(folder).revision != first.revision
    assert load_model(folder).network.config.num_hidden_layers == 1


def test_a_hub_model_is_pinned_to_its_commit():
    loaded = load_model(MINILM)
    assert loaded.name == f"{MINILM}@{loaded.revision}"
    assert load_model(loaded.name) is loaded


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no-such-model"):
        load_model(tmp_path / "no-such-model")


@pytest.mark.parametrize("load", [load_model, load_sentence_encoder])
def test_pickled_weights_are_not_read(folder, load):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        load(str(folder))


@pytest.mark.parametrize("load", [load_model, load_sentence_encoder])
def test_a_model_cannot_bring_code(folder, load):
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": classes}))
    with pytest.raises(InputError, match="cannot be loaded"):
        load(str(folder))
    assert not (folder / "ran").exists()


def test_damaged_weights_are_refused(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(InputError, match="cannot be loaded"):
        load_model(folder)


@pytest.mark.parametrize("load", [load_model, load_sentence_encoder])
def test_a_model_without_its_tokenizer_is_refused(folder, load):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="tokenizer"):
        load(str(folder))


def test_a_missing_head_is_not_filled_with_random_numbers(folder):
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(InputError, match="lacks weights"):
        load_model(folder, "masked")


def test_half_precision_weights_and_no_pad_token(tmp_path):
    folder = tiny_gpt2(tmp_path)
    transformers.AutoModelForCausalLM.from_pretrained(folder).bfloat16().save_pretrained(folder)
    loaded = load_model(folder, "causal")
    assert loaded.network.dtype == torch.float32
    assert len(loaded.tokenizer) == loaded.network.config.vocab_size


@pytest.mark.parametrize("family", ["albert", "bart", "distilbert", "electra", "llama", "mpnet", "t5"])
def test_other_families_give_their_own_hidden_states(folder, family):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2}
    sizes |= dict.fromkeys(
        ["intermediate_size", "hidden_dim", "encoder_ffn_dim", "decoder_ffn_dim", "d_ff"], 32
    )
    config.update(
        {name: size for name, size in (sizes | {"decoder_layers": 1}).items() if hasattr(config, name)}
    )
    network = transformers.AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    encoder = network.get_encoder() if config.is_encoder_decoder else network
    with torch.no_grad():
        states = encoder(tokenizer("the cat sat", return_tensors="pt").input_ids, output_hidden_states=True)
    for layer, expected in enumerate(states.hidden_states):
        found = embed_spans(folder, ["the cat sat", "the dog slept in the house"], [(4, 7), (4, 7)], layer)
        torch.testing.assert_close(torch.from_numpy(found[0]), expected[0, 2], atol=1e-4, rtol=0)
