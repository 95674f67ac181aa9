"""A cross-layer transcoder (Ameisen, Lindsey et al. 2025).

A feature of layer l reads that layer's MLP input, is active where it passes its threshold (JumpReLU), and
writes to the MLP outputs of layer l and of the later ones. An MLP's output is what it adds to the residual
stream, so it includes a post-norm. A per-layer transcoder is one whose features write to one layer.
"""

from dataclasses import dataclass, field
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
        return [source for source in range(layer + 1) if layer - source < self.decoders[source].shape[1]]

    def decoder(self, source: int, layer: int, indices: Tensor) -> Tensor:
        """(indices, width): what features of `source` write to `layer`."""
        return self.decoders[source][indices.cpu(), layer - source].to(indices.device, torch.float32)

    def decode(self, source: int, layer: int, activations: Tensor) -> Tensor:
        used = activations.flatten(0, -2).any(0).nonzero()[:, 0]
        if not len(used):
            return activations.new_zeros(*activations.shape[:-1], self.decoders[source].shape[2])
        return times(activations[..., used], self.decoder(source, layer, used))

    def reconstruct(self, layer: int, activations: list[Tensor], inputs: Tensor) -> Tensor:
        """The output of this layer's MLP, from the activations of the layers so far and its own input."""
        inputs = inputs.float()
        output = sum(self.decode(source, layer, activations[source]) for source in self.writers(layer))
        output = output + self.decoder_biases[layer].to(inputs)
        return output + times(inputs, self.skips[layer].to(inputs)) if self.skips else output

    def tensors(self) -> dict[str, Tensor]:
        """Under the names that circuit-tracer gives them."""
        parts = {
            "W_enc": self.encoders,
            "b_enc": self.encoder_biases,
            "threshold": self.thresholds,
            "W_dec": self.decoders,
            "b_dec": self.decoder_biases,
            "W_skip": self.skips or [],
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
        _check_shapes(tensors, len(layers))
        thresholds = [
            value.flatten().expand(len(bias)) for value, bias in zip(thresholds, biases, strict=True)
        ]
        return cls(each("W_enc"), biases, thresholds, each("W_dec"), each("b_dec"), skips, reads)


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
        }
        for name, allowed in shapes.items():
            if (found := tensors.get(f"{name}_{at}")) is not None and tuple(found.shape) not in allowed:
                message = _("The transcoder's tensor {name} has the shape {found}, but {wanted} is needed.")
                raise InputError(
                    message.format(name=f"{name}_{at}", found=tuple(found.shape), wanted=allowed[0])
                )
