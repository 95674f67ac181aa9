"""circuit-tracer's side of `benchmarks.circuits`, run by an interpreter that has it."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from circuit_tracer import ReplacementModel, attribute
from circuit_tracer.graph import prune_graph
from circuit_tracer.transcoder.cross_layer_transcoder import load_clt


def main() -> None:
    case, place = json.loads(sys.argv[1]), {"device": torch.device("cpu"), "dtype": torch.float32}
    transcoder = load_clt(case["folder"], "mlp.hook_in", lazy_decoder=False, **place)
    model = ReplacementModel.from_pretrained_and_transcoders(
        case["model"].rpartition("/")[2], transcoder, **place
    )
    ids = torch.tensor(case["ids"])
    attribute(ids[:3], model, max_feature_nodes=8, batch_size=8)
    started = time.perf_counter()
    graph = attribute(ids, model, max_feature_nodes=case["budget"], batch_size=128)
    prune_graph(graph, 0.8, 0.98)
    seconds, depth = time.perf_counter() - started, model.cfg.n_layers
    names = [
        f"{layer}_{index}_{at}"
        for layer, at, index in graph.active_features[graph.selected_features].tolist()
    ]
    names += [""] * depth * len(ids) + [f"E_{id}_{at}" for at, id in enumerate(case["ids"])]
    names += [f"{depth + 1}_{target.vocab_idx}_{len(ids) - 1}" for target in graph.logit_targets]
    np.savez(
        Path(case["folder"]) / "peer.npz", seconds=seconds, ids=names, edges=graph.adjacency_matrix.numpy()
    )


if __name__ == "__main__":
    main()
