"""The causal test of a function vector, after Todd et al. 2024.

1. Average each attention head's output at the last token of prompts that show the task by example.
2. Shuffle the examples' answers, so that the model fails. Put one head's average back, and see how much
   probability the right answer regains: the head's indirect effect.
3. The function vector is what the heads with the greatest effect write into the state, added up.
4. Add it to prompts without examples, and count right answers.

Half of the pairs build the vector and choose the layer. All accuracies come from the other half.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.functions.layers import block_state, blocks, head_projections
from topolens.analysis.functions.result import CausalTest, Head, Trial
from topolens.analysis.functions.tasks import MAX_PAIRS, MIN_PAIRS, TASK_NAMES, task_pairs
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts import forward
from topolens.analysis.prompts.forward import FastLinear, Model, hooked, last_logits, subject
from topolens.analysis.prompts.sequence import joined
from topolens.analysis.prompts.tokenizing import check_length, describe, encode_continuation, encode_prompt
from topolens.errors import InputError
from topolens.i18n import _

Pair = tuple[str, str]
Question = tuple[list[int], list[int]]  # the prompt's ids, and the answer's

SHOTS, CLEAN_PROMPTS, SHUFFLED_PROMPTS, RANDOM_VECTORS, LAYERS_TRIED = 10, 20, 8, 10, 8


@torch.no_grad()
def causal_test(
    model: Model,
    task: str | Mapping[str, str] = "antonym",
    heads: int = 10,
    seed: int = 0,
    progress: Progress = silent,
) -> CausalTest:
    """`task` is a built-in one's name, or your own {word: answer}."""
    pairs, loaded, generator = _pairs(task), subject(model), np.random.default_rng(seed)
    pairs = [pairs[at] for at in generator.permutation(len(pairs))]
    known, held_out = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]

    def with_examples(pair: Pair, shuffled: bool = False) -> Question:
        others = [other for other in known if other != pair]
        words, answers = zip(*(others[at] for at in generator.permutation(len(others))[:SHOTS]), strict=True)
        return question(loaded, pair, list(zip(words, np.roll(answers, int(shuffled)), strict=True)))

    with FastLinear():
        means = mean_heads(loaded, [with_examples(pair) for pair in known[:CLEAN_PROMPTS]])
        effects = []
        for done, pair in enumerate(known[:SHUFFLED_PROMPTS], 1):
            effects.append(indirect_effects(loaded, with_examples(pair, shuffled=True), means))
            progress(0.7 * done / SHUFFLED_PROMPTS)
        mean_effects = {place: float(np.mean([each[place] for each in effects])) for place in effects[0]}
        best = sorted(mean_effects, key=lambda place: -mean_effects[place])[: max(1, heads)]
        vector = function_vector(loaded, means, best)

        practice, questions = ([question(loaded, pair, []) for pair in part] for part in (known, held_out))
        depth = len(blocks(loaded.network))
        layers = sorted({round(at) for at in np.linspace(0, depth - 1, LAYERS_TRIED + 2)[1:-1]})
        layer = max(layers, key=lambda at: answer(loaded, practice, at, vector)[0].mean())
        progress(0.8)
        plain, steered = answer(loaded, questions), answer(loaded, questions, layer, vector)
        noise = torch.tensor(generator.normal(size=(RANDOM_VECTORS, len(vector)))).to(vector)
        noise *= vector.norm() / noise.norm(dim=1, keepdim=True)
        with_random = [float(answer(loaded, questions, layer, each)[0].mean()) for each in noise]
        progress(0.9)
        few_shot = answer(loaded, [with_examples(pair) for pair in held_out])[0].mean()
    return CausalTest(
        task if isinstance(task, str) else "own",
        [Head(at + 1, head, mean_effects[at, head]) for at, head in best],
        layer + 1,
        float(plain[0].mean()),
        float(steered[0].mean()),
        with_random,
        float(few_shot),
        [
            Trial(*pair, plain[1][at], steered[1][at], bool(plain[0][at]), bool(steered[0][at]))
            for at, pair in enumerate(held_out)
        ],
    )


def _pairs(task: str | Mapping[str, str]) -> list[Pair]:
    if isinstance(task, str) and task not in TASK_NAMES:
        message = _("There is no task “{task}”. The tasks are: {known}.")
        raise InputError(message.format(task=task, known=", ".join(TASK_NAMES)))
    given = task_pairs(task) if isinstance(task, str) else task
    pairs = list({word.strip(): right.strip() for word, right in given.items()}.items())
    if not MIN_PAIRS <= len(pairs) <= MAX_PAIRS or not all(all(pair) for pair in pairs):
        message = _("A task needs {least} to {most} words, each with an answer; this one has {count}.")
        raise InputError(message.format(least=MIN_PAIRS, most=MAX_PAIRS, count=sum(map(all, pairs))))
    return pairs


def question(model: LoadedModel, pair: Pair, examples: list[Pair]) -> Question:
    shown = "".join(f"Q: {word}\nA: {right}\n\n" for word, right in examples)
    ids = encode_prompt(model, f"{shown}Q: {pair[0]}\nA:")
    right = encode_continuation(model, ids, " " + pair[1])
    check_length(model, len(ids) + len(right))
    return ids, right


def mean_heads(model: LoadedModel, questions: list[Question]) -> dict[int, Tensor]:
    """By layer, each head's mean output at the last token, (heads, head width)."""
    network = model.network
    projections = head_projections(network)
    seen: dict[int, list[Tensor]] = {layer: [] for layer in projections}

    def keep(layer: int, _module: Any, args: tuple[Tensor, ...]) -> None:
        seen[layer].append(args[0][0, -1].clone())

    with hooked(*(each.register_forward_pre_hook(partial(keep, at)) for at, each in projections.items())):
        for ids, _right in questions:
            last_logits(network, 1, input_ids=torch.tensor([ids], device=network.device))
    if not all(seen.values()):
        raise InputError(_("The causal test cannot reach the attention heads of this model."))
    count = network.config.get_text_config().num_attention_heads
    return {layer: torch.stack(rows).mean(0).view(count, -1) for layer, rows in seen.items()}


def indirect_effects(
    model: LoadedModel, asked: Question, means: dict[int, Tensor]
) -> dict[tuple[int, int], float]:
    """By layer and head: what its mean output adds to the probability of the answer's first token.

    Only the last token is patched, so each head is one row that reads one token after the shared past.
    """
    network, first = model.network, asked[1][0]
    ids = torch.tensor([asked[0]], device=network.device)
    cache = forward.new_cache(network)
    before = last_logits(network, 1, input_ids=ids, **forward.filling(cache)).softmax(-1)[0, 0, first]
    memory = forward.remembered(cache)
    places = torch.tensor([(layer, head) for layer, mean in means.items() for head in range(len(mean))])

    def patch(batch: Tensor, layer: int, _module: Any, args: tuple[Tensor, ...]) -> tuple[Tensor]:
        rows = (batch[:, 0] == layer).nonzero()[:, 0]
        outputs = args[0].clone()
        outputs[:, -1].unflatten(-1, means[layer].shape)[rows, batch[rows, 1]] = means[layer][batch[rows, 1]]
        return (outputs,)

    projections, after = head_projections(network), []
    for batch in places.split(forward.rows_per_batch(network, ids.shape[1], 1)):
        past = forward.resume(memory, ids.shape[1] - 1, len(batch)) if memory else {}
        unread = (ids[:, -1:] if memory else ids).expand(len(batch), -1)
        layers = batch[:, 0].unique().tolist()
        with hooked(*(projections[at].register_forward_pre_hook(partial(patch, batch, at)) for at in layers)):
            after.append(last_logits(network, 1, input_ids=unread, **past).softmax(-1)[:, 0, first])
    gains = (torch.cat(after) - before).tolist()
    return {(layer, head): gain for (layer, head), gain in zip(places.tolist(), gains, strict=True)}


def function_vector(model: LoadedModel, means: dict[int, Tensor], places: list[tuple[int, int]]) -> Tensor:
    projections, parts = head_projections(model.network), []
    for layer, head in places:
        outputs = means[layer].new_zeros(3, *means[layer].shape)
        outputs[0, head], outputs[2] = means[layer][head], means[layer]
        alone, bias, together = projections[layer](outputs.flatten(1))
        part = alone - bias
        # OLMo-2 normalises what attention writes, so a head's share is scaled as the whole is.
        block: Any = blocks(model.network)[layer]
        if hasattr(block, "post_feedforward_layernorm"):
            gains = block.post_attention_layernorm(torch.ones_like(part))
            part = part * gains / together.square().mean().sqrt()
        parts.append(part)
    return torch.stack(parts).sum(0)


def answer(
    model: LoadedModel, questions: list[Question], layer: int = 0, vector: Tensor | None = None
) -> tuple[np.ndarray, list[str]]:
    """Whether the model would write each whole answer, and the token that it would start with.

    The vector is added to the state of the prompt's last token, after `layer`.
    """
    network = model.network
    length = max(len(ids) + len(right) for ids, right in questions)
    count = length + 1 - min(len(ids) for ids, _right in questions)

    def add(batch: list[Question], _module: Any, _args: Any, output: Any) -> None:
        if vector is not None:
            block_state(output)[range(len(batch)), [len(ids) - 1 for ids, _right in batch]] += vector

    correct, said, size = [], [], forward.rows_per_batch(network, length, count)
    for batch in (questions[start : start + size] for start in range(0, len(questions), size)):
        # Padding on the right changes nothing before it.
        rows = [(ids + right + right[-1:] * length)[:length] for ids, right in batch]
        with hooked(blocks(network)[layer].register_forward_hook(partial(add, batch))):
            logits = last_logits(network, count, input_ids=torch.tensor(rows, device=network.device))
        for (ids, right), best in zip(
            batch, logits[..., : len(model.tokenizer)].argmax(-1).tolist(), strict=True
        ):
            written = best[len(ids) - 1 - (length - count) :][: len(right)]
            correct.append(written == right)
            said.append(describe(model, written if written == right else written[:1], ids))
    return np.array(correct), [joined(tokens) for tokens in said]
