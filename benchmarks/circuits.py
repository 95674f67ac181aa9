"""Trace a 10-token prompt on GPT-2, beside circuit-tracer with the same transcoder and budget.

circuit-tracer pins transformers 4, so it lives in another environment:

    python -m venv peer && peer/bin/pip install torch==2.13.0 circuit-tracer==0.5.0
    python -m benchmarks.circuits_transcoder --save transcoder.safetensors
    python -m benchmarks.circuits transcoder.safetensors --peer peer/bin/python
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import topolens
from benchmarks.measuring import measure, print_head, print_row, verdict

MODEL, PROMPT, BUDGET = "openai-community/gpt2", "The Eiffel Tower is in the city of", 2048


def ours(folder: str | None, **options: Any) -> Callable[[], Any]:
    topolens.trace(MODEL, "Warm up", folder, budget=8)
    return lambda: topolens.trace(MODEL, PROMPT, folder, budget=BUDGET, **options)


def agreement(folder: str, theirs: dict[str, np.ndarray]) -> str:
    """Over the edges among the features, tokens and logits of both graphs. Errors hold other things."""
    circuit = ours(folder, node_threshold=1, edge_threshold=1)()
    shared = [
        (at, circuit.number(id)) for at, id in enumerate(theirs["ids"].tolist()) if id in circuit.numbers
    ]
    other, own = np.transpose(shared)
    wanted, found = theirs["edges"][np.ix_(other, other)], circuit.edges[own][:, own].toarray()
    gap = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
    return (
        f"{np.count_nonzero(wanted):,} edges among {len(own):,} shared nodes differ by a relative {gap:.1e}"
    )


def main() -> None:
    from safetensors.torch import load_file

    from topolens.analysis.circuits.published import save_transcoder
    from topolens.analysis.circuits.transcoder import Transcoder

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcoder")
    parser.add_argument("--peer", required=True, help="a Python interpreter that has circuit-tracer")
    asked = parser.parse_args()
    print_head("Features", "circuit-tracer", "Topolens", "Ratio", "Target")
    own = measure(ours, None, repeats=2)
    print_row("Neurons", "–", own, "–", verdict("< 10 s, < 4 GB", own.seconds < 10 and own.gigabytes < 4))
    with tempfile.TemporaryDirectory() as folder:
        save_transcoder(Transcoder.from_tensors(load_file(asked.transcoder)), folder)
        own = measure(ours, folder, repeats=2)
        case = {"model": MODEL, "ids": own.result.token_ids, "budget": BUDGET, "folder": folder}
        subprocess.run(
            [asked.peer, Path(__file__).with_name("circuits_peer.py"), json.dumps(case)], check=True
        )
        theirs = dict(np.load(Path(folder) / "peer.npz"))
        ratio, peer = theirs["seconds"] / own.seconds, f"{theirs['seconds']:.3g} s"
        print_row("Transcoder", peer, own, f"{ratio:.1f}x", verdict("≥ 2x", ratio >= 2))
        print(f"{len(own.result.tokens) - 1} tokens; {agreement(folder, theirs)}")


if __name__ == "__main__":
    main()
