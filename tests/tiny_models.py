"""Tiny random models with real tokenizers, saved as folders that load like any model from the hub.

Every word of `texts` is one piece, and any other word falls apart into characters or bytes.
"""

import json
import string
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

TEXTS = (
    "The cat sat on the mat , and the dog slept in the house .",
    "Please go in now . We walked to the bank of the river with a friend for an hour .",
    "She put money in the bank on Monday at noon . It is a very good place to eat by the sea .",
    "The capital of France is Paris . Wait , what ? They play foot ball after work from time to time !",
)


def tiny_bert(folder, texts=TEXTS, layers=2, width=32, positions=64, seed=0):
    """An uncased BERT with a masked-LM head. Returns the folder's path as text."""
    normalizer, splitter = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    words = {word for text in texts for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))}
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += sorted(words | set(letters + string.punctuation)) + [f"##{letter}" for letter in letters]
    tokenizer = transformers.BertTokenizer(vocab=_numbered(pieces), model_max_length=positions)
    config = transformers.BertConfig(**_encoder_shape(tokenizer, layers, width, positions))
    return _save(folder, transformers.BertForMaskedLM, config, tokenizer, seed)


def tiny_roberta(folder, texts=TEXTS, layers=2, width=32, positions=64, seed=0):
    """A RoBERTa with a masked-LM head, whose tokenizer does not state the model's context."""
    vocab, merges = _byte_pairs(texts, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    tokenizer = transformers.RobertaTokenizer(vocab=vocab, merges=merges)
    config = transformers.RobertaConfig(**_encoder_shape(tokenizer, layers, width, positions + 2))
    return _save(folder, transformers.RobertaForMaskedLM, config, tokenizer, seed)


def tiny_gpt2(folder, texts=TEXTS, layers=2, width=32, positions=64, seed=0):
    """A GPT-2 with its language-model head and, like the real one, no pad token."""
    vocab, merges = _byte_pairs(texts, ["<|endoftext|>"])
    tokenizer = transformers.GPT2Tokenizer(vocab=vocab, merges=merges, model_max_length=positions)
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer),
        n_embd=width,
        n_layer=layers,
        n_head=2,
        n_positions=positions,
        bos_token_id=0,
        eos_token_id=0,
        initializer_range=0.1,
    )
    return _save(folder, transformers.GPT2LMHeadModel, config, tokenizer, seed)


def _encoder_shape(tokenizer, layers, width, positions):
    return {
        "vocab_size": len(tokenizer),
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "max_position_embeddings": positions,
        "initializer_range": 0.1,  # large enough for context to change a word's vector
    }


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def _byte_pairs(texts, special):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], [tuple(pair) for pair in model["merges"]]


def _save(folder, architecture, config, tokenizer, seed):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        architecture(config).save_pretrained(Path(folder))
    tokenizer.save_pretrained(Path(folder))
    return str(folder)
