"""One layer of 800,000 vectors: a graph with automatic eps and a quantile cover, ready to be stored.

The vectors are synthetic, made from the 44,804 real ones of STREUSLE (BERT, layer 6). Each of them
is a random real vector, moved up to halfway towards another occurrence of the same word, plus Gaussian noise
of 0.2 per dimension. Every pair in an interval is computed, so the time depends little on the values.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import topolens
from benchmarks.measuring import measure, print_head, print_row, verdict
from benchmarks.streusle import corpus, vector_files

POINTS = 800_000


def ours(path: Path, count: int) -> Callable[[], str]:
    real, random = np.load(path), np.random.default_rng(0)
    words = corpus().tokens.word.str.lower().factorize()[0]
    by_word, sizes = np.argsort(words), np.bincount(words)
    points = np.empty((count, real.shape[1]), np.float32)
    for block in np.array_split(points, 100):
        rows = random.integers(len(real), size=len(block))
        others = by_word[(np.cumsum(sizes) - sizes)[words[rows]] + random.integers(sizes[words[rows]])]
        block[:] = real[rows] + random.uniform(0, 0.5, (len(rows), 1)) * (real[others] - real[rows])
        block += 0.2 * random.standard_normal(block.shape, np.float32)

    def work() -> str:
        graph = topolens.mapper(points, cover="quantile")
        graph.to_arrays()
        return repr(graph)

    return work


def main() -> None:
    own = measure(ours, vector_files([6], "*")[6], POINTS)
    print_head("Work", "Topolens", "Target")
    print_row(
        f"{POINTS:,} × 768", own, verdict("< 10 min and < 8 GB", own.seconds < 600 and own.gigabytes < 8)
    )
    print(own.result)


if __name__ == "__main__":
    main()
