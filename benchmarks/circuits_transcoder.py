"""Train a transcoder on text that GPT-2 writes, and report its held-out figures and the time taken.

python -m benchmarks.circuits_transcoder [--recipe elia] [--skip] [--steps N] [--corpus FILE] [--save FILE]
"""

import argparse
import json
import time

from safetensors.torch import save_file

import topolens
from topolens.analysis.circuits.evaluating import evaluate
from topolens.analysis.circuits.text import corpus_windows
from topolens.analysis.circuits.training import train_transcoder
from topolens.analysis.loading import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--recipe", default="top-k")
    parser.add_argument("--skip", action="store_true")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--features", type=int)
    parser.add_argument("--corpus", help="human text to evaluate on as well")
    parser.add_argument("--save", help="a safetensors file for benchmarks.circuits")
    asked = parser.parse_args()
    model = load_model(asked.model, "causal")
    options = {name: getattr(asked, name) for name in ("recipe", "skip", "steps", "features")}
    cpu, wall = time.process_time(), time.perf_counter()

    def show(curves: dict[str, list[float]]) -> None:
        if len(curves["step"]) % 10 == 1:
            print(
                {name: values[-1] for name, values in curves.items()},
                f"{time.process_time() - cpu:.0f} s",
                flush=True,
            )

    transcoder = train_transcoder(model, watch=show, **options)
    seconds = {"cpu_seconds": time.process_time() - cpu, "wall_seconds": time.perf_counter() - wall}
    print(json.dumps({**options, **transcoder.report, "curves": None, **seconds}), flush=True)
    if asked.save:
        save_file(transcoder.tensors(), asked.save)
    if asked.corpus:
        windows = corpus_windows(model, topolens.read_corpus(asked.corpus).sentences, 64, 0)
        print(json.dumps({"corpus": asked.corpus, **evaluate(model.network, transcoder, windows)}))


if __name__ == "__main__":
    main()
