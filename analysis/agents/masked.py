"""What a masked language model would write in a gap."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import torch

from topolens.analysis.embeddings.states import fast_products
from topolens.analysis.loading import LoadedModel, load_model
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.errors import InputError

_PIECES = 16  # read on either side of the gap
_BATCH = 16
_CONSIDERED = 60


@lru_cache(maxsize=16)
def choose_masked_model(subject: str | None) -> str:
    """The model under study, as it was before any fine-tuning, if it can fill gaps; otherwise BERT."""
    if subject is not None:
        subject = getattr(load_model(subject).network.config, "tuned_from", subject)
    try:
        return load_model(subject or DEFAULT_ENCODER, "masked").name
    except InputError:
        return load_model(DEFAULT_ENCODER, "masked").name


def fill(name: str, gaps: Sequence[tuple[str, str]], count: int) -> list[list[str]]:
    """For each (text before, text after), the likeliest whole words, best first."""
    model = load_model(name, "masked")
    tokenizer = model.tokenizer
    frame = tokenizer(tokenizer.mask_token)["input_ids"]
    place = frame.index(tokenizer.mask_token_id)
    options = {"add_special_tokens": False, "split_special_tokens": True}
    inputs = []
    for before, after in gaps:
        left = frame[:place] + tokenizer(before[-400:].rstrip(), **options)["input_ids"][-_PIECES:]
        right = tokenizer(after[:400], **options)["input_ids"][:_PIECES] + frame[place + 1 :]
        inputs.append(([*left, tokenizer.mask_token_id, *right], len(left)))
    order = sorted(range(len(inputs)), key=lambda number: len(inputs[number][0]))
    words: list[list[str]] = [[] for _gap in gaps]
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        for number, ids in zip(batch, _predict(model, [inputs[number] for number in batch]), strict=True):
            words[number] = list(islice(filter(None, (_whole_word(tokenizer, each) for each in ids)), count))
    return words


@torch.inference_mode()
def _predict(model: LoadedModel, inputs: list[tuple[list[int], int]]) -> list[list[int]]:
    network = model.network
    batch = model.tokenizer.pad(
        {"input_ids": [ids for ids, _gap in inputs]}, padding_side="right", return_tensors="pt"
    )
    gaps = (torch.arange(len(inputs)), torch.tensor([gap for _ids, gap in inputs]))
    with fast_products(network):
        logits = network(**batch.to(network.device)).logits[gaps]  # (inputs, vocabulary)
    return logits.topk(min(_CONSIDERED, logits.shape[1])).indices.tolist()


def _whole_word(tokenizer: Any, piece: int) -> str | None:
    # Whatever the tokenizer's marks, a piece starts a word if two of it decode to two words.
    words = tokenizer.decode([piece, piece]).split()
    return words[1] if len(words) == 2 and words[1].isalpha() else None
