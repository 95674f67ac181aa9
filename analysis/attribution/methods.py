"""Saliency, integrated gradients and occlusion. Each returns scores of shape (inputs, outputs).

A causal model's states do not depend on later tokens, so one forward pass serves every output, and an
occluded text shares everything before the occluded token with the original.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from scipy.special import roots_legendre
from torch import Tensor
from transformers.activations import NewGELUActivation

from topolens.analysis.attribution.target import Target
from topolens.analysis.progress import Progress
from topolens.analysis.prompts.forward import FastLinear, Memory, hooked, resume, rows_per_batch

BUSY_TOKENS = 512  # in one pass; enough to keep the processor from waiting for memory


def saliency(target: Target, progress: Progress) -> tuple[Tensor, Tensor]:
    """The L2 norm of the gradient at each input's embedding. Also gives the logits, which come free."""
    length, count = len(target.ids), len(target.outputs)
    # A short text's backward pass mostly waits for the weights, so copies of it serve several outputs.
    limit = min(BUSY_TOKENS // length, rows_per_batch(target.network, length, count, gradients=True))
    passes = torch.arange(count).tensor_split(math.ceil(count / max(1, limit)))
    points = target.embeddings().repeat(len(passes[0]), 1, 1)
    with FastLinear(copies=len(points)):
        logits, gradients = _differentiate(target, points, passes, progress, alike=True)
    return torch.cat([gradient.norm(dim=-1) for gradient in gradients]).T, logits


def integrated_gradients(target: Target, baseline: Tensor, steps: int, progress: Progress) -> Tensor:
    """The gradient integrated on the line from the baseline to the text, by Gauss–Legendre quadrature."""
    offset = target.embeddings() - baseline
    nodes, weights = (torch.tensor(part / 2).float().to(offset.device) for part in roots_legendre(steps))
    limit = rows_per_batch(target.network, len(offset), len(target.outputs), gradients=True)
    batches = torch.arange(steps).tensor_split(math.ceil(steps / limit))
    scores = offset.new_zeros(len(offset), len(target.outputs))
    for done, batch in enumerate(batches):
        points = baseline + (nodes[batch, None, None] + 0.5) * offset
        passes = [torch.full_like(batch, output) for output in range(len(target.outputs))]
        gradients = _differentiate(target, points, passes, _part(progress, done, len(batches)))[1]
        for output, gradient in enumerate(gradients):
            scores[:, output] += weights[batch] @ (gradient * offset).sum(-1)
    return scores


@torch.no_grad()
def occlusion(
    target: Target, baseline: Tensor, intact: Tensor, memory: Memory | None, progress: Progress
) -> Tensor:
    """The drop from the `intact` values when one input is replaced by the baseline."""
    embeddings = target.embeddings()
    length = len(embeddings)
    scores = embeddings.new_zeros(length, len(target.outputs))
    limit = rows_per_batch(target.network, length, len(target.outputs))
    first = 0
    while first < length:
        # A batch restarts at its first token: larger ones repeat more work, smaller ones run less well.
        size = limit if memory is None else min(limit, max(4, 128 // (length - first)))
        occluded = torch.arange(first, min(first + size, length))
        start = 0 if memory is None else first
        texts = embeddings[start:].repeat(len(occluded), 1, 1)
        texts[occluded - first, occluded - start] = baseline
        past = resume(memory, start, len(occluded)) if memory and start else {}
        values = target.values(target.logits(texts, **past))
        scores[occluded, -values.shape[1] :] = intact[-values.shape[1] :] - values
        first += size
        progress(1 - (max(0, length - first) / length) ** 2)
    scores[(embeddings == baseline).all(-1)] = 0  # nothing changed, so any difference is rounding
    return scores


@torch.enable_grad()
def _differentiate(
    target: Target, points: Tensor, passes: Sequence[Tensor], progress: Progress, alike: bool = False
) -> tuple[Tensor, Iterator[Tensor]]:
    """The logits at `points`, (rows, inputs, width), and the gradients there, a backward pass at a time.

    A pass names the output to differentiate for each row, or for each of the first rows.
    If the rows are all `alike`, only the first has logits.
    """
    points = points.detach().requires_grad_()
    network, count = target.network, len(target.outputs)
    seen: list[Tensor] = []

    def read(_head: Any, args: tuple[Tensor]) -> Tensor:
        seen[:] = args[0], args[0][: 1 if alike else None]
        return seen[1]

    with hooked(network.get_output_embeddings().register_forward_pre_hook(read)), _fused_gelu(network):
        logits = target.logits(points)
    # Each output depends on one final state only, so one pass through the vocabulary serves them all.
    states = seen[0]
    slopes = torch.autograd.grad(target.values(logits).sum(), seen[1])[0].expand_as(states)
    places = [(torch.arange(len(outputs)), outputs - count) for outputs in passes]

    def gradients() -> Iterator[Tensor]:
        for done, place in enumerate(places, 1):
            slope = torch.zeros_like(states)
            slope[place] = slopes[place]
            # At unit length, an unlikely token's gradient does not underflow on its way back.
            scale = slope.float().abs().amax(dim=(1, 2), keepdim=True).clamp_min(1e-35)
            scaled = (slope / scale).to(slope.dtype)
            (gradient,) = torch.autograd.grad(states, points, scaled, retain_graph=done < len(places))
            yield (gradient * scale)[: len(place[0])]
            progress(done / len(places))

    return logits.detach(), gradients()


@contextmanager
def _fused_gelu(network: Any) -> Iterator[None]:
    """GPT-2 spells out its activation in eight operations; torch's own kernel does the same in one."""
    found = [module for module in network.modules() if type(module) is NewGELUActivation]
    for module in found:
        module.forward = torch.nn.GELU("tanh").forward
    try:
        yield
    finally:
        for module in found:
            del module.forward


def _part(progress: Progress, done: int, parts: int) -> Callable[[float], None]:
    return lambda share: progress((done + share) / parts)
