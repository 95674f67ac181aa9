"""Test a circuit on the real model, where attention and norms are free to react.

An intervention sets features to a multiple of their activation, or to the activation that they have in a
contrasting prompt. It means something only beside the same change to other features, so each is repeated
on random ones of the same layers and positions and of like size.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.circuits.circuit import Circuit
from topolens.analysis.circuits.edges import total_effects
from topolens.analysis.circuits.features import features_of
from topolens.analysis.circuits.frozen import Frozen
from topolens.analysis.circuits.outcomes import Control, Faithfulness, Intervention, NextToken
from topolens.analysis.circuits.paths import random_paths
from topolens.analysis.circuits.settings import InterventionSettings, checked
from topolens.analysis.circuits.tracing import traced_ids
from topolens.analysis.loading import LoadedModel, load_model
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, hooked, last_logits, rows_per_batch
from topolens.analysis.prompts.tokenizing import describe
from topolens.errors import InputError
from topolens.i18n import _

NEAREST = 5  # a control is one of this many features that are closest in size
SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
SHOWN_TOKENS = 5


class _Bench:
    """A circuit's model and prompt. A feature is named by its place in the flattened activations."""

    def __init__(self, circuit: Circuit, contrast: str | None, model: LoadedModel | None) -> None:
        self.ids = circuit.runnable_ids()
        self.model = model or load_model(circuit.model, "causal")
        self.features = features_of(self.model.network, circuit.transcoder)
        self.frozen = Frozen(self.features.anatomy, self.ids)
        self.activations = self.features.all_activations(self.frozen)
        self.top = circuit.top_logit.index
        self.rival: int | None = None
        self.replacements = torch.zeros_like(self.activations)
        if contrast is not None:
            self._contrast(Frozen(self.features.anatomy, self._aligned(contrast, circuit.chat)))

    def _aligned(self, contrast: str, chat: bool) -> list[int]:
        ids = traced_ids(self.model, contrast, chat)
        if len(ids) != len(self.ids):
            message = _(
                "The contrasting prompt has {count} tokens and the prompt has {wanted}. Activations are "
                "patched position by position, so reword it to the same length."
            )
            raise InputError(message.format(count=len(ids) - 1, wanted=len(self.ids) - 1))
        return ids

    def _contrast(self, other: Frozen) -> None:
        self.rival = int(other.logits[: len(self.model.tokenizer)].argmax())
        if self.rival == self.top:
            message = _("Both prompts lead to “{token}”. Choose a contrasting prompt with another answer.")
            raise InputError(message.format(token=self.text(self.top).strip()))
        self.replacements, self.rival_logits = self.features.all_activations(other), other.logits

    def text(self, token: int) -> str:
        return describe(self.model, [token], self.ids)[0].label

    def places(self, circuit: Circuit, ids: Sequence[str]) -> np.ndarray:
        found = [(node.layer, node.position, node.index) for node in map(circuit.node, ids)]
        return np.ravel_multi_index(tuple(np.transpose(found)), self.activations.shape)

    def margin(self, logits: Tensor) -> Tensor:
        """The top logit over the rival's, or else over the mean."""
        return logits[..., self.top] - (logits.mean(-1) if self.rival is None else logits[..., self.rival])

    def run(self, sets: list[np.ndarray], values: Tensor, progress: Progress) -> Tensor:
        """(sets, vocabulary): the logits when the features of each set have these values."""
        network, found = self.model.network, []
        step = min(32, rows_per_batch(network, len(self.ids), 1), max(1, 2**28 // values.numel()))
        for start in range(0, len(sets), step):
            batch = sets[start : start + step]
            masks = torch.zeros(len(batch), *values.shape, dtype=torch.bool, device=values.device)
            for mask, places in zip(masks, batch, strict=True):
                mask.view(-1)[torch.as_tensor(places.copy())] = True
            inputs = torch.tensor([self.ids] * len(batch), device=values.device)
            with hooked(*self.features.editing(partial(_set, masks, values))), FastLinear():
                found.append(last_logits(network, 1, input_ids=inputs)[:, 0])
            progress((start + len(batch)) / len(sets))
        return torch.cat(found)


def _set(masks: Tensor, values: Tensor, layer: int, activations: Tensor) -> Tensor:
    return torch.where(masks[:, layer], values[layer], activations)


def matched_controls(sizes: np.ndarray, places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each place in the flattened `sizes`, another active one of its layer and position, of like size.

    Where too few others are active, the chosen ones make up the number, which only makes the test harder.
    """
    width, drawn = sizes.shape[-1], np.empty_like(places)
    rows, members = sizes.reshape(-1, width), defaultdict(list)
    for at, place in enumerate(places):
        members[place // width].append(at)
    for site, group in members.items():
        chosen = places[group] % width
        pool = np.setdiff1d(np.flatnonzero(rows[site]), chosen)
        pool = np.append(pool, random.permutation(chosen)[: max(0, len(chosen) - len(pool))])
        for at in sorted(group, key=lambda at: -sizes.flat[places[at]]):
            distances = np.abs(rows[site, pool] - sizes.flat[places[at]])
            pick = random.choice(np.argpartition(distances, min(NEAREST, len(pool)) - 1)[:NEAREST])
            drawn[at], pool = site * width + pool[pick], np.delete(pool, pick)
    return drawn


@torch.no_grad()
def intervene(
    circuit: Circuit,
    nodes: Sequence[str] | None = None,
    *,
    model: LoadedModel | None = None,
    progress: Progress = silent,
    **options: object,
) -> Intervention:
    """Ablate, scale or patch the features among these nodes; by default, all of the circuit.

    Nodes that form a path in their order are also compared with random paths. The options are those of
    `InterventionSettings`.
    """
    settings = checked(InterventionSettings, options)
    ids = circuit.features_among(nodes)
    bench, random = _Bench(circuit, settings.contrast, model), np.random.default_rng(settings.seed)
    places, sizes = bench.places(circuit, ids), bench.activations.abs().cpu().numpy()
    draws: dict[Control, list[np.ndarray]] = {
        "matched": [matched_controls(sizes, places, random) for _draw in range(settings.draws)]
    }
    if (
        nodes
        and circuit.is_path(nodes)
        and (paths := random_paths(circuit, len(ids), settings.draws, random))
    ):
        draws["paths"] = [bench.places(circuit, path) for path in paths]
    patching = bench.rival is not None
    values = bench.replacements if patching else bench.activations * settings.factor
    logits = bench.run(
        [places[:0], places, *(each for sets in draws.values() for each in sets)], values, progress
    )
    before, after = logits[:2].softmax(-1)
    outcome = bench.margin(logits) if patching else logits.softmax(-1)[:, bench.top]
    changes = (outcome - outcome[0]).tolist()
    likeliest = [
        each[: len(bench.model.tokenizer)].topk(SHOWN_TOKENS).indices.tolist() for each in (before, after)
    ]
    shown = dict.fromkeys(
        [bench.top, *likeliest[0], *likeliest[1], *([] if bench.rival is None else [bench.rival])]
    )
    return Intervention(
        ids,
        bench.text(bench.top),
        changes[1],
        {name: changes[2 + at * settings.draws :][: settings.draws] for at, name in enumerate(draws)},
        [NextToken(bench.text(id), float(before[id]), float(after[id])) for id in shown],
        float(np.take(sizes, draws["matched"]).mean() / np.take(sizes, places).mean()),
        float(np.isin(draws["matched"], places).mean()),
        None if patching else settings.factor,
        None if bench.rival is None else bench.text(bench.rival),
        float(bench.margin(bench.rival_logits) - outcome[0]) if patching else None,
    )


@torch.no_grad()
def faithfulness(
    circuit: Circuit,
    contrast: str | None = None,
    *,
    seed: int = 0,
    model: LoadedModel | None = None,
    progress: Progress = silent,
) -> Faithfulness:
    """Keep the features with the largest effect, and give all others their contrasting activation, or 0."""
    bench = _Bench(circuit, contrast, model)
    frozen, moves = bench.frozen, bench.activations - bench.replacements
    tokens = [bench.top] if bench.rival is None else [bench.top, bench.rival]
    directions = frozen.logit_directions(torch.tensor(tokens, device=moves.device))
    slopes = total_effects(
        frozen, bench.features, bench.activations != 0, directions[:1] - directions[1:].sum(0)
    )
    candidates = ((bench.activations != 0) | (bench.replacements != 0)).flatten().nonzero()[:, 0]
    effects = (slopes[..., 0] * moves).flatten()[candidates]
    ranked = candidates[effects.argsort(descending=True, stable=True)].cpu().numpy()
    shuffled = np.random.default_rng(seed).permutation(ranked)
    counts = [round(share * len(ranked)) for share in SHARES]
    sets = [ranked, *(order[count:] for order in (ranked, shuffled) for count in counts)]
    margins = bench.margin(bench.run(sets, bench.replacements, progress))
    span = float(margins[len(counts)] - margins[0])
    if span < 1e-4:
        message = _(
            "Ablating every feature does not lower the logit, so there is no curve. Try a contrasting prompt."
        )
        raise InputError(message)
    kept = ((margins[1:] - margins[0]) / span).tolist()
    rival = None if bench.rival is None else bench.text(bench.rival)
    return Faithfulness(list(SHARES), counts, kept[: len(counts)], kept[len(counts) :], rival)
