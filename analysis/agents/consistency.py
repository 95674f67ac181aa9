"""The paper's consistency score, and the control that it lacks.

The score is the MiniLM cosine between an explanation and a second one, written about perturbed members.
Any two explanations in one style are similar, so the control takes the same cosine against explanations of
elements that share no token with this one, written in the same way from samples of the same size.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from topolens.analysis.agents.explanation import Check, Explanation
from topolens.analysis.agents.material import LEAST_MEMBERS, Explainer, Side, split
from topolens.analysis.agents.perturbing import Perturbation, perturb
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import MEMORY, Store, remembered
from topolens.analysis.agents.usages import Usage, sample
from topolens.analysis.mapper.graph import Element
from topolens.analysis.model_names import MINILM
from topolens.analysis.progress import Progress
from topolens.i18n import _

PAPER_THRESHOLD = 0.8
CONTROLS, LEAST_CONTROLS, LEAST_BEATEN = 8, 3, 0.6


@dataclass(frozen=True)
class SecondOpinion:
    perturbations: list[Perturbation]
    second: Explanation | None
    controls: list[Explanation]


def second_opinion(
    elements: list[Element],
    sides: list[Side],
    explainer: Explainer,
    size: int,
    seed: int,
    store: Store,
    prompter: Prompter | None,
    progress: Progress,
) -> SecondOpinion:
    """Does not depend on the explanation under test."""
    perturbations, perturbed = [], []
    for element, side in zip(elements, sides, strict=True):
        tried, kept = perturb(element, _chosen(side, size, seed), store, prompter, progress)
        perturbations += tried
        perturbed.append(_reduced(side, kept))
    if min(len(side.members) for side in perturbed) < LEAST_MEMBERS:
        return SecondOpinion(perturbations, None, [])
    others = [split(each).read for each in islice(_strangers(elements), CONTROLS * len(elements))]
    count = len(perturbed[0].members)
    others = [_reduced(side, {usage.row: usage for usage in _chosen(side, count, seed)}) for side in others]
    cases = [others[at : at + len(sides)] for at in range(0, len(others) - len(sides) + 1, len(sides))]
    second, *controls = explainer.write(elements[0].graph.cloud, [perturbed, *cases])
    return SecondOpinion(perturbations, second, controls)


def consistency_checks(
    explanation: Explanation, opinion: SecondOpinion, encoder: str = MINILM
) -> list[Check]:
    from topolens.analysis.loading import load_sentence_encoder

    tried, kept = len(opinion.perturbations), sum(each.kept is not None for each in opinion.perturbations)
    if opinion.second is None:
        summary = _(
            "Only {kept} of {tried} sentences had a perturbed version that stayed, too few to explain."
        )
        return [Check("consistency", None, summary.format(kept=kept, tried=tried))]
    model = load_sentence_encoder(encoder)
    texts = [gist(each) for each in (explanation, opinion.second, *opinion.controls)]
    encode = partial(model.encode, normalize_embeddings=True, show_progress_bar=False)
    vectors = np.array(remembered(MEMORY, texts, lambda text: [encoder, text], encode))
    score, *others = (vectors[1:] @ vectors[0]).astype(float).tolist()
    summary = _("Explained again from {kept} of {tried} perturbed sentences, the similarity is {score:.2f}.")
    checks = [
        Check(
            "consistency",
            score >= PAPER_THRESHOLD,
            summary.format(kept=kept, tried=tried, score=score),
            score,
        )
    ]
    if len(others) < LEAST_CONTROLS:
        return [*checks, Check("control", None, _("Too few other elements share no token with this one."))]
    beaten, mean = sum(score > other for other in others), float(np.mean(others))
    summary = _(
        "That beats {beaten} of {count} explanations of unrelated elements, which average {mean:.2f}."
    )
    summary = summary.format(beaten=beaten, count=len(others), mean=mean)
    return [
        *checks,
        Check("control", beaten >= LEAST_BEATEN * len(others), summary, mean, {"scores": others}),
    ]


def gist(explanation: Explanation) -> str:
    """What is compared: the keywords and the statement, less its leads, which seldom recur in a sample."""
    text = statement(explanation)
    for claim in explanation.standing_claims:
        if claim.data.get("tentative"):
            text = text.replace(claim.text, "")
    return f"{', '.join(explanation.keywords)}. {text.strip()}".removeprefix(". ")


def statement(explanation: Explanation) -> str:
    """The text without its examples, which would give away the element that it was written for."""
    text = explanation.text
    for claim in explanation.standing_claims:
        if claim.kind == "note":
            text = text.replace(claim.text, "")
    return text.strip()


def _chosen(side: Side, size: int, seed: int) -> list[Usage]:
    """A seeded sample, spread over the parts."""
    ranked = [pair for part in side.counted for pair in enumerate(sample(part, size, seed))]
    return list(dict.fromkeys(usage for _rank, usage in sorted(ranked, key=lambda pair: pair[0])))[:size]


def _reduced(side: Side, kept: dict[int, Usage]) -> Side:
    return side.with_members(
        [[kept[usage.row] for usage in part if usage.row in kept] for part in side.counted]
    )


def _strangers(elements: list[Element]) -> Iterator[Element]:
    """Elements that share no token with these, in a seeded order: of the same type first, then nodes."""
    graph, kind = elements[0].graph, elements[0].kind
    taken = np.concatenate([element.rows for element in elements])
    free = np.array([len(rows) >= 2 * LEAST_MEMBERS for rows in graph.nodes], bool)
    free[list(graph.nodes_of(taken))] = False
    random = np.random.default_rng(0)
    if kind in ("edge", "path"):
        join = graph.edge if kind == "edge" else graph.path
        edges = random.permutation(graph.edge_array)
        yield from (join(a, b) for a, b in edges[free[edges].all(axis=1)].tolist())
    if kind == "component":
        own = {node for element in elements for node in element.nodes}
        for number in random.permutation(len(graph.components)).tolist():
            if own.isdisjoint(nodes := graph.components[number]) and free[nodes].any():
                free[nodes] = False
                yield graph.component(number)
    yield from (graph.node(node) for node in random.permutation(len(free)).tolist() if free[node])
