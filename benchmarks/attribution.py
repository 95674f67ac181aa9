"""Time the three attribution methods against inseq on GPT-2, and compare the scores.

inseq pins its own versions, so it lives in another environment:

    python -m venv peer && peer/bin/pip install torch==2.13.0 inseq==0.7.1
    python -m benchmarks.attribution --peer peer/bin/python
"""

import argparse
import json
import resource
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np

from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.loading import load_model

MODEL = "openai-community/gpt2"
STORY = (
    "The old keeper climbed the stairs every night, because the ships in the bay had nothing else to steer "
    "by. He trimmed the wick, wiped the salt from the glass and wrote the weather in a green book. "
)
CONTINUATION = " harbor were too big to fit in the narrow channel"
TARGETS = {"saliency": 3, "integrated_gradients": 3, "occlusion": 25}
REPEATS, REPEAT_SECONDS = 5, 10  # a quick case is repeated, the two sides taking turns


def ask(peer: subprocess.Popen, **case: object) -> tuple[float, np.ndarray]:
    peer.stdin.write(json.dumps({"model": MODEL, "batch": None, **case}) + "\n")
    peer.stdin.flush()
    answer = json.loads(peer.stdout.readline())
    return answer["seconds"], np.array(answer["scores"], dtype=float)


def spread(seconds: list[float]) -> str:
    return f"{median(seconds):.2f} s (median of {len(seconds)}, first {seconds[0]:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", help="a Python interpreter that has inseq; without it only Topolens runs")
    parser.add_argument("--tokens", type=int, default=14)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--methods", nargs="+", default=list(TARGETS), choices=list(TARGETS))
    options = parser.parse_args()
    tokenizer = load_model(MODEL, "causal").tokenizer
    prompt = tokenizer.decode(tokenizer.encode(STORY * 25)[: options.tokens])
    command = [options.peer, Path(__file__).with_name("attribution_peer.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    peer = subprocess.Popen(command, **pipes) if options.peer else None
    for method in options.methods:
        attribute(MODEL, "A short", " one", method, 2)  # both sides warm up on another text
        if peer:
            ask(peer, method=method, prompt="A short", continuation=" one", steps=2)
        batch = 10 if options.tokens > 50 else None  # or inseq runs out of memory
        case = {"prompt": prompt, "continuation": CONTINUATION, "steps": options.steps, "batch": batch}
        ours, theirs = [], []
        while len(ours) < REPEATS and sum(ours + theirs) < REPEAT_SECONDS:
            started = time.perf_counter()
            result = attribute(MODEL, prompt, CONTINUATION, method, options.steps)
            ours.append(time.perf_counter() - started)
            if peer:
                seconds, scores = ask(peer, method=method, **case)
                theirs.append(seconds)
        line = f"{method}: {len(result.prompt)} tokens, {len(result.outputs)} outputs, {spread(ours)}"
        if peer:
            own = np.abs(result.scores) if method == "occlusion" else result.scores  # inseq drops the sign
            gap = np.nanmax(np.abs(scores[: len(own)] - own))
            line += (
                f"; inseq {spread(theirs)}; {median(theirs) / median(ours):.1f}x (target {TARGETS[method]}x)"
            )
            line += f"; largest difference {gap:.1e} on scores up to {np.nanmax(np.abs(result.scores)):.2f}"
        print(line, flush=True)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")
    if peer:
        peer.communicate()


if __name__ == "__main__":
    main()
