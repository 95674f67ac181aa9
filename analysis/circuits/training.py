"""Train a cross-layer transcoder, in rounds of bounded memory.

A round reads new text, keeps the MLP inputs and outputs of its ordinary positions, and goes over them three
times. A checkpoint follows each round. It is stored in bfloat16 and without momentum, and training always
goes on from that stored form, so a resumed run ends with the same weights as an unbroken one.
"""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import Anatomy
from topolens.analysis.circuits.evaluating import evaluate, ordinary
from topolens.analysis.circuits.recipes import Elia, Recipe
from topolens.analysis.circuits.settings import BATCHES, PASSES, STEPS, TrainingSettings, checked
from topolens.analysis.circuits.text import ROWS_AT_ONCE, Reader, corpus_windows, window_length
from topolens.analysis.circuits.top_k import TopK
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import Model, subject
from topolens.errors import InputError
from topolens.i18n import _

ROUND_WINDOWS, ROUND_BYTES, HELD_OUT_WINDOWS = 512, 2**30, 128
CURVE_POINTS = 150
RECIPES: dict[str, type[TopK] | type[Elia]] = {"top-k": TopK, "elia": Elia}

Curves = dict[str, list[float]]


class _Text:
    """The windows of each round. A corpus that runs out is read again."""

    def __init__(self, reader: Reader, texts: Sequence[str] | None, needed: int, seed: int) -> None:
        self.reader, self.seed, self.windows = reader, seed, None
        if texts is not None:
            windows = corpus_windows(reader.model, texts, needed + HELD_OUT_WINDOWS, seed)
            self._held_out, self.windows = np.split(
                windows, [min(HELD_OUT_WINDOWS, max(2, len(windows) // 10))]
            )

    def held_out(self, progress: Progress) -> np.ndarray:
        if self.windows is None:
            return self.reader.sample(HELD_OUT_WINDOWS, [self.seed, 1, 0], progress)
        return self._held_out

    def activations(self, first: int, count: int, progress: Progress) -> tuple[Tensor, Tensor]:
        """Inputs and outputs, (layers, tokens, width)."""
        reader, anatomy = self.reader, self.reader.anatomy
        shape = (2, len(anatomy.blocks), count * window_length(reader.model), anatomy.width)
        store, filled = torch.empty(shape, dtype=reader.dtype, device=reader.device), 0
        for start in range(first, first + count, ROWS_AT_ONCE):
            rows = min(ROWS_AT_ONCE, first + count - start)
            with anatomy.recording("input", "output") as seen:
                if self.windows is None:
                    reader.sample(rows, [self.seed, 0, start], progress)
                else:
                    reader.read(self.windows.take(range(start, start + rows), 0, mode="wrap"))
            inputs, outputs = (
                torch.stack([reader.joined(passes) for passes in layers]) for layers in seen.values()
            )
            kept = ordinary(outputs)
            end = filled + int(kept.sum())
            store[0, :, filled:end], store[1, :, filled:end], filled = inputs[:, kept], outputs[:, kept], end
            progress(0)
        return store[0, :, :filled], store[1, :, :filled]


def train_transcoder(
    model: Model,
    corpus: Corpus | Sequence[str] | None = None,
    *,
    resume: bytes | None = None,
    checkpoint: Callable[[bytes], None] | None = None,
    watch: Callable[[Curves], None] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Transcoder:
    """On a corpus, or else on text that the model writes. The held-out figures are in `.report`.

    The options are those of `TrainingSettings`. `checkpoint` is handed what `resume` takes.
    """
    settings, loaded = checked(TrainingSettings, options), subject(model)
    anatomy, reader = Anatomy(loaded.network), Reader(loaded)
    recipe = RECIPES[settings.recipe](anatomy, settings).to(reader.device)
    optimiser, steps, length = (
        recipe.optimiser(),
        settings.steps or STEPS[settings.recipe],
        window_length(loaded),
    )
    size = BATCHES[settings.recipe]
    rates = [group["lr"] for group in optimiser.param_groups]
    window_bytes = 2 * len(anatomy.blocks) * length * anatomy.width * reader.dtype.itemsize
    fewest, needed = math.ceil(2 * size / length), math.ceil(steps * size / PASSES / length)
    windows = max(fewest, min(ROUND_WINDOWS, ROUND_BYTES // window_bytes, needed))
    round_steps = PASSES * windows * length // size
    rounds = math.ceil(steps / round_steps)
    text = _Text(
        reader, corpus.sentences if isinstance(corpus, Corpus) else corpus, rounds * windows, settings.seed
    )
    step, curves = _restore(recipe, optimiser, resume) if resume else (0, {"step": [], "nmse": [], "l0": []})

    def report(_share: float = 0) -> None:
        progress(0.9 * step / steps)

    while step < steps:
        number = step // round_steps
        inputs, outputs = text.activations(number * windows, windows, report)
        random = np.random.default_rng([settings.seed, 2, number])
        order = np.concatenate([random.permutation(inputs.shape[1]) for _pass in range(PASSES)])
        variances = outputs[:, order[:2048]].float().var(1).mean(1)
        if not step:
            recipe.start(anatomy, inputs[:, order[:4096]], outputs[:, order[:4096]])
        for batch in np.resize(order, (min(round_steps, steps - step), size)):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * recipe.rate(step, steps)
            rows = torch.as_tensor(batch, device=inputs.device)
            errors, l0 = recipe.learn(inputs.index_select(1, rows), outputs.index_select(1, rows))
            if not errors.isfinite().all():
                raise InputError(
                    _("Training diverged at step {step}. Try more varied text.").format(step=step)
                )
            optimiser.step()
            optimiser.zero_grad()
            step += 1
            if step % math.ceil(steps / CURVE_POINTS) == 0:
                point = {"step": step, "nmse": float((errors / variances).mean()), "l0": l0}
                curves = {name: [*curves[name], round(value, 4)] for name, value in point.items()}
                if watch:
                    watch(curves)
            report()
        del inputs, outputs
        if step < steps:
            state = _state(recipe, optimiser, step, curves)
            _restore(recipe, optimiser, state)
            if checkpoint:
                checkpoint(state)
    transcoder = _compact(recipe.transcoder())
    figures = evaluate(
        loaded.network, transcoder, text.held_out(report), lambda share: progress(0.9 + share / 10)
    )
    distinct = rounds * windows if text.windows is None else min(rounds * windows, len(text.windows))
    facts = {"features": len(transcoder.encoders[0]), "steps": steps, "tokens": distinct * length}
    return replace(transcoder, report=figures | facts | {"curves": curves})


def _compact(transcoder: Transcoder) -> Transcoder:
    tensors = transcoder.tensors().items()
    return Transcoder.from_tensors({name: (t.bfloat16() if t.ndim > 1 else t).cpu() for name, t in tensors})


def _state(recipe: Recipe, optimiser: torch.optim.Adam, step: int, curves: Curves) -> bytes:
    tensors = dict(recipe.named_buffers())
    for name, weight in recipe.named_parameters():
        tensors[name] = weight.detach().bfloat16()
        if weight in optimiser.state:
            tensors[f"spread.{name}"] = optimiser.state[weight]["exp_avg_sq"].bfloat16()
    tensors["facts"] = torch.tensor(list(json.dumps([step, curves]).encode()), dtype=torch.uint8)
    return safetensors.torch.save({name: value.cpu() for name, value in tensors.items()})


def _restore(recipe: Recipe, optimiser: torch.optim.Adam, state: bytes) -> tuple[int, Curves]:
    tensors = safetensors.torch.load(state)
    step, curves = json.loads(tensors["facts"].numpy().tobytes())
    recipe.load_state_dict({name: tensors[name] for name in recipe.state_dict()})
    for name, weight in recipe.named_parameters():
        if (spread := tensors.get(f"spread.{name}")) is not None:
            moments = {"exp_avg": torch.zeros_like(weight), "exp_avg_sq": spread.to(weight)}
            optimiser.state[weight] = {"step": torch.tensor(float(step), device=weight.device), **moments}
    return step, curves
