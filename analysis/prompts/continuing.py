"""The continuation of a prompt: the model's own, or one that is given."""

from dataclasses import dataclass

import torch

from topolens.analysis.loading import LoadedModel
from topolens.analysis.prompts.forward import FastLinear, filling, last_logits, new_cache
from topolens.analysis.prompts.sequence import Token, joined, spans
from topolens.analysis.prompts.tokenizing import (
    check_length,
    context_limit,
    describe,
    encode_continuation,
    encode_prompt,
    prompt_notices,
)
from topolens.errors import InputError
from topolens.i18n import _


@dataclass(frozen=True)
class Continued:
    prompt: list[Token]
    outputs: list[Token]
    notices: list[str]


def continue_prompt(
    model: LoadedModel, prompt: str, continuation: str | None, new_tokens: int, chat: bool
) -> Continued:
    ids = encode_prompt(model, prompt, chat)
    notices = prompt_notices(prompt, chat)
    if continuation is None:
        added = _generate(model, ids, new_tokens)
    else:
        added = encode_continuation(model, ids, continuation)
        if not added:
            raise InputError(_("The continuation is empty. Leave it out to let the model write one."))
        check_length(model, len(ids) + len(added) - 1)  # the last token is predicted, never read
    before, outputs = describe(model, ids), describe(model, added, ids)
    if continuation is None and added[0] in end_tokens(model):
        message = _("The model stopped at once: its first token is the end marker {marker}.")
        notices.append(message.format(marker=outputs[0].text))
    if continuation and joined(before)[-1].isalnum() and continuation[0].isalnum():
        word = spans(before, "word")[-1].name + spans(outputs, "word")[0].name
        message = _("The continuation does not start with a space, so the model reads “{word}”.")
        notices.append(message.format(word=word))
    return Continued(before, outputs, notices)


def end_tokens(model: LoadedModel) -> set[int]:
    declared = model.network.generation_config.eos_token_id
    ends = [*(declared if isinstance(declared, list) else [declared]), model.tokenizer.eos_token_id]
    return {end for end in ends if end is not None}


@torch.no_grad()
def _generate(model: LoadedModel, ids: list[int], count: int) -> list[int]:
    """The likeliest token at each step, whatever sampling or penalties the model's files ask for."""
    network, ends = model.network, end_tokens(model)
    if limit := context_limit(model):
        count = min(count, limit + 1 - len(ids))
    reuse = filling(new_cache(network))
    added: list[int] = []
    # Up to three more tokens finish a character that the count would cut in half.
    while len(added) < count or (len(added) < count + 3 and _cut(model, ids, added, limit)):
        unread = added[-1:] if added and reuse else ids + added
        with FastLinear():
            logits = last_logits(network, 1, input_ids=torch.tensor([unread], device=network.device), **reuse)
        added.append(int(logits[0, 0, : len(model.tokenizer)].argmax()))
        if added[-1] in ends:
            break
    return added


def _cut(model: LoadedModel, ids: list[int], added: list[int], limit: int | None) -> bool:
    room = not limit or len(ids) + len(added) <= limit
    return room and describe(model, added, ids)[-1].text.endswith("\ufffd")
