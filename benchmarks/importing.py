"""Time and peak memory of importing a million words, and ten million, beside the usual Python readers.

    python -m benchmarks.importing [--words 1000000] [--factor 10]

Each read runs in a fresh process. Ours includes making the stored form; the peers only parse.
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS, TARGET_MB, TARGET_GROWTH = 15, 1000, 1.3


def write_files(folder: Path, words: int) -> list[Path]:
    """Sentences of 20 words from a Zipf-like vocabulary, with lines as long as a treebank's."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("etaoinshrdlué", k=chance.randint(1, 8))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    pool = chance.choices(vocabulary, weights, k=100_020)
    paths = [folder / f"{words}.conllu", folder / f"{words}.csv"]
    with (
        paths[0].open("w", encoding="utf-8") as treebank,
        paths[1].open("w", encoding="utf-8", newline="") as table,
    ):
        rows = csv.writer(table)
        rows.writerow(["sentence_id", "word", "lexcat", "role", "function"])
        for number in range(words // 20):
            start = chance.randrange(100_000)
            sentence, name = pool[start : start + 20], f"reviews-{number:011}"
            treebank.write(f"# sent_id = {name}\n# text = {' '.join(sentence)}\n")
            for at, word in enumerate(sentence, 1):
                treebank.write(
                    f"{at}\t{word}\t{word}\tNOUN\tNN\tNumber=Sing|Person=3\t{at - 1}\tobl\t{at - 1}:obl\t_\n"
                )
                rows.writerow([name, word, "N", *(["Locus", "Goal"] if at % 10 == 0 else ["", ""])])
            treebank.write("\n")
    return paths


def read(reader: str, path: Path) -> dict[str, float]:
    started = time.perf_counter()
    if reader == "topolens":
        from topolens import read_corpus

        corpus = read_corpus(path)
        corpus.to_bytes()
        words = len(corpus.tokens)
    elif reader == "conllu":
        import conllu

        with path.open(encoding="utf-8") as file:
            words = sum(map(len, conllu.parse_incr(file)))
    else:
        import pandas as pd

        words = len(pd.read_csv(path, dtype=str, keep_default_na=False))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"words": words, "seconds": time.perf_counter() - started, "mb": peak / 1e6}


def measure(reader: str, path: Path, words: int) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.importing", "--read", reader, str(path)]
    result: dict[str, float] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if result["words"] != words:
        raise SystemExit(f"{reader} read {result['words']} of {words} words")
    size = path.stat().st_size / 1e6
    print(
        f"{reader:9} {path.suffix:8} {words:>11,} words {size:5.0f} MB file",
        f"{result['seconds']:6.1f} s {result['mb']:6.0f} MB",
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--factor", type=int, default=10, help="size of the second file; 1 skips it")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read:
        print(json.dumps(read(arguments.read[0], Path(arguments.read[1]))))
        return
    words, factor, met = arguments.words, arguments.factor, True
    with tempfile.TemporaryDirectory() as folder:
        small = write_files(Path(folder), words)
        large = write_files(Path(folder), words * factor) if factor > 1 else small
        for path, larger, peer in zip(small, large, ["conllu", "pandas"], strict=True):
            ours = measure("topolens", path, words)
            print(f"  {ours['seconds'] / measure(peer, path, words)['seconds']:.2f} times the time of {peer}")
            met &= ours["seconds"] < TARGET_SECONDS and ours["mb"] < TARGET_MB
            if factor > 1:
                growth = measure("topolens", larger, words * factor)["seconds"] / ours["seconds"]
                print(f"  {factor} times the words take {growth:.1f} times as long")
                met &= growth < factor * TARGET_GROWTH
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
