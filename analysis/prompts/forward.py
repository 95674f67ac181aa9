"""Running a causal model on many variants of one text, fast and in bounded memory."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers.cache_utils import DynamicCache, DynamicLayer

from topolens.analysis.loading import LoadedModel, load_model

Model = str | os.PathLike[str] | LoadedModel
Memory = list[tuple[Tensor, Tensor]]  # each layer's keys and values, (1, heads, tokens, head width)

BATCH_BYTES = 2**30  # roughly what one batch may hold


def subject(model: Model) -> LoadedModel:
    return model if isinstance(model, LoadedModel) else load_model(model, "causal")


def rows_per_batch(network: Any, tokens: int, scored: int, gradients: bool = False) -> int:
    """How many texts of this length, with logits at `scored` positions, to run at once."""
    config = network.config.get_text_config()
    layers = config.num_hidden_layers
    floats_per_token = config.hidden_size * (24 * layers if gradients else 24 + 2 * layers)
    row_bytes = 4 * (tokens * floats_per_token + 3 * scored * config.vocab_size)
    return max(1, BATCH_BYTES // row_bytes)


def last_logits(network: Any, count: int, **inputs: Any) -> Tensor:
    """float32 logits of the last `count` positions, (rows, count, vocabulary)."""
    if "logits_to_keep" in inspect.signature(network.forward).parameters:
        inputs["logits_to_keep"] = count
    inputs.setdefault("use_cache", False)
    return network(**inputs).logits[:, -count:].float()


def new_cache(network: Any) -> DynamicCache | None:
    """An empty cache, if the model is plain attention, whose past can be cut anywhere and shared."""
    config = network.config.get_text_config()
    if "cache" not in inspect.signature(network.forward).parameters:
        return None
    cache = DynamicCache(config=config)
    plain = all(type(layer) is DynamicLayer for layer in cache.layers)
    return cache if plain and not getattr(network, "_is_stateful", False) else None


def filling(cache: DynamicCache | None) -> dict[str, Any]:
    """Model inputs that read and extend the cache."""
    return {} if cache is None else {"cache": cache, "use_cache": True}


def remembered(cache: DynamicCache | None) -> Memory | None:
    return None if cache is None else [(layer.keys, layer.values) for layer in cache.layers]


def resume(memory: Memory, tokens: int, rows: int) -> dict[str, Any]:
    """Model inputs that let `rows` texts go on from the first `tokens` of a remembered one."""
    cache = DynamicCache()
    for keys, values in memory:
        layer = DynamicLayer()
        layer.lazy_initialization(keys, values)
        layer.keys = keys[:, :, :tokens].expand(rows, -1, -1, -1)
        layer.values = values[:, :, :tokens].expand(rows, -1, -1, -1)
        cache.layers.append(layer)
    return filling(cache)


@contextmanager
def hooked(*handles: Any) -> Iterator[None]:
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


class FastLinear(TorchFunctionMode):
    """Within this mode, frozen float32 linear layers on a CPU run through `_Linear`.

    Where a batch is `copies` of one text, those layers compute the first copy only.
    """

    def __init__(self, copies: int = 1) -> None:
        super().__init__()
        self.copies = copies

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if not kwargs:
            if function is torch.nn.functional.linear and len(args) == 3 and _suits(*args):
                return _Linear.apply(*args, self.copies)
            if function is torch.addmm and _suits(args[1], args[2], args[0]):  # GPT-2's layers
                return _Linear.apply(args[1], args[2].t(), args[0], self.copies)
        return function(*args, **(kwargs or {}))


def _suits(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    frozen = not weight.requires_grad and (bias is None or (bias.ndim == 1 and not bias.requires_grad))
    return frozen and weight.ndim == 2 and inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32


class _Linear(torch.autograd.Function):
    """A linear layer whose backward pass skips the rows that have no gradient.

    In a causal model those are all positions after the target, and in the last layer all but the target.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None, copies: int) -> Tensor:
        ctx.weight = weight
        if copies > 1 and inputs.ndim > 1 and len(inputs) % copies == 0:
            parts = inputs.unflatten(0, (copies, -1))
            if torch.equal(parts[1:], parts[:-1]):  # not so where tokens were sorted among experts
                return torch.cat([_product(parts[0], weight, bias)] * copies)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        gradient, weight = gradients[0], ctx.weight.t()
        rows = gradient.reshape(-1, gradient.shape[-1])
        live = torch.linalg.vector_norm(rows, dim=1).nonzero()[:, 0]
        if len(live) == len(rows):
            return _product(gradient, weight, None), None, None, None
        result = rows.new_zeros(len(rows), len(weight))
        if len(live):
            result.index_copy_(0, live, _product(rows.index_select(0, live), weight, None))
        return result.view(*gradient.shape[:-1], -1), None, None, None


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # torch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors.
    if _ONEDNN:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)


_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
