"""How good the default graphs are, judged by labels that the choice of eps never sees.

Purity is the size-weighted share of each node's commonest label. The rule's constants were chosen on the
first case and on synthetic shapes, with an eye on RoBERTa and GPT-2.
"""

from typing import Any

import numpy as np

import topolens
from benchmarks.measuring import print_head, print_row, verdict
from benchmarks.streusle import TRAIN, corpus, vector_files
from topolens.analysis.model_names import DEFAULT_ENCODER

EVERY_LAYER, SOME_LAYERS = list(range(1, 13)), [1, 3, 6, 9, 11, 12]
EWT = "en_ewt-ud-dev.conllu"
CASES: list[tuple[str, str, str, str, list[int], dict[str, Any]]] = [
    ("STREUSLE roles, BERT", TRAIN, "role", DEFAULT_ENCODER, EVERY_LAYER, {}),
    ("The same with 33 intervals", TRAIN, "role", DEFAULT_ENCODER, EVERY_LAYER, {"intervals": 33}),
    ("The same with the elbow rule", TRAIN, "role", DEFAULT_ENCODER, EVERY_LAYER, {"eps": "elbow"}),
    ("STREUSLE roles, RoBERTa", TRAIN, "role", "FacebookAI/roberta-base", SOME_LAYERS, {}),
    ("STREUSLE roles, GPT-2", TRAIN, "role", "openai-community/gpt2", SOME_LAYERS, {}),
    ("STREUSLE dev roles, BERT", "streusle-4.2-dev.conllulex", "role", DEFAULT_ENCODER, EVERY_LAYER, {}),
    ("English EWT parts of speech, BERT", EWT, "upos", DEFAULT_ENCODER, SOME_LAYERS, {}),
]


def main() -> None:
    print_head("Vectors", "Words", "Layers", "Largest component, worst layer", "Mean coverage", "Mean purity")
    results = []
    for title, name, label, model, layers, settings in CASES:
        labels = corpus(name).tokens[label].iloc[corpus(name).select(label)].factorize()[0]
        scores = []
        for path in vector_files(layers, label, model, name).values():
            graph = topolens.mapper(np.load(path), **settings)
            purity = sum(np.bincount(labels[node]).max() for node in graph.nodes) / graph.membership.nnz
            scores.append((len(graph.component(0).rows) / graph.size, graph.coverage, purity))
        results.append((np.max(scores, axis=0)[0], *np.mean(scores, axis=0)[1:]))
        shown = "1–12" if layers == EVERY_LAYER else ", ".join(map(str, layers))
        print_row(title, f"{len(labels):,}", shown, *(f"{score:.3f}" for score in results[-1]))
    largest, coverage, purity = results[0]
    print(verdict("\nBERT, largest component < 0.35", largest < 0.35))
    print(verdict("BERT, coverage ≥ 0.68", coverage >= 0.68))
    print(verdict("BERT, purity ≥ 0.57", purity >= 0.57))


if __name__ == "__main__":
    main()
