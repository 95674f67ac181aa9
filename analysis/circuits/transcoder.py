"""A cross-layer transcoder (Ameisen, Lindsey et al. 2025).

A feature of layer l reads that layer's MLP input, is active where it passes its threshold (JumpReLU), and
writes to the MLP outputs of layer l and of the later ones. An MLP's output is what it adds to the residual
stream, so it includes a post-norm. A per-layer transcoder is one whose features write to one layer.

Decoders can be tied: what a feature writes to a later layer is then what it writes to its own, times one
matrix of that later layer. That takes a fraction of the weights, and of the text to learn them from.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import Anatomy
from topolens.analysis.circuits.frozen import times
from topolens.errors import InputError
from topolens.i18n import _


@dataclass(frozen=True, eq=False)
class Transcoder:
    """Matrices keep the type that they were stored in; all results are float32."""

    encoders: list[Tensor]  # by layer, (features, width)
    encoder_biases: list[Tensor]  # (features,)
    thresholds: list[Tensor]  # (features,)
    decoders: list[Tensor]  # (features, layers written to, width)
    decoder_biases: list[Tensor]  # (width,)
    skips: list[Tensor] | None = None  # (width read, width written)
    reads: Literal["input", "residual"] = "input"  # after or before the MLP's norm
    ties: list[Tensor] | None = None  # (width, width); `decoders` then hold only each feature's own layer
    report: dict[str, Any] = field(default_factory=dict)  # held-out figures and curves, if trained here

    def check_fits(self, anatomy: Anatomy) -> None:
        own, wanted = (len(self.encoders), self.encoders[0].shape[1]), (len(anatomy.blocks), anatomy.width)
        if own != wanted:
            message = _("The transcoder has {0} layers of width {1}, but the model has {2} of width {3}.")
            raise InputError(message.format(*own, *wanted))

    def encode(self, layer: int, inputs: Tensor, indices: Any = slice(None)) -> Tensor:
        """(..., features) from (..., width)."""
        inputs = inputs.float()
        before = times(inputs, self.encoders[layer][indices].to(inputs).T)
        before += self.encoder_biases[layer][indices].to(inputs)
        return before * (before > self.thresholds[layer][indices].to(inputs))

    def writers(self, layer: int) -> list[int]:
        """The layers whose features write to this one."""
        return [at for at in range(layer + 1) if self.ties or layer - at < self.decoders[at].shape[1]]

    def decoder(self, source: int, layer: int, indices: Tensor) -> Tensor:
        """(indices, width): what features of `source` write to `layer`."""
        rows = self.decoders[source][indices.cpu(), 0 if self.ties else layer - source]
        rows = rows.to(indices.device, torch.float32)
        return times(rows, self.ties[layer].to(rows)) if self.ties and layer > source else rows

    def untied(self) -> "Transcoder":
        if not self.ties:
            return self
        every, depth = torch.arange(len(self.encoders[0])), len(self.encoders)
        decoders = [
            torch.stack([self.decoder(at, layer, every).to(own.dtype) for layer in range(at, depth)], 1)
            for at, own in enumerate(self.decoders)
        ]
        return replace(self, decoders=decoders, ties=None)

    def tensors(self) -> dict[str, Tensor]:
        """Under the names that circuit-tracer gives them; it has no ties."""
        parts = {
            "W_enc": self.encoders,
            "b_enc": self.encoder_biases,
            "threshold": self.thresholds,
            "W_dec": self.decoders,
            "b_dec": self.decoder_biases,
            "W_skip": self.skips or [],
            "W_tie": self.ties or [],
        }
        return {f"{name}_{at}": part.contiguous() for name in parts for at, part in enumerate(parts[name])}

    @classmethod
    def from_tensors(
        cls, tensors: dict[str, Tensor], reads: Literal["input", "residual"] = "input"
    ) -> "Transcoder":
        layers = range(sum(name.startswith("W_enc_") for name in tensors))

        def each(name: str) -> list[Tensor]:
            if missing := [key for at in layers if (key := f"{name}_{at}") not in tensors]:
                raise InputError(_("The transcoder lacks the tensor {name}.").format(name=missing[0]))
            return [tensors[f"{name}_{at}"] for at in layers]

        biases = each("b_enc")
        thresholds = each("threshold") if "threshold_0" in tensors else [torch.zeros(1) for _at in layers]
        skips = each("W_skip") if "W_skip_0" in tensors else None
        ties = each("W_tie") if "W_tie_0" in tensors else None
        _check_shapes(tensors, len(layers))
        thresholds = [
            value.flatten().expand(len(bias)) for value, bias in zip(thresholds, biases, strict=True)
        ]
        return cls(each("W_enc"), biases, thresholds, each("W_dec"), each("b_dec"), skips, reads, ties)


class Decoding:
    """One pass through a transcoder's decoders. Give it the layers in order."""

    def __init__(self, transcoder: Transcoder) -> None:
        self.transcoder = transcoder
        self.written: list[Tensor] = []  # by source, (..., layers written to, width)

    def write(self, layer: int, activations: Tensor) -> Tensor:
        """What these activations and those of the earlier layers write to this one."""
        decoders, ties = self.transcoder.decoders[layer], self.transcoder.ties
        used = activations.flatten(0, -2).any(0).nonzero()[:, 0]
        own = times(activations[..., used], decoders[used.cpu()].flatten(1).to(activations))
        self.written[layer:] = [own.unflatten(-1, decoders.shape[1:])]
        if ties and layer:
            earlier = torch.stack(self.written[:-1]).sum(0)[..., 0, :]
            return own + times(earlier, ties[layer].to(own))
        return torch.stack(
            [self.written[at][..., layer - at, :] for at in self.transcoder.writers(layer)]
        ).sum(0)

    def reconstruct(self, layer: int, activations: Tensor, inputs: Tensor) -> Tensor:
        """The output of this layer's MLP."""
        output = self.write(layer, activations) + self.transcoder.decoder_biases[layer].to(activations)
        skips = self.transcoder.skips
        return output + times(inputs.float(), skips[layer].to(output)) if skips else output


def _check_shapes(tensors: dict[str, Tensor], layers: int) -> None:
    first = tensors["W_enc_0"]
    features, width = first.shape if first.ndim == 2 else (0, 0)
    for at in range(layers):
        shapes: dict[str, list[tuple[int, ...]]] = {
            "W_enc": [(features, width)],
            "b_enc": [(features,)],
            "threshold": [(features,), (1,), ()],
            "W_dec": [(features, layers - at, width), (features, 1, width)],
            "b_dec": [(width,)],
            "W_skip": [(width, width)],
            "W_tie": [(width, width)],
        }
        for name, allowed in shapes.items():
            if (found := tensors.get(f"{name}_{at}")) is not None and tuple(found.shape) not in allowed:
                message = _("The transcoder's tensor {name} has the shape {found}, but {wanted} is needed.")
                raise InputError(
                    message.format(name=f"{name}_{at}", found=tuple(found.shape), wanted=allowed[0])
                )
