"""inseq's side of `benchmarks.attribution`, run by an interpreter that has inseq: one case a line."""

import json
import sys
import time

import inseq


def main() -> None:
    models = {}
    for line in sys.stdin:
        case = json.loads(line)
        method = case["method"]
        if method not in models:
            models[method] = inseq.load_model(case["model"], method, device="cpu")
        options = {"n_steps": case["steps"]} if method == "integrated_gradients" else {}
        if method == "integrated_gradients" and case["batch"]:
            options["internal_batch_size"] = case["batch"]
        started = time.perf_counter()
        output = models[method].attribute(
            case["prompt"], case["prompt"] + case["continuation"], show_progress=False, **options
        )
        seconds = time.perf_counter() - started
        scores = output.sequence_attributions[0].target_attributions
        if scores.ndim == 3:
            scores = scores.norm(dim=-1) if method == "saliency" else scores.sum(-1)
        print(json.dumps({"seconds": seconds, "scores": scores.tolist()}), flush=True)


if __name__ == "__main__":
    main()
