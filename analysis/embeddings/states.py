"""Run a model over windows of pieces and pool each word's hidden states.

Windows are sorted by length and batched, so there is little padding, and the model stops at the last layer
that is wanted. Layer 0 is the input of the first block, as in transformers' `hidden_states`.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any

import numpy as np
import torch

from topolens.analysis.embeddings.pooling import Pooling
from topolens.analysis.progress import Progress

_PIECES_AT_ONCE = 1024
_MOST_PADDING = 48  # pieces per batch; beyond this, starting another batch is cheaper
_HAS_ONEDNN = torch.backends.mkl.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


class _DeepEnough(Exception):
    """Raised inside the model, to leave it early."""


def pooled_states(
    network: Any,
    windows: Sequence[np.ndarray],
    places: np.ndarray,
    layers: Sequence[int],
    pooling: Pooling,
    progress: Progress,
) -> dict[int, np.ndarray]:
    """For each layer, (words, width) float32. `places` is (words, 3): window, first piece, end piece."""
    window, first, end = places.T
    if pooling == "first":
        end = first + 1
    elif pooling == "last":
        first = end - 1
    needed = sorted(set(window.tolist()), key=lambda number: len(windows[number]))
    lengths = [len(windows[number]) for number in needed]
    rank = np.zeros(len(windows), int)
    rank[needed] = np.arange(len(needed))
    rank = rank[window]
    pooled = {layer: np.empty((len(places), network.config.hidden_size), np.float32) for layer in layers}
    for start, stop in _batches(lengths):
        longest = lengths[stop - 1]
        ids = np.full((stop - start, longest), getattr(network.config, "pad_token_id", None) or 0)
        for row, number in enumerate(needed[start:stop]):
            ids[row, : len(windows[number])] = windows[number]
        mask = np.arange(longest) < np.array(lengths[start:stop])[:, None]
        words = np.flatnonzero((rank >= start) & (rank < stop))
        counts = (end - first)[words]
        offsets = np.cumsum(counts) - counts
        pieces = np.repeat((rank[words] - start) * longest + first[words] - offsets, counts)
        pieces += np.arange(len(pieces))
        ids_, mask_, pieces_, offsets_ = (
            torch.as_tensor(array, dtype=torch.long, device=network.device)
            for array in (ids, mask, pieces, offsets)
        )
        with torch.inference_mode():
            for layer, states in _hidden_states(network, ids_, mask_, layers).items():
                means = torch.nn.functional.embedding_bag(
                    pieces_, states.flatten(0, 1), offsets_, mode="mean"
                )
                pooled[layer][words] = means.cpu().numpy()
        progress(sum(lengths[:stop]) / sum(lengths))
    return pooled


def fast_products(network: Any) -> AbstractContextManager[Any]:
    """A context for running this float32 network without gradients."""
    return _OneDnnProducts() if _HAS_ONEDNN and network.device.type == "cpu" else nullcontext()


def _batches(lengths: list[int]) -> Iterator[tuple[int, int]]:
    start, total = 0, 0
    for at, length in enumerate(lengths):
        padded = (at - start + 1) * length
        if at > start and (padded > _PIECES_AT_ONCE or padded - total - length > _MOST_PADDING):
            yield start, at
            start, total = at, 0
        total += length
    if lengths:
        yield start, len(lengths)


def _hidden_states(
    network: Any, ids: torch.Tensor, mask: torch.Tensor, layers: Sequence[int]
) -> dict[int, torch.Tensor]:
    """For each layer, (windows, pieces, width)."""
    inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
    if getattr(network.config, "use_cache", False):
        inputs["use_cache"] = False
    blocks = _blocks(network)
    with fast_products(network):
        if max(layers) < len(blocks):
            return _early_states(network, inputs, blocks, layers)
        states = network(**inputs, output_hidden_states=True).hidden_states
    return {layer: states[layer] for layer in layers}


def _blocks(network: Any) -> list[torch.nn.Module]:
    """The modules whose outputs transformers records as hidden states; none if it is not one per layer."""
    kind = network.can_record_outputs.get("hidden_states")
    blocks = [module for module in network.modules() if type(module) is kind]
    return blocks if len(blocks) == network.config.num_hidden_layers else []


def _early_states(
    network: Any, inputs: dict[str, Any], blocks: list[torch.nn.Module], layers: Sequence[int]
) -> dict[int, torch.Tensor]:
    states: list[torch.Tensor] = []
    caller = threading.get_ident()

    def keep(_block: torch.nn.Module, args: tuple[torch.Tensor, ...], output: Any) -> None:
        if threading.get_ident() != caller:  # another thread is using the same loaded model
            return
        if not states:
            states.append(args[0])
        states.append(output[0] if isinstance(output, tuple) else output)
        if len(states) > max(layers):
            raise _DeepEnough

    with ExitStack() as hooks, suppress(_DeepEnough):
        for block in blocks:
            hooks.enter_context(block.register_forward_hook(keep))
        network(**inputs)
    return {layer: states[layer] for layer in layers}


class _OneDnnProducts(torch.overrides.TorchFunctionMode):
    """Send this thread's dense layers to oneDNN. Torch's default, MKL, is much slower on AMD processors."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and not kwargs:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        if func is torch.addmm and not kwargs and args[0].ndim == 1:  # how GPT-2 writes a dense layer
            return torch.ops.mkldnn._linear_pointwise(args[1], args[2].T, args[0], "none", [], "")
        return func(*args, **(kwargs or {}))
