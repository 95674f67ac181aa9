"""Run a model over windows of pieces and pool each word's hidden states.

Windows are sorted by length and batched, so there is little padding, and the model stops at the last layer
that is wanted. Layer 0 is the input of the first block, as in transformers' `hidden_states`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from topolens.analysis.embeddings.pooling import Pooling
from topolens.analysis.progress import Progress

_PIECES_AT_ONCE = 1024
_MOST_PADDING = 48  # pieces per batch; beyond this, starting another batch is cheaper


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
    with _FasterProducts():
        states = network(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
    return {layer: states[layer] for layer in layers}


class _FasterProducts(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func is torch.nn.functional.linear and len(args) == 3:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))
