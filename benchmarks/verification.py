"""How often the verifier passes true explanations, and false ones, on STREUSLE.

    python -m benchmarks.verification [--layers 4,8,12] [--elements 40] [--speed]

The explainer and the thresholds were tuned on layers 1, 3, 7 and 11.
"""

import argparse
import shelve
import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

import topolens
from benchmarks import streusle
from topolens.analysis.agents.angles import QUICK
from topolens.analysis.agents.consistency import PAPER_THRESHOLD
from topolens.analysis.agents.explaining import explain, hypothesis
from topolens.analysis.agents.heldout import RuleJudge, held_out_checks
from topolens.analysis.agents.keywords import graph_keywords
from topolens.analysis.agents.material import split
from topolens.analysis.agents.store import MemoryStore
from topolens.analysis.agents.survey import Survey
from topolens.analysis.agents.verifying import verdict_of, verify
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.model_names import DEFAULT_ENCODER

LEAST_TOKENS = 20
NO_LABELS = [aspect for aspect in QUICK if aspect != "labels"]
GENERIC_TEXTS = (
    "These tokens are function words that relate one part of a sentence to another.",
    "The words appear in everyday sentences, where they add detail about people, places and services.",
)
GENERIC_RULES = ("context = the, a, and, i", "not place = first", "lexcat = P, PRON.POSS, INF.P")
TARGETS = {"own": "≥ 80%", "another component's": "≤ 5%", "generic text": "≤ 5%", "generic rule": "≤ 5%"}


class ShelfStore:
    def __init__(self, path):
        self.shelf = shelve.open(path)  # noqa: SIM115 (open until the benchmark ends)

    def get(self, keys):
        return {key: self.shelf[key] for key in keys if key in self.shelf}

    def put(self, values):
        self.shelf.update(values)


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
    """(the rows that it counts in, an explanation, the element to test it on)"""
    graph, own = element.graph, explain(element)
    component = next(nodes for nodes in graph.components if element.nodes[0] in nodes)
    strangers = [
        peer for peer in peers if peer.kind == element.kind and not np.isin(peer.rows, element.rows).any()
    ]
    changes = any(claim.kind == "trend" for claim in own.claims)
    yield ["own", f"own, {element.kind}s", *["own, where a change is claimed"] * changes], own, element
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
    yield ["generic text"], replace(own, text=str(random.choice(GENERIC_TEXTS)), keywords=[]), element
    yield ["generic rule"], hypothesis(str(random.choice(GENERIC_RULES)), element), element
    if changes:
        join = graph.edge if element.kind == "edge" else graph.path
        yield ["the same, tested backwards"], own, join(element.nodes[-1], element.nodes[0])


def against_fewer_outsiders(element):
    """The held-out tests against as many outsiders as there are members, and at least 20."""
    judge = RuleJudge(explain(element).claims, Survey(element.graph.cloud))
    halves = split(element, near_share=0)
    return halves.testable and verdict_of(held_out_checks(judge, [halves.held_out])) == "supported"


def rates(graphs, count, store):
    random = np.random.default_rng(0)
    quick, full, paper, kept = defaultdict(list), defaultdict(list), defaultdict(list), []
    for graph in graphs:
        elements = elements_of(graph, random)
        chosen = set(random.permutation(len(elements))[:count].tolist())
        print(f"layer {graph.cloud.layer}: {graph}, {len(elements)} elements", flush=True)
        for number, element in enumerate(elements):
            quick["own, against fewer outsiders"].append(against_fewer_outsiders(element))
            for names, explanation, tested in cases(element, elements, random):
                alone = verify(explanation, tested, sample=0)
                result = verify(explanation, tested, store=store) if number in chosen else None
                for name in names:
                    quick[name].append(alone.verdict == "supported")
                    if result:
                        full[name].append(result.verdict == "supported")
                        paper[name].append((result.consistency or 0) >= PAPER_THRESHOLD)
                        kept += [result.share_kept] if name == "own" and result.perturbations else []
    print("| Explanation | Target | Supported | Paper's score ≥ 0.8 | Held-out tests alone |")
    for name in sorted(quick):
        cells = [name, TARGETS.get(name, ""), *(rate(column[name]) for column in (full, paper, quick))]
        print(f"| {' | '.join(cells)} |")
    print(f"sentences with a version that stayed: {np.mean(kept or [np.nan]):.0%}")


def rate(results):
    return f"{np.mean(results):.1%} of {len(results)}" if results else "–"


def speed(cloud):
    def timed(name, target, work):
        start = time.perf_counter()
        result = work()
        print(f"{name}: {time.perf_counter() - start:.2f} s (target {target})", flush=True)
        return result

    graph, store = topolens.mapper(cloud), MemoryStore()
    sizes = np.array([len(rows) for rows in graph.nodes])
    largest, middling = graph.component(0), graph.node(int(np.abs(sizes - 50).argmin()))
    first = timed(f"first explanation, {len(largest.rows)} tokens", "0.5 s", lambda: explain(largest))
    second = timed(f"next explanation, {len(middling.rows)} tokens", "0.5 s", lambda: explain(middling))
    timed("first verification, loading the models", "10 s", lambda: verify(first, largest, store=store))
    timed("another element's first verification", "10 s", lambda: verify(second, middling, store=store))
    timed("the same again, from the cache", "none", lambda: verify(second, middling, store=store))
    fresh = topolens.mapper(replace(cloud))
    timed(f"keywords for {fresh}", "5 s", lambda: graph_keywords(fresh))
    timed("their verification", "none", lambda: graph_keywords(fresh, verified=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", default="4,8,12")
    parser.add_argument("--elements", type=int, default=40, help="per layer, to verify with perturbations")
    parser.add_argument("--cache", help="a file that keeps perturbations between runs")
    parser.add_argument("--speed", action="store_true", help="time the first layer instead")
    options = parser.parse_args()
    layers = [cloud_of(int(layer)) for layer in options.layers.split(",")]
    if options.speed:
        speed(layers[0])
    else:
        store = ShelfStore(options.cache) if options.cache else MemoryStore(10**6)
        rates([topolens.mapper(cloud) for cloud in layers], options.elements, store)


if __name__ == "__main__":
    main()
