"""Attribute each output token's probability to the tokens before it (ELIA §3.3)."""

from dataclasses import replace
from typing import get_args

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.attribution import methods
from topolens.analysis.attribution.result import (
    MAX_OUTPUTS,
    MAX_STEPS,
    MAX_TOKENS,
    Attribution,
    Baseline,
    Contrast,
    Method,
)
from topolens.analysis.attribution.target import Target
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.continuing import Continued, continue_prompt, end_tokens
from topolens.analysis.prompts.forward import FastLinear, Model, filling, new_cache, remembered, subject
from topolens.analysis.prompts.tokenizing import describe, encode_continuation
from topolens.errors import InputError
from topolens.i18n import _

ALTERNATIVES = 3


def attribute(
    model: Model,
    prompt: str,
    continuation: str | None = None,
    method: Method = "integrated_gradients",
    steps: int = 50,
    *,
    new_tokens: int = 10,
    baseline: Baseline = "unknown",
    contrast: str | None = None,
    contrast_at: int = 0,
    chat: bool = False,
    progress: Progress = silent,
) -> Attribution:
    """Score every earlier token for every token of the continuation.

    Without a `continuation`, the model writes up to `new_tokens`. `contrast` is a word that could have
    stood at output `contrast_at`; that output is then explained against it.
    """
    _check_options(method, baseline, steps, new_tokens)
    loaded = subject(model)
    text = continue_prompt(loaded, prompt, continuation, new_tokens, chat)
    _check_size(text)
    other = None if contrast is None else _contrast(loaded, text, contrast, contrast_at)
    target = Target.of(loaded.network, text.prompt, text.outputs, other)
    notices, name, totals = list(text.notices), None, None
    with FastLinear(), torch.no_grad():
        if method == "saliency":
            scores, logits = methods.saliency(target, progress)
        else:
            absent, name = _baseline(loaded, baseline, notices)
            cache = new_cache(loaded.network) if method == "occlusion" else None
            logits = target.logits(target.embeddings()[None], **filling(cache))
            intact = target.values(logits)[0]
            if method == "occlusion":
                scores = methods.occlusion(target, absent, intact, remembered(cache), progress)
            else:
                scores = methods.integrated_gradients(target, absent, steps, progress)
                totals = intact - target.values(target.logits(absent.expand(1, len(target.ids), -1)))[0]
    if not scores.isfinite().all():
        raise InputError(_("The model gives numbers that are not finite. Its weights may be damaged."))

    probabilities = logits[0].softmax(-1).cpu()
    if other:
        other = replace(other, probability=float(probabilities[other.output, other.other.id]))
    table = scores.cpu().numpy() + 0  # turns −0 into 0
    table[np.tril_indices(len(table), -target.prompt_length, table.shape[1])] = np.nan
    expected = None if totals is None else totals.cpu().numpy()
    return Attribution(
        method,
        text.prompt,
        text.outputs,
        table,
        probabilities.gather(1, target.outputs.cpu()[:, None])[:, 0].numpy(),
        _alternatives(loaded, text, probabilities),
        name,
        other,
        expected,
        None if expected is None else np.nansum(table, axis=0) - expected,
        notices,
    )


def _check_options(method: str, baseline: str, steps: int, new_tokens: int) -> None:
    for name, value, choices in (("method", method, Method), ("baseline", baseline, Baseline)):
        if value not in get_args(choices):
            message = _("“{value}” is not a choice for {name}. Choose from: {choices}.")
            raise InputError(message.format(value=value, name=name, choices=", ".join(get_args(choices))))
    for name, count, limit in (("steps", steps, MAX_STEPS), ("new_tokens", new_tokens, MAX_OUTPUTS)):
        if not isinstance(count, int | np.integer) or not 1 <= count <= limit:
            message = _("{name} must be a whole number from 1 to {limit}, not {count}.")
            raise InputError(message.format(name=name, limit=limit, count=count))


def _check_size(text: Continued) -> None:
    if len(text.prompt) > MAX_TOKENS:
        message = _("The prompt has {count} tokens; attribution takes at most {limit}. Shorten it.")
        raise InputError(message.format(count=len(text.prompt), limit=MAX_TOKENS))
    if len(text.outputs) > MAX_OUTPUTS + 3:
        message = _("The continuation has {count} tokens; attribution takes at most {limit}. Shorten it.")
        raise InputError(message.format(count=len(text.outputs), limit=MAX_OUTPUTS))


def _baseline(model: LoadedModel, kind: Baseline, notices: list[str]) -> tuple[Tensor, str]:
    """The embedding that stands in for an absent token, and its name."""
    tokenizer, table = model.tokenizer, model.network.get_input_embeddings()
    vocabulary = torch.arange(min(len(tokenizer), len(table.weight)), device=model.network.device)
    if kind == "mean":
        total = torch.stack([table(ids).float().sum(0) for ids in vocabulary.split(4096)]).sum(0)
        return total / len(vocabulary), _("the average token")
    if kind == "space":
        return table(vocabulary[encode_continuation(model, [], " ")[-1]]).float(), _("a space")
    ends = end_tokens(model)
    candidates = [tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id, *sorted(ends)]
    id = next((id for id in candidates if id is not None and id < len(vocabulary)), None)
    if id is None:
        raise InputError(_("This model has no unknown, padding or end token. Choose another baseline."))
    name = tokenizer.convert_ids_to_tokens(id)
    if id in ends or id == tokenizer.bos_token_id or "endoftext" in name:
        message = _(
            "Absent tokens are replaced by {token}, which this model reads as the end of a document. That "
            "can hide the words before it too. To compare, choose a space or the average token as baseline."
        )
        notices.append(message.format(token=name))
    return table(vocabulary[id]).float(), name


def _contrast(model: LoadedModel, text: Continued, word: str, at: int) -> Contrast:
    """The first token at which `word` departs from the outputs that start at `at`."""
    if not 0 <= at < len(text.outputs):
        message = _("There is no output {at}: they are numbered from 0 to {last}.")
        raise InputError(message.format(at=at, last=len(text.outputs) - 1))
    if text.outputs[at].text.startswith(" ") and word[:1].isalnum():
        word = " " + word  # people type “London” to mean the word, which starts with its space
    before = [token.id for token in text.prompt + text.outputs[:at]]
    others = describe(model, encode_continuation(model, before, word), before)
    for output, (token, other) in enumerate(zip(text.outputs[at:], others, strict=False), at):
        if token.id != other.id:
            return Contrast(output, other, 0.0)
    raise InputError(_("“{word}” is no different from the output. Choose another word.").format(word=word))


def _alternatives(
    model: LoadedModel, text: Continued, probabilities: Tensor
) -> list[list[tuple[str, float]]]:
    ids = [token.id for token in text.prompt + text.outputs]
    best = probabilities[:, : len(model.tokenizer)].topk(ALTERNATIVES + 1)
    found = []
    for at, (others, chances) in enumerate(zip(best.indices.tolist(), best.values.tolist(), strict=True)):
        position = len(text.prompt) + at
        named = [
            (describe(model, [id], ids[:position])[0].text, chance)
            for id, chance in zip(others, chances, strict=True)
            if id != ids[position]
        ]
        found.append([pair for pair in named if pair[0] and "\ufffd" not in pair[0]][:ALTERNATIVES])
    return found
