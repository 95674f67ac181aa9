"""Graphs for testing the agents: one whose structure is planted, and one made by a tiny model."""

import json
import re
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd

import topolens
from tests.factories import EXAMPLE, example_model
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.cloud import Cloud

FILLERS = [
    first + second for first in ("ba", "do", "fi", "gu", "ke", "lo") for second in ("m", "n", "p", "r", "s")
]
# The word, its sense, the words that may follow it, and where its vectors lie.
CLUSTERS = {
    "time": ("for", "Duration", ["hours", "days"], (40, 0, 0)),
    "gift": ("for", "Beneficiary", ["you", "them"], (40, 8, 0)),
    "place": ("in", "Locus", ["town", "bed"], (0, 0, 40)),
    "mine": ("my", "Possessor", ["dog", "car"], (0, 40, 0)),
}
SIZE, DRIFT_SIZE = 60, 300


def cloud_of(rows):
    """From (sentence with its focus in brackets, sense, vector)."""
    tokens, spans, sentences, ids = [], [], [], []
    for number, (marked, sense, _vector) in enumerate(rows):
        focus = len(marked.partition("[")[0].split())
        sentences.append(marked.replace("[", "", 1).replace("]", "", 1))
        for position, match in enumerate(re.finditer(r"\S+", sentences[-1])):
            ids += [len(tokens)] * (position == focus)
            tokens.append((str(number), position, match[0], sense if position == focus else None))
            spans.append((number, *match.span()))
    table = pd.DataFrame(tokens, columns=["sentence_id", "position", "word", "sense"])
    return Cloud(
        np.array([row[2] for row in rows], float), Corpus(table, sentences, np.array(spans)), np.array(ids)
    )


def sentence(random, word, following):
    before, after = (" ".join(random.choice(FILLERS, random.integers(2, 6))) for _side in range(2))
    return f"{before} [{word}] {following} {after}"


@cache
def planted_graph():
    """Four tight clusters, then a line along which "up" gives way to "down"."""
    random = np.random.default_rng(0)
    rows = [
        (sentence(random, word, random.choice(following)), sense, centre + random.normal(0, 0.1, 3))
        for word, sense, following, centre in CLUSTERS.values()
        for _number in range(SIZE)
    ]
    for share in np.linspace(0, 1, DRIFT_SIZE):
        word = "down" if random.random() < 2 * share - 0.5 else "up"
        rows.append((sentence(random, word, "there"), None, (-50 - 30 * share, 0, 0)))
    return topolens.mapper(cloud_of(rows), lens="l2", cover="uniform", intervals=5, overlap=0.3, eps=1.0)


def cluster(graph, name):
    return graph.node(graph.nodes_of([SIZE * list(CLUSTERS).index(name)])[0])


def drift(graph):
    """The nodes at the two ends of the line."""
    return graph.nodes_of([graph.size - DRIFT_SIZE])[0], graph.nodes_of([graph.size - 1])[-1]


@cache
def tiny_graph():
    """The example corpus in a tiny model's first layer, where tokens group by word."""
    cloud = topolens.embed(topolens.read_corpus(EXAMPLE), example_model(), layers=[1])[1]
    return topolens.mapper(cloud)


def literal_reader(request):
    """A stand-in LLM for the stub server. It names the commonest focus word, and looks for quoted words."""
    lines = [json.loads(line) for line in request.user.splitlines()]
    if request.form == "Description":
        word = Counter(re.findall(r"\[\[(\w+)\]\]", request.user.lower())).most_common(1)[0][0]
        return {"text": f"Uses of “{word}”.", "keywords": [word, "stub", "words"]}
    if request.form == "Sentences":
        return {"sentences": [f"{lines[0]} indeed", "Something else."]}
    quoted = set(re.findall(r"“(\w+)”", lines[0]["description"]))
    fits = [not quoted.isdisjoint(re.findall(r"\w+", line["sentence"].lower())) for line in lines[2:]]
    return {number: 10 * fit for number, fit in enumerate(fits, 1)}
