"""How often the verifier passes true explanations, and false ones, on STREUSLE.

    python -m benchmarks.verification [--layers 2,4,6,8,10,12] [--share 0.5]

The explainer and the thresholds were tuned on the odd layers.
"""

import argparse
import os
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from multiprocessing import get_context

import numpy as np

import topolens
from benchmarks import streusle
from benchmarks.measuring import print_head, print_row
from topolens.analysis.agents.angles import QUICK
from topolens.analysis.agents.consistency import PAPER_THRESHOLD
from topolens.analysis.agents.explaining import hypothesis
from topolens.analysis.agents.heldout import RuleJudge, held_out_checks
from topolens.analysis.agents.material import split
from topolens.analysis.agents.survey import Survey
from topolens.analysis.agents.verifying import verdict_of, verify
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.model_names import DEFAULT_ENCODER

LEAST_TOKENS = 20
NO_LABELS = tuple(aspect for aspect in QUICK if aspect != "labels")
GENERIC_TEXTS = (
    "These tokens are function words that relate one part of a sentence to another.",
    "The words appear in everyday sentences, where they add detail about people, places and services.",
)
GENERIC_RULES = ("context = the, a, and, i", "not place = first", "lexcat = P, PRON.POSS, INF.P")
TARGETS = {"own": "≥ 80%", "another component's": "≤ 5%", "generic text": "≤ 5%", "generic rule": "≤ 5%"}
ALONE, FULL, PAPER = "Passes the held-out tests", "Supported, with the control", "Paper's score ≥ 0.8"
STAYED = "(perturbed sentences that were kept)"

explain = cache(topolens.explain)


def cloud_of(layer):
    vectors, corpus = np.load(streusle.vector_files([layer])[layer]), streusle.corpus()
    return Cloud(vectors, corpus, corpus.select("role"), DEFAULT_ENCODER, layer)


def elements_of(graph, random):
    """Every node, edge and component, and two paths in each component that is long enough."""
    elements = [graph.node(node) for node in range(len(graph.nodes))]
    elements += [graph.edge(*edge) for edge in graph.edges]
    elements += [graph.component(number) for number in range(len(graph.components))]
    for nodes in [nodes for nodes in graph.components if len(nodes) > 3] * 2:
        path = graph.path(*random.choice(nodes, 2, replace=False).tolist())
        elements += [path] if len(path.nodes) > 2 else []
    return [element for element in elements if len(element.rows) >= LEAST_TOKENS]


def main_word(element):
    return Counter(element.graph.cloud.tokens.word.iloc[element.rows].str.lower()).most_common(1)[0][0]


def cases(element, peers, random):
    """(the rows that it counts in, an explanation, the element or two to test it on)"""
    graph, own = element.graph, explain(element)
    component = next(nodes for nodes in graph.components if element.nodes[0] in nodes)
    strangers = [
        peer for peer in peers if peer.kind == element.kind and not np.isin(peer.rows, element.rows).any()
    ]
    changes = any(claim.kind == "trend" for claim in own.claims)
    leads = any("tentative" in claim.data for claim in own.claims)
    names = ["own", f"own, {element.kind}s", f"own, layer {graph.cloud.layer:2}"]
    yield [*names, *["own, with a change"] * changes, *["own, with leads"] * leads], own, element
    yield ["own, labels hidden"], explain(element, aspects=NO_LABELS), element
    donors = {
        "another component's": [peer for peer in strangers if peer.nodes[0] not in component],
        "same word's": [peer for peer in strangers if main_word(peer) == main_word(element)],
    }
    for name, group in donors.items():
        if group:
            donor = group[random.integers(len(group))]
            yield [name], explain(donor), element
            yield [f"{name}, labels hidden"], explain(donor, aspects=NO_LABELS), element
            if name == "same word's" and element.kind == "node":
                comparison = explain(element, donor)
                yield ["comparison of same-word nodes"], comparison, element, donor
                yield ["comparison, tested backwards"], comparison, donor, element
    yield ["generic text"], replace(own, text=str(random.choice(GENERIC_TEXTS)), keywords=[]), element
    yield ["generic rule"], hypothesis(str(random.choice(GENERIC_RULES)), element), element
    if changes:
        join = graph.edge if element.kind == "edge" else graph.path
        yield ["own, with a change, tested backwards"], own, join(element.nodes[-1], element.nodes[0])


def against_fewer_outsiders(element):
    """The held-out tests against as many outsiders as there are members, and at least 20."""
    judge = RuleJudge(explain(element).claims, Survey(element.graph.cloud))
    halves = split(element, near_share=0)
    return halves.testable and verdict_of(held_out_checks(judge, [halves.held_out])) == "supported"


def outcomes(layer, share):
    """(row, column, passed) for each case. This share of the elements is verified with perturbations too."""
    random, graph = np.random.default_rng(layer), topolens.mapper(cloud_of(layer))
    elements = elements_of(graph, random)
    chosen = [elements[at] for at in random.permutation(len(elements))[: round(share * len(elements))]]
    print(f"layer {layer}: {graph}, {len(elements)} elements", flush=True)
    for element in elements:
        yield "own, against fewer outsiders", ALONE, against_fewer_outsiders(element)
        for rows, explanation, *tested in cases(element, elements, random):
            alone = verify(explanation, *tested, sample=0).verdict == "supported"
            yield from ((row, ALONE, alone) for row in rows)
            if element not in chosen:
                continue
            result = verify(explanation, *tested)
            if "own" in rows:
                rows += ["own, of those that pass the held-out tests"] * alone
                yield from ((STAYED, FULL, each.kept is not None) for each in result.perturbations)
            yield from ((row, FULL, result.verdict == "supported") for row in rows)
            yield from ((row, PAPER, (result.consistency or 0) >= PAPER_THRESHOLD) for row in rows)


def all_outcomes(layer, share):
    return list(outcomes(layer, share))


def report(found):
    table = defaultdict(lambda: defaultdict(list))
    for row, column, passed in found:
        table[row][column].append(passed)
    print_head("Explanation", "Target", ALONE, FULL, PAPER)
    for row, columns in sorted(table.items()):
        print_row(row, TARGETS.get(row, ""), *(rate(columns[column]) for column in (ALONE, FULL, PAPER)))


def rate(results):
    return f"{np.mean(results):.1%} of {len(results)}" if results else "–"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", default="2,4,6,8,10,12")
    parser.add_argument("--share", type=float, default=0.5, help="of the elements, to perturb")
    options = parser.parse_args()
    layers = [int(layer) for layer in options.layers.split(",")]
    streusle.vector_files(layers)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        report(chain.from_iterable(pool.map(partial(all_outcomes, share=options.share), layers)))


if __name__ == "__main__":
    main()
