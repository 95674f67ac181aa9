"""Labelled tokens as a model reads them, in batches that need little padding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from topolens.analysis.embeddings.pieces import align
from topolens.analysis.loading import LoadedModel
from topolens.analysis.mapper.nodes import split_sorted
from topolens.analysis.tuning.task import Labelled
from topolens.errors import InputError
from topolens.i18n import _

_PIECES_AT_ONCE = 2048  # a larger step is summed over several passes, so memory stays bounded
_LENGTH_JITTER = 0.08  # changes which sentences share a step from one epoch to the next


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: dict[str, torch.Tensor]  # for the network: (windows, pieces)
    words: np.ndarray  # (words,) rows of the examples
    pieces: torch.Tensor  # (labelled pieces,) places in the flattened batch
    owners: torch.Tensor  # (labelled pieces,) the word of each, counted within the batch
    shares: torch.Tensor  # (labelled pieces,) 1 over the number of pieces of its word

    def piece_logits(self, network: Any) -> torch.Tensor:
        """(labelled pieces, labels)"""
        return network(**self.inputs).logits.flatten(0, 1)[self.pieces].float()

    def by_word(self, logits: torch.Tensor) -> torch.Tensor:
        """(words, labels): the mean over each word's pieces."""
        means = logits.new_zeros(len(self.words), logits.shape[1])
        return means.index_add(0, self.owners, logits * self.shares[:, None])


class Examples:
    """Only the windows that hold a labelled word; other sentences would teach nothing."""

    def __init__(self, model: LoadedModel, labelled: Labelled) -> None:
        corpus = labelled.corpus
        alignment = align(model, corpus.sentences, corpus.spans[labelled.token_ids])
        kept = alignment.places[:, 0] >= 0
        if not kept.any():
            raise InputError(_("The model has no pieces for any of the chosen words."))
        self.token_ids, self.codes = labelled.token_ids[kept], labelled.codes[kept]
        self.places, self.windows = alignment.places[kept], alignment.windows
        self.lengths = np.array([len(window) for window in self.windows])
        self.members = split_sorted(self.places[:, 0], np.arange(len(self.places)))
        self.padding = getattr(model.network.config, "pad_token_id", None) or 0

    def __len__(self) -> int:
        return len(self.token_ids)

    def steps(self, count: int, generator: np.random.Generator) -> list[np.ndarray]:
        """The windows of each of `count` steps: alike in length, about equal in labels, in random order."""
        order = np.argsort(np.log(self.lengths) + generator.normal(0, _LENGTH_JITTER, len(self.lengths)))
        labels = np.cumsum([len(self.members[window]) for window in order])
        cuts = np.searchsorted(labels, np.arange(1, count) * len(self) / count, side="right")
        slack = np.arange(1, count)  # every step keeps at least one window
        cuts = np.clip(np.maximum.accumulate(cuts - slack), 0, len(order) - count) + slack
        groups = np.split(order, cuts)
        return [groups[number] for number in generator.permutation(count)]

    def batches(self, windows: np.ndarray, device: Any) -> list[Batch]:
        windows = windows[np.argsort(-self.lengths[windows], kind="stable")]
        batches = []
        while len(windows):
            fitting = max(1, _PIECES_AT_ONCE // self.lengths[windows[0]])
            batches.append(self._batch(windows[:fitting], device))
            windows = windows[fitting:]
        return batches

    def _batch(self, windows: np.ndarray, device: Any) -> Batch:
        longest = self.lengths[windows].max()
        mask = np.arange(longest) < self.lengths[windows, None]
        ids = np.full(mask.shape, self.padding)
        ids[mask] = np.concatenate([self.windows[window] for window in windows])
        members = [self.members[window] for window in windows]
        words = np.concatenate(members)
        rows = np.repeat(np.arange(len(windows)), [len(each) for each in members])
        _window, first, end = self.places[words].T
        counts = end - first
        owners = np.repeat(np.arange(len(words)), counts)
        pieces = (rows * longest + first - np.cumsum(counts) + counts)[owners] + np.arange(len(owners))

        def tensor(array: np.ndarray, dtype: torch.dtype = torch.long) -> torch.Tensor:
            return torch.as_tensor(array, dtype=dtype, device=device)

        inputs = {"input_ids": tensor(ids), "attention_mask": tensor(mask)}
        return Batch(inputs, words, tensor(pieces), tensor(owners), tensor(1 / counts[owners], torch.float32))
