"""Find the pieces of each word in the running text, and the window that the model reads them in.

A word's pieces are those whose characters overlap its span. A text longer than the model's context is read in
overlapping windows: an encoder sees the word near the middle, and a causal model sees it near the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from topolens.analysis.loading import LoadedModel, window_length
from topolens.errors import InputError
from topolens.i18n import _

_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Alignment:
    windows: list[np.ndarray]  # distinct inputs of the model, as piece ids with the special ones
    places: np.ndarray  # (words, 3): window, first piece, end piece; the window is -1 without pieces
    windowed: np.ndarray  # (words,) whether the model saw only part of the word's context


def align(model: LoadedModel, texts: Sequence[str], spans: np.ndarray) -> Alignment:
    """`spans` is (words, 3): index into `texts`, first character, end character."""
    if not model.tokenizer.is_fast:
        message = _("The tokenizer of “{name}” cannot say which characters each piece covers.")
        raise InputError(message.format(name=model.name))
    limit = window_length(model.network, model.tokenizer)
    causal = any(getattr(module, "is_causal", False) is True for module in model.network.modules())
    numbers: dict[bytes, int] = {}
    places = np.full((len(spans), 3), -1)
    windowed = np.zeros(len(spans), bool)
    groups = [(text, list(rows)) for text, rows in groupby(range(len(spans)), spans[:, 0].__getitem__)]
    for at in range(0, len(groups), _TEXTS_AT_ONCE):
        batch = groups[at : at + _TEXTS_AT_ONCE]
        encodings = model.tokenizer([texts[text] for text, _rows in batch], verbose=False).encodings
        for (_text, members), encoding in zip(batch, encodings, strict=True):
            before, body, after, offsets = _split(encoding)
            rows = np.array(members)
            first = np.searchsorted(offsets[:, 1], spans[rows, 1], side="right")
            end = np.searchsorted(offsets[:, 0], spans[rows, 2], side="left")
            found = (first < end) & (spans[rows, 1] < spans[rows, 2])
            rows, first, end = rows[found], first[found], end[found]
            room = limit - len(before) - len(after)
            starts = _window_starts(first, end, len(body), room, causal)
            windowed[rows] = (starts > 0) | (end > room if causal else len(body) > room)
            places[rows, 1] = first - starts + len(before)
            places[rows, 2] = np.minimum(end - starts, room) + len(before)
            for start in set(starts.tolist()):
                window = np.concatenate([before, body[start : start + room], after]).tobytes()
                places[rows[starts == start], 0] = numbers.setdefault(window, len(numbers))
    return Alignment([np.frombuffer(window, np.int32) for window in numbers], places, windowed)


def _split(encoding: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The ids that the tokenizer put before the text, the text's, those after it, and the text's offsets."""
    ids = np.array(encoding.ids, np.int32)
    own = [place for place, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
    start, end = (own[0], own[-1] + 1) if own else (0, 0)
    return ids[:start], ids[start:end], ids[end:], np.array(encoding.offsets[start:end]).reshape(-1, 2)


def _window_starts(first: np.ndarray, end: np.ndarray, total: int, room: int, causal: bool) -> np.ndarray:
    if total <= room:
        return np.zeros_like(first)
    # Starts lie on a grid, so that neighbouring words share a window and the cost stays linear.
    step = max(room // 4, 1)
    steps = np.ceil((end - room) / step) if causal else np.round((first + end - room) / 2 / step)
    starts = np.maximum(steps.astype(int) * step, end - room)
    return np.clip(np.minimum(starts, first), 0, total - room)
