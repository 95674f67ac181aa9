"""How well a transcoder stands in for the MLPs, on windows that it was not trained on."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import Anatomy
from topolens.analysis.circuits.frozen import times
from topolens.analysis.circuits.transcoder import Decoding, Transcoder
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, hooked

OUTLIER = 10  # times the median length of a layer's outputs
ROWS = 16


def ordinary(outputs: Tensor) -> Tensor:
    """From outputs (layers, rows, positions, width): the positions that are neither BOS nor an outlier."""
    lengths = torch.linalg.vector_norm(outputs, dim=-1).float()
    usual = lengths[:, :, 1:].flatten(1).median(1).values
    kept = (lengths <= OUTLIER * usual[:, None, None]).all(0)
    kept[:, 0] = False
    return kept


@torch.no_grad()
def evaluate(
    network: Any, transcoder: Transcoder, windows: np.ndarray, progress: Progress = silent
) -> dict[str, Any]:
    """Normalised MSE is a layer's squared error over the variance of its outputs, averaged over layers.

    The replacement model runs on reconstructions alone, so its errors compound. Losses are nats per token.
    """
    anatomy = Anatomy(network)
    depth = len(anatomy.blocks)
    errors, squares, sums = (
        torch.zeros(depth).double(),
        torch.zeros(depth).double(),
        torch.zeros(depth, anatomy.width).double(),
    )
    fired, losses, tokens = torch.zeros(depth, len(transcoder.encoders[0])), np.zeros(2), 0
    for start in range(0, len(windows), ROWS):
        ids = windows[start : start + ROWS]
        with anatomy.recording(transcoder.reads, "output") as seen:
            losses[0] += _loss(anatomy, ids)
        outputs = torch.stack([passes[0] for passes in seen["output"]])
        kept, decoding = ordinary(outputs), Decoding(transcoder)
        for at, output in enumerate(outputs[:, kept]):
            inputs = seen[transcoder.reads][at][0][kept]
            active = transcoder.encode(at, inputs)
            errors[at] += float((decoding.reconstruct(at, active, inputs) - output).square().sum())
            squares[at] += float(output.square().sum())
            sums[at] += output.sum(0).cpu()
            fired[at] += (active != 0).sum(0).cpu()
        with hooked(*_replacing(anatomy, transcoder, kept)):
            losses[1] += _loss(anatomy, ids)
        tokens += int(kept.sum())
        progress((start + len(ids)) / len(windows))
    variances, l0 = squares - sums.square().sum(1) / tokens, fired.sum(1) / tokens
    return {
        "held_out_tokens": tokens,
        "nmse": float((errors / variances).mean()),
        "nmse_by_layer": (errors / variances).tolist(),
        "nmse_pooled": float(errors.sum() / variances.sum()),
        "l0": float(l0.mean()),
        "l0_by_layer": l0.tolist(),
        "dead": float((fired == 0).float().mean()),
        "model_loss": float(losses[0] / windows[:, 1:].size),
        "replacement_loss": float(losses[1] / windows[:, 1:].size),
    }


def _loss(anatomy: Anatomy, ids: np.ndarray) -> float:
    with FastLinear():
        states = anatomy.run(ids)[:, :-1].flatten(0, 1)
    wanted = torch.as_tensor(ids[:, 1:], device=states.device).flatten()
    return float(
        torch.nn.functional.cross_entropy(times(states, anatomy.unembedding.T), wanted, reduction="sum")
    )


def _replacing(anatomy: Anatomy, transcoder: Transcoder, kept: Tensor) -> list[Any]:
    decoding, inputs = Decoding(transcoder), list[Tensor]()

    def replace(layer: int, output: Tensor) -> Tensor:
        rebuilt = decoding.reconstruct(layer, transcoder.encode(layer, inputs[-1]), inputs[-1])
        return torch.where(kept[..., None], rebuilt, output)

    hooks = [block.watch(transcoder.reads, inputs.append) for block in anatomy.blocks]
    return hooks + [block.watch("output", partial(replace, at)) for at, block in enumerate(anatomy.blocks)]
