"""Tiny random causal models, with small tokenizers of the two kinds that real models use."""

import tempfile
from functools import cache
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

TEXT = [
    "The Eiffel Tower is in the city of Paris, and London is a city too.",
    "football foot ball. Wait , what ? The capital of France is Rome.\n",
] * 3
TEMPLATE = "{{ bos_token }}{% for m in messages %}<turn>{{ m.content }}</s>{% endfor %}<turn>"
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "initializer_range": 0.2}
MODERN = {**SIZES, "intermediate_size": 48, "num_key_value_heads": 2, "max_position_embeddings": 256}
CONFIGS = {
    "gpt2": {**SIZES, "n_positions": 256},
    "olmo2": MODERN,
    "llama": MODERN,
    "mistral": {**MODERN, "sliding_window": 3},
    "bloom": SIZES,  # positions are a bias on attention
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4, "initializer_range": 0.2},
}
_FOLDER = tempfile.TemporaryDirectory()


def byte_level_tokenizer():
    """As GPT-2's: no padding or unknown token, and nothing is put before the text."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<|endoftext|>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator(TEXT, trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>")


def sentencepiece_tokenizer():
    """As Llama 2's: a start marker and a space go before the text, and rare characters become bytes."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    trained.train_from_iterator([line.strip() for line in TEXT], trainers.BpeTrainer())
    pieces = sorted(trained.get_vocab(), key=trained.token_to_id)
    names = ["<unk>", "<s>", "</s>", "<turn>", *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    merges = [(p[:i], p[i:]) for p in pieces for i in range(1, len(p)) if {p[:i], p[i:]} <= set(pieces)]
    tokenizer = Tokenizer(models.BPE({name: id for id, name in enumerate(names)}, merges, byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    tokenizer.decoder = decoders.Sequence(steps)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.add_special_tokens(names[:4])
    markers = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=TEMPLATE, **markers)


@cache
def causal_model(architecture="gpt2", dtype="float32"):
    """The folder of a tiny model. `llama` has the SentencePiece tokenizer and two end tokens."""
    folder = Path(_FOLDER.name) / f"{architecture}-{dtype}"
    tokenizer = sentencepiece_tokenizer() if architecture == "llama" else byte_level_tokenizer()
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=[2, 3] if architecture == "llama" else 0,
        pad_token_id=None,
        **CONFIGS[architecture],
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).to(getattr(torch, dtype)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
