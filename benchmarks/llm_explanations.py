"""Every LLM agent against a real endpoint, on STREUSLE. It sends sentences of that public corpus there.

TOPOLENS_LLM_MODEL=… TOPOLENS_LLM_BASE_URL=… python -m benchmarks.llm_explanations [--nodes 2] [--sample 5]
"""

import argparse
from collections import Counter

import topolens
from benchmarks.verification import LEAST_TOKENS, cloud_of, main_word
from topolens.analysis.agents.llm import LLMError

LAYER = 8


def attempt(name, work, *arguments, **options):
    try:
        result = work(*arguments, **options)
    except LLMError as error:
        print(f"{name}: {error}", flush=True)
        return None
    explanation = getattr(result, "explanation", result)
    said = [
        getattr(result, "verdict", ""),
        getattr(explanation, "text", ""),
        *getattr(result, "keywords", []),
    ]
    print(
        f"{name}:",
        *filter(None, said),
        *(check.summary for check in explanation.checks),
        sep="\n  ",
        flush=True,
    )
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=2)
    parser.add_argument("--sample", type=int, default=5, help="members of the first node to perturb")
    options = parser.parse_args()
    if (llm := topolens.LLM.from_environment(concurrency=1)) is None:
        raise SystemExit("Set TOPOLENS_LLM_MODEL.")
    graph = topolens.mapper(cloud_of(LAYER))
    sized = [graph.node(node) for node, rows in enumerate(graph.nodes) if LEAST_TOKENS <= len(rows) <= 30]
    nodes = list({main_word(node): node for node in sized}.values())[: options.nodes]
    for number, node in enumerate(nodes):
        name = f"node of “{main_word(node)}”"
        if explanation := attempt(name, topolens.explain, node, llm=llm):
            sample = 0 if number else options.sample
            attempt(f"{name}, verified", topolens.verify, explanation, node, llm=llm, sample=sample)
        if not number:
            attempt("trajectory", topolens.trajectory, graph, node.rows[0], nodes[-1].rows[0], 2, llm=llm)
    outcomes = Counter(
        (each.purpose.partition("@")[0], each.error or "valid") for each in llm.ledger.exchanges
    )
    print(dict(outcomes), f"{llm.ledger.spent():,} tokens")


if __name__ == "__main__":
    main()
