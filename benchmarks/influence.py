"""Time a query over a million passages, and measure recall@10 against an exact float32 search.

Encoding a million passages takes hours on a CPU. So the corpus's sentences are encoded, and each stored
vector is a random blend of three of them: real directions, with many close neighbours. The queries are
real sentences that were held out.

    python -m benchmarks.influence ../shared/data/en_ewt-ud-dev.conllu
"""

import argparse
import time

import numpy as np

import topolens
from topolens.analysis.influence.index import PassageIndex, encode
from topolens.analysis.influence.result import MULTILINGUAL_ENCODER

QUERIES, SHARD = 50, 50_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--passages", type=int, default=1_000_000)
    options = parser.parse_args()
    generator = np.random.default_rng(0)
    texts = sorted(set(topolens.read_corpus(options.corpus).sentences))
    real = generator.permutation(encode(texts, MULTILINGUAL_ENCODER))
    queries, real = real[:QUERIES], real[QUERIES:]
    exact = []

    def shards():
        for _ in range(options.passages // SHARD):
            weights = generator.dirichlet([1, 1, 1], SHARD).astype(np.float32)
            blends = np.einsum("nk,nkd->nd", weights, real[generator.integers(len(real), size=(SHARD, 3))])
            blends /= np.linalg.norm(blends, axis=1, keepdims=True)
            exact.append(queries @ blends.T)
            yield blends.astype(np.float16)

    index = PassageIndex(shards())
    seconds, recalls = [], []
    for query, similarities in zip(queries, np.hstack(exact), strict=True):
        started = time.perf_counter()
        rows, _ = index.search(query, 400)  # as deep as a search for 10 documents looks
        seconds.append(time.perf_counter() - started)
        recalls.append(np.isin(rows[:10], np.argpartition(-similarities, 10)[:10]).mean())
    print(f"{len(index):,} passages: median {np.median(seconds) * 1000:.0f} ms,", end=" ")
    print(
        f"slowest {max(seconds) * 1000:.0f} ms (target 200); recall@10 {np.mean(recalls):.3f} (target 0.95)"
    )


if __name__ == "__main__":
    main()
