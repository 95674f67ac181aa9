"""The paper's perturbation: change each sentence a little, and keep a version that stays in its node.

A version stays if its mean distance to the node's vectors is below the mean distance among them. The five
versions of a sentence are embedded in turn until one stays. If none does, the sentence drops out.
"""

import base64
from dataclasses import dataclass

import numpy as np

from topolens.analysis.agents.edits import Sentence
from topolens.analysis.agents.llm_agents import rephrase
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import Store, remembered
from topolens.analysis.agents.usages import WORD, Usage, draw
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.graph import Element
from topolens.analysis.mapper.memory import memory_of
from topolens.analysis.mapper.space import Space, seeded_sample, squared_distances
from topolens.analysis.progress import Progress, silent

VERSIONS = 5
_PLACES, _WORDS_AWAY = 3, 8
_MOST_COMPARED = 500


@dataclass(frozen=True)
class Perturbation:
    row: int
    original: Sentence
    versions: list[Sentence]
    kept: int | None  # the first version that stayed


def perturb(
    element: Element,
    usages: list[Usage],
    store: Store,
    prompter: Prompter | None = None,
    progress: Progress = silent,
) -> tuple[list[Perturbation], dict[int, Usage]]:
    """What was tried, and for each row the version that stayed."""
    cloud = element.graph.cloud
    versions = one_word_changes(cloud, usages, store)
    if prompter is not None:
        versions = [
            (ours + theirs)[:VERSIONS]
            for ours, theirs in zip(rephrase(prompter, usages), versions, strict=True)
        ]
    homes = _Homes(element)
    kept: dict[int, int] = {}
    for turn in range(VERSIONS):
        progress((turn + 2) / (VERSIONS + 2))
        waiting = [at for at, each in enumerate(versions) if at not in kept and turn < len(each)]
        vectors = vectors_of(cloud, [versions[at][turn] for at in waiting], store)
        kept |= {
            at: turn
            for at, vector in zip(waiting, vectors, strict=True)
            if homes.keep(usages[at].row, vector)
        }
    tried = [
        Perturbation(usage.row, usage.key, [each.key for each in versions[at]], kept.get(at))
        for at, usage in enumerate(usages)
    ]
    return tried, {usages[at].row: versions[at][turn] for at, turn in kept.items()}


def one_word_changes(cloud: Cloud, usages: list[Usage], store: Store) -> list[list[Usage]]:
    """Up to five for each, at seeded places near the focus word. They depend on no graph or layer."""
    from topolens.analysis.agents.masked import choose_masked_model, fill

    model = choose_masked_model(cloud.model)

    def compute(missing: list[Usage]) -> list[list[tuple[int, int, str]]]:
        places = [_places(usage) for usage in missing]
        gaps = [
            (usage.text[:start], usage.text[end:])
            for usage, spans in zip(missing, places, strict=True)
            for start, end in spans
        ]
        guesses = iter(fill(model, gaps, VERSIONS + 2))
        edits = []
        for usage, spans in zip(missing, places, strict=True):
            ranked = [
                (rank, (start, end, word))
                for start, end in spans
                for rank, word in enumerate(_replacements(usage.text[start:end], next(guesses)))
            ]
            edits.append([edit for _rank, edit in sorted(ranked, key=lambda pair: pair[0])[:VERSIONS]])
        return edits

    edits = remembered(store, usages, lambda usage: ["one-word changes", model, usage.key], compute)
    return [[_edited(usage, *edit) for edit in each] for usage, each in zip(usages, edits, strict=True)]


def vectors_of(cloud: Cloud, usages: list[Usage], store: Store) -> np.ndarray:
    """(usages, width), made as the cloud's own vectors were."""
    from topolens.analysis.embeddings.embedding import embed_spans
    from topolens.analysis.loading import pinned_name

    def compute(missing: list[Usage]) -> list[str]:
        assert cloud.model is not None and cloud.layer is not None
        texts, spans = [usage.text for usage in missing], [usage.span for usage in missing]
        vectors = embed_spans(cloud.model, texts, spans, cloud.layer, cloud.pooling)  # type: ignore[arg-type]
        return [base64.b64encode(vector.astype("<f4").tobytes()).decode() for vector in vectors]

    origin = [cloud.model, pinned_name(cloud.model or "")[1], cloud.layer, cloud.pooling]
    stored = remembered(store, usages, lambda usage: [*origin, usage.key], compute)
    return np.array([np.frombuffer(base64.b64decode(each), "<f4") for each in stored])


def _places(usage: Usage) -> list[tuple[int, int]]:
    start, end = usage.span
    words = [match.span() for match in WORD.finditer(usage.text)]
    near = [span for span in words if span[1] <= start][-_WORDS_AWAY:]
    near += [span for span in words if span[0] >= end][:_WORDS_AWAY]
    return sorted(near, key=lambda span: draw(usage.key, span))[:_PLACES]


def _replacements(old: str, guesses: list[str]) -> list[str]:
    new = dict.fromkeys(word.capitalize() if old.istitle() and old != "I" else word for word in guesses)
    return [word for word in new if word.lower() != old.lower()]


def _edited(usage: Usage, start: int, end: int, word: str) -> Usage:
    if end <= len(usage.before):
        return usage.reworded(usage.before[:start] + word + usage.before[end:], usage.after)
    offset = usage.span[1]
    return usage.reworded(usage.before, usage.after[: start - offset] + word + usage.after[end - offset :])


class _Homes:
    """The nodes of an element, or the element itself if it is a set of tokens."""

    def __init__(self, element: Element) -> None:
        graph = element.graph
        self.space = memory_of(graph.cloud).space(graph.settings.metric)
        self.homes = (
            [element.rows] if element.kind == "tokens" else [graph.nodes[node] for node in element.nodes]
        )
        self.measured: dict[int, tuple[np.ndarray, float]] = {}

    def keep(self, row: int, vector: np.ndarray) -> bool:
        point = Space(vector[None], self.space.metric).points(slice(None))
        homes = (self.measure(number) for number, rows in enumerate(self.homes) if row in rows)
        return any(
            self.space.distance(squared_distances(point, points)).mean() < limit for points, limit in homes
        )

    def measure(self, number: int) -> tuple[np.ndarray, float]:
        if number not in self.measured:
            rows = self.homes[number]
            points = self.space.points(rows[seeded_sample(len(rows), _MOST_COMPARED)])
            distances = self.space.distance(squared_distances(points, points))
            self.measured[number] = points, distances.sum() / max(1, len(points) * (len(points) - 1))
        return self.measured[number]
