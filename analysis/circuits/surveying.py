"""Run features over text: to learn what they respond to, and to colour a mapper graph."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import start_token
from topolens.analysis.circuits.circuit import Circuit, Node
from topolens.analysis.circuits.evaluating import ordinary
from topolens.analysis.circuits.features import Features, features_of
from topolens.analysis.circuits.frozen import Frozen, times
from topolens.analysis.circuits.labels import fit_rule, word_of
from topolens.analysis.circuits.profiles import Profile, Spot, Survey
from topolens.analysis.circuits.text import Reader, corpus_windows, window_length
from topolens.analysis.embeddings.pieces import align
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, hooked
from topolens.analysis.prompts.tokenizing import context_limit, describe

MOST_UNITS, ROWS, BATCH_TOKENS = 1000, 64, 1024
SHOWN, FITTED, TESTED, BINS, PROMOTED = 10, 30, 15, 20, 6


@torch.no_grad()
def survey(
    model: LoadedModel,
    circuit: Circuit,
    texts: Sequence[str] | None = None,
    tokens: int = 18_432,
    seed: int = 0,
    progress: Progress = silent,
) -> Survey:
    """Profile the circuit's most influential features over the texts, or over text that the model writes."""
    units: dict[str, Node] = {}
    for node in circuit.of_kind("feature"):
        units.setdefault(node.unit, node)
    nodes = list(units.values())[:MOST_UNITS]
    features = features_of(model.network, circuit.transcoder)
    ids, values, kept = _read(model, features, nodes, texts, tokens, seed, progress)
    windows = [
        ["", *(token.text * (token.part == token.parts) for token in describe(model, row)[1:])]
        for row in ids.tolist()
    ]
    counts = Counter(word_of(word) for window in windows for word in window[1:])
    frequencies = {word: count / counts.total() for word, count in counts.items()}
    promoted, random = _promoted(model, features, circuit, nodes), np.random.default_rng(seed)
    profiles = {
        node.unit: _profile(values[..., at], node, kept, windows, frequencies, promoted[at], random)
        for at, node in enumerate(nodes)
    }
    return Survey(windows, profiles)


def _read(
    model: LoadedModel,
    features: Features,
    nodes: list[Node],
    texts: Sequence[str] | None,
    tokens: int,
    seed: int,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ids (windows, positions), activations (windows, positions, nodes), and which positions are ordinary."""
    reader, count = Reader(model), tokens // window_length(model)
    given = None if texts is None else corpus_windows(model, texts, count, seed)
    count = count if given is None else len(given)
    layers, indices = torch.tensor([[node.layer for node in nodes], [node.index for node in nodes]])
    batches = []
    for start in range(0, count, ROWS):
        with reader.anatomy.recording(features.site, "output") as seen:
            if given is None:
                ids = reader.sample(min(ROWS, count - start), [seed, 3, start])
            else:
                reader.read(ids := given[start : start + ROWS])
        values = torch.empty(*ids.shape, len(nodes))
        for layer in layers.unique().tolist():
            inputs = reader.joined(seen[features.site][layer])
            values[..., layers == layer] = features.activations(layer, inputs, indices[layers == layer]).cpu()
        kept = ordinary(torch.stack([reader.joined(passes) for passes in seen["output"]]))
        batches.append((ids, values.numpy(), kept.cpu().numpy()))
        progress(0.9 * (start + len(ids)) / count)
    all_ids, all_values, all_kept = map(np.concatenate, zip(*batches, strict=True))
    return all_ids, all_values, all_kept


def _promoted(model: LoadedModel, features: Features, circuit: Circuit, nodes: list[Node]) -> list[list[str]]:
    """For each node, the tokens whose logits its writes raise most directly, then those they lower most."""
    anatomy, frozen = features.anatomy, Frozen(features.anatomy, circuit.runnable_ids())
    device = frozen.logits.device
    layers, positions, indices = torch.tensor(
        [(n.layer, n.position, n.index) for n in nodes], device=device
    ).T
    writes = torch.zeros(len(nodes), anatomy.width, device=device)
    for layer in range(len(anatomy.blocks)):
        for source in features.writers(layer):
            own = layers == source
            writes[own] += features.writes(frozen, source, layer, positions[own], indices[own])
    if isinstance(anatomy.final_norm, torch.nn.LayerNorm):
        writes -= writes.mean(1, keepdim=True)
    writes *= anatomy.final_norm.weight * writes.new_tensor([node.sign for node in nodes])[:, None]
    found = []
    for batch in writes.split(100):
        logits = times(batch, anatomy.unembedding[: len(model.tokenizer)].T)
        found += torch.cat(
            [logits.topk(PROMOTED).indices, logits.topk(PROMOTED, largest=False).indices], 1
        ).tolist()
    return [[model.tokenizer.decode([id]) for id in row] for row in found]


def _profile(
    values: np.ndarray,
    node: Node,
    kept: np.ndarray,
    windows: list[list[str]],
    frequencies: dict[str, float],
    promoted: list[str],
    random: np.random.Generator,
) -> Profile:
    seen, signed = values[kept], np.where(kept, values * node.sign, -np.inf)
    peaks, floor = signed.max(1), max(0.0, float(np.median(seen * node.sign)))
    spots: list[Spot] = [
        (int(at), int(signed[at].argmax())) for at in np.argsort(-peaks) if peaks[at] > floor
    ]
    fitted = [spot for spot in spots if spot[0] % 2 == 0][:FITTED]
    # A sparse feature's faint tail says little about it.
    fitted = [spot for spot in fitted if signed[spot] >= 0.25 * signed[fitted[0]]]
    quiet = np.argwhere((kept & (signed <= floor))[1::2]) * [2, 1] + [1, 0]
    activating = [spot for spot in spots if spot[0] % 2 and signed[spot] >= 0.25 * peaks.max()][
        : min(TESTED, len(quiet))
    ]
    histogram, edges = np.histogram(seen[seen != 0], BINS)
    return Profile(
        fitted[:SHOWN],
        [float(values[spot]) for spot in fitted[:SHOWN]],
        activating,
        [
            (int(window), int(at))
            for window, at in quiet[random.choice(len(quiet), len(activating), replace=False)]
        ],
        histogram.tolist(),
        (float(edges[0]), float(edges[-1])),
        float((seen != 0).mean()),
        float((seen * node.sign > max(0, 0.1 * peaks.max())).mean()),
        promoted[:PROMOTED],
        promoted[PROMOTED:],
        fit_rule(windows, fitted, frequencies),
    )


class _Enough(Exception):
    """The layers above the feature need not run."""


@torch.no_grad()
def word_activations(
    model: LoadedModel,
    circuit: Circuit,
    node: Node,
    texts: Sequence[str],
    spans: np.ndarray,
    progress: Progress = silent,
) -> np.ndarray:
    """The feature's mean activation on the pieces of each word. `spans` are as `pieces.align` takes them."""
    features, alignment = features_of(model.network, circuit.transcoder), align(model, texts, spans)
    start, limit = start_token(model), context_limit(model)
    # As in a trace, BOS goes first, wherever there is room for it.
    added = np.array([window[0] != start and len(window) != limit for window in alignment.windows], int)
    windows = [
        np.insert(window, [0] * extra, start) for window, extra in zip(alignment.windows, added, strict=True)
    ]
    left, found = sorted(range(len(windows)), key=lambda at: -len(windows[at])), dict[int, np.ndarray]()

    def see(inputs: Tensor) -> None:
        found.update(
            zip(
                batch,
                features.activations(node.layer, inputs, [node.index])[..., 0].cpu().numpy(),
                strict=True,
            )
        )
        raise _Enough

    with hooked(features.anatomy.blocks[node.layer].watch(features.site, see)):
        while left:
            longest = len(windows[left[0]])
            batch, left = left[: (rows := max(1, BATCH_TOKENS // longest))], left[rows:]
            padded = np.stack([np.pad(windows[at], (0, longest - len(windows[at]))) for at in batch])
            with suppress(_Enough), FastLinear():
                features.anatomy.run(padded.astype(np.int64))
            progress(len(found) / len(windows))
    return np.array(
        [
            found[at][first + added[at] : end + added[at]].mean() if at >= 0 else np.nan
            for at, first, end in alignment.places
        ],
        np.float32,
    )
