"""Turn the words or sentences of a corpus into vectors, layer by layer."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, get_args

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.embeddings.pieces import align
from topolens.analysis.embeddings.pooling import Pooling
from topolens.analysis.embeddings.states import pooled_states
from topolens.analysis.loading import load_model, load_sentence_encoder, pinned_name
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _, ngettext

BLOCK_BYTES = 256 * 2**20
_BLOCK_ROWS = 16_384
_EXAMPLES = 3

Block = dict[int, np.ndarray]  # layer: (rows, width) float32
ModelName = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class EmbeddingPlan:
    """All that is known before the model runs."""

    token_ids: np.ndarray  # (rows,) ascending; a sentence is stood for by its first chosen token
    layers: list[int]
    width: int
    model: str  # loads these same weights again
    revision: str
    notices: tuple[str, ...]
    windowed: np.ndarray  # the token ids whose text the model saw only in part
    _compute: Callable[[slice, Progress], Block]

    def blocks(self, progress: Progress = silent) -> Iterator[Block]:
        """Consecutive ranges of rows, in order, each of at most BLOCK_BYTES."""
        total = len(self.token_ids)
        most = max(1, min(_BLOCK_ROWS, BLOCK_BYTES // (4 * self.width * len(self.layers))))
        for start in range(0, total, most):
            rows = slice(start, min(start + most, total))
            yield self._compute(rows, partial(_report, progress, rows, total))


@dataclass(frozen=True, eq=False)
class Vectors:
    """The clouds of several layers, over the same rows."""

    clouds: dict[int, Cloud]
    notices: tuple[str, ...]
    windowed: np.ndarray  # the token ids whose text the model saw only in part

    @property
    def layers(self) -> list[int]:
        return list(self.clouds)

    @property
    def tokens(self) -> pd.DataFrame:
        return self[self.layers[0]].tokens

    def __iter__(self) -> Iterator[int]:
        return iter(self.clouds)

    def __getitem__(self, layer: int) -> Cloud:
        if layer not in self.clouds:
            message = _("Layer {layer} was not embedded. These were: {layers}.")
            raise InputError(message.format(layer=layer, layers=", ".join(map(str, self.layers))))
        return self.clouds[layer]


def embed(
    corpus: Corpus,
    model: ModelName = DEFAULT_ENCODER,
    layers: Iterable[int] | None = None,
    where: str | None = None,
    pooling: Pooling = "mean",
    progress: Progress = silent,
) -> Vectors:
    """Embed the words that `where` keeps, in the given layers (by default 1 to the last)."""
    plan = plan_embedding(corpus, model, layers, where, pooling)
    clouds = {
        layer: Cloud(vectors, corpus, plan.token_ids, plan.model, layer, pooling)
        for layer, vectors in _gather(plan, progress).items()
    }
    return Vectors(clouds, plan.notices, plan.windowed)


def plan_embedding(
    corpus: Corpus,
    model: ModelName = DEFAULT_ENCODER,
    layers: Iterable[int] | None = None,
    where: str | None = None,
    pooling: Pooling = "mean",
) -> EmbeddingPlan:
    token_ids = corpus.select(where)
    return _plan(model, corpus.sentences, corpus.spans[token_ids], token_ids, layers, pooling)


def embed_spans(
    model: ModelName,
    texts: Sequence[str],
    spans: Sequence[tuple[int, int]] | np.ndarray,
    layer: int,
    pooling: Pooling = "mean",
) -> np.ndarray:
    """(texts, width): the vector of one (start, end) span of characters in each text."""
    bounds = np.array(spans, dtype=int).reshape(-1, 2)
    if len(bounds) != len(texts):
        raise InputError(_("Each text needs exactly one span."))
    if not len(texts):
        return np.empty((0, 0), np.float32)
    rows = np.arange(len(texts))
    plan = _plan(model, texts, np.column_stack([rows, bounds]), rows, [layer], pooling)
    if len(missing := np.setdiff1d(rows, plan.token_ids)):
        message = _("The model has no pieces for the chosen word in “{text}”.")
        raise InputError(message.format(text=texts[missing[0]][:200]))
    return _gather(plan, silent)[layer]


def _plan(
    model: ModelName,
    texts: Sequence[str],
    spans: np.ndarray,
    token_ids: np.ndarray,
    layers: Iterable[int] | None,
    pooling: Pooling,
) -> EmbeddingPlan:
    if pooling not in get_args(Pooling):
        message = _("“{pooling}” is not a way of pooling. Choose one of: {choices}.")
        raise InputError(message.format(pooling=pooling, choices=", ".join(get_args(Pooling))))
    if pooling == "sentence":
        return _plan_sentences(str(model), texts, spans, token_ids, layers)
    loaded = load_model(model)
    config = loaded.network.config
    chosen = _checked_layers(layers, config.num_hidden_layers)
    alignment = align(loaded, texts, spans)
    kept = alignment.places[:, 0] >= 0
    if not kept.any():
        raise InputError(_("The model has no pieces for any of the chosen words."))
    notices = []
    if count := int((~kept).sum()):
        message = ngettext(
            "{count} word was left out, because the model has no pieces for it: {words}.",
            "{count} words were left out, because the model has no pieces for them, such as {words}.",
            count,
        )
        notices.append(message.format(count=count, words=_examples(texts, spans[~kept])))
    if count := int(alignment.windowed.sum()):
        message = ngettext(
            "{count} word is in a text too long for the model, and was read in a window around it: {words}.",
            "{count} words are in texts too long for the model, and were read in a window around each, "
            "such as {words}.",
            count,
        )
        notices.append(message.format(count=count, words=_examples(texts, spans[alignment.windowed])))
    places = alignment.places[kept]

    def compute(rows: slice, progress: Progress) -> Block:
        return pooled_states(loaded.network, alignment.windows, places[rows], chosen, pooling, progress)

    windowed = token_ids[alignment.windowed]
    return EmbeddingPlan(
        token_ids[kept],
        chosen,
        config.hidden_size,
        loaded.name,
        loaded.revision,
        tuple(notices),
        windowed,
        compute,
    )


def _plan_sentences(
    model: str, texts: Sequence[str], spans: np.ndarray, token_ids: np.ndarray, layers: Iterable[int] | None
) -> EmbeddingPlan:
    name, revision = pinned_name(model)
    encoder = load_sentence_encoder(name)
    if encoder.transformers_model is None:
        raise InputError(_("The model “{name}” is not a transformer.").format(name=model))
    last = encoder.transformers_model.config.num_hidden_layers
    if layers is not None and _checked_layers(layers, last) != [last]:
        raise InputError(_("Sentence vectors come from the last layer only, here {last}.").format(last=last))
    numbers, firsts = np.unique(spans[:, 0], return_index=True)
    sentences = [texts[number] for number in numbers]
    limit = encoder.max_seq_length
    too_long = np.array([len(encoder.tokenizer(text, verbose=False).input_ids) > limit for text in sentences])
    notices = []
    if count := int(too_long.sum()):
        message = ngettext(
            "{count} sentence is too long for the model, which read only its first {limit} pieces.",
            "{count} sentences are too long for the model, which read only their first {limit} pieces.",
            count,
        )
        notices.append(message.format(count=count, limit=limit))

    def compute(rows: slice, progress: Progress) -> Block:
        chosen, parts = sentences[rows], []
        for start in range(0, len(chosen), 512):
            parts.append(encoder.encode(chosen[start : start + 512], show_progress_bar=False))
            progress(min((start + 512) / len(chosen), 1))
        return {last: np.concatenate(parts, dtype=np.float32)}

    kept, width = token_ids[firsts], encoder.get_embedding_dimension()
    return EmbeddingPlan(kept, [last], width, name, revision, tuple(notices), kept[too_long], compute)


def _checked_layers(layers: Iterable[int] | None, last: int) -> list[int]:
    if layers is None:
        return list(range(1, last + 1))
    chosen: list[Any] = [layers] if isinstance(layers, Integral | str) else list(layers)
    if not chosen:
        raise InputError(_("Choose at least one layer."))
    for layer in chosen:
        if not isinstance(layer, Integral) or not 0 <= int(layer) <= last:
            message = _("The model has no layer {layer}. Its layers are 0 to {last}.")
            raise InputError(message.format(layer=layer, last=last))
    return sorted({int(layer) for layer in chosen})


def _examples(texts: Sequence[str], spans: np.ndarray) -> str:
    """The first few words, with invisible characters spelled out."""
    return ", ".join(
        _("{word} in sentence {number}").format(word=repr(texts[text][start:end][:40]), number=text + 1)
        for text, start, end in spans[:_EXAMPLES]
    )


def _report(progress: Progress, rows: slice, total: int, share: float) -> None:
    progress((rows.start + share * (rows.stop - rows.start)) / total)


def _gather(plan: EmbeddingPlan, progress: Progress) -> Block:
    whole = {layer: np.empty((len(plan.token_ids), plan.width), np.float32) for layer in plan.layers}
    start = 0
    for block in plan.blocks(progress):
        count = len(block[plan.layers[0]])
        for layer, vectors in block.items():
            whole[layer][start : start + count] = vectors
        start += count
    return whole
