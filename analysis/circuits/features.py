"""The two kinds of features, behind one interface: MLP neurons, and the features of a transcoder.

In the frozen model a feature's activation is linear in the residual stream before its MLP, and what it
adds to the stream is linear in its activation.

For neurons that takes one more frozen part (Arora et al. 2026). An activation function is its input times
a factor, such as the sigmoid in SiLU, and the factor is frozen. A gated neuron is then a product of two
linear branches, and each gets half of the product.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import Anatomy, Site
from topolens.analysis.circuits.frozen import Frozen, times
from topolens.analysis.circuits.transcoder import Decoding, Transcoder

Edit = Callable[[int, Tensor], Tensor]  # from a layer and its activations to those that it should have


class Features(ABC):
    site: Site  # what activations are computed from

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy

    @abstractmethod
    def activations(self, layer: int, seen: Tensor, indices: Any = slice(None)) -> Tensor:
        """(..., features) from what was seen at `site`."""

    @abstractmethod
    def readers(self, frozen: Frozen, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        """(features, width): the direction that each reads from the residual stream."""

    @abstractmethod
    def read_all(self, frozen: Frozen, layer: int, weights: Tensor) -> Tensor:
        """(positions, rows, width): the sum of all readers under weights (positions, rows, features)."""

    @abstractmethod
    def writers(self, layer: int) -> list[int]:
        """The layers whose features write to this layer's MLP output."""

    @abstractmethod
    def writes(self, frozen: Frozen, source: int, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        """(features, width): what each feature of `source` adds at `layer`, per unit of activation."""

    @abstractmethod
    def write_all(
        self, frozen: Frozen, source: int, layer: int, directions: Tensor, indices: Tensor
    ) -> Tensor:
        """(positions, rows, indices): those writes at every position, read along the directions."""

    @abstractmethod
    def errors(self, frozen: Frozen, activations: Tensor) -> Tensor:
        """(layers, positions, width): the MLP outputs that these activations leave unexplained."""

    @abstractmethod
    def editing(self, edit: Edit) -> list[Any]:
        """Handles of hooks that make the real model run with edited activations."""

    def skip(self, frozen: Frozen, layer: int, directions: Tensor) -> Tensor:
        """Directions after the MLP as directions before it, along the ways that pass no feature."""
        return directions

    def all_activations(self, frozen: Frozen) -> Tensor:
        """(layers, positions, features). BOS is the same in every prompt, so it has none: it is a bias."""
        found = torch.stack([self.activations(at, seen) for at, seen in enumerate(frozen.sites[self.site])])
        found[:, 0] = 0
        return found


class Neurons(Features):
    site = "neurons"

    def activations(self, layer: int, seen: Tensor, indices: Any = slice(None)) -> Tensor:
        return seen[..., indices].float()

    def _branches(self, frozen: Frozen, layer: int) -> list[tuple[Tensor, Tensor]]:
        """Each input matrix, with the frozen factors (positions, neurons) that it is multiplied by."""
        block = self.anatomy.blocks[layer]
        gate = frozen.seen[block.gate_module]
        gate = torch.where(gate == 0, 1e-12, gate)
        factor = block.activation(gate) / gate
        if block.gate is None:
            return [(block.up, factor)]
        return [(block.gate, factor * frozen.seen[block.up_module] / 2), (block.up, factor * gate / 2)]

    def readers(self, frozen: Frozen, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        branches = self._branches(frozen, layer)
        read = torch.stack(
            [matrix[indices] * factors[positions, indices, None] for matrix, factors in branches]
        )
        return frozen.norm(self.anatomy.blocks[layer].before_mlp, read.sum(0), positions)

    def read_all(self, frozen: Frozen, layer: int, weights: Tensor) -> Tensor:
        read = [
            times(weights * factors[:, None], matrix) for matrix, factors in self._branches(frozen, layer)
        ]
        return frozen.norm(self.anatomy.blocks[layer].before_mlp, torch.stack(read).sum(0))

    def writers(self, layer: int) -> list[int]:
        return [layer]

    def writes(self, frozen: Frozen, source: int, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        block = self.anatomy.blocks[layer]
        return frozen.norm(
            block.after_mlp, block.down.T[indices], positions
        )  # an RMS norm is its own transpose

    def write_all(
        self, frozen: Frozen, source: int, layer: int, directions: Tensor, indices: Tensor
    ) -> Tensor:
        block = self.anatomy.blocks[layer]
        return times(frozen.norm(block.after_mlp, directions), block.down)[..., indices]

    def errors(self, frozen: Frozen, activations: Tensor) -> Tensor:
        left_out = frozen.sites["neurons"] - activations
        return torch.stack(
            [
                frozen.norm(block.after_mlp, times(left_out[at], block.down.T), slice(None))
                for at, block in enumerate(self.anatomy.blocks)
            ]
        )

    def editing(self, edit: Edit) -> list[Any]:
        return [block.watch("neurons", partial(edit, at)) for at, block in enumerate(self.anatomy.blocks)]


class TranscoderFeatures(Features):
    def __init__(self, anatomy: Anatomy, transcoder: Transcoder) -> None:
        super().__init__(anatomy)
        transcoder.check_fits(anatomy)
        self.transcoder, self.site = transcoder, transcoder.reads

    def activations(self, layer: int, seen: Tensor, indices: Any = slice(None)) -> Tensor:
        return self.transcoder.encode(layer, seen, indices)

    def _norm(self, layer: int) -> Any:
        return self.anatomy.blocks[layer].before_mlp if self.site == "input" else None

    def readers(self, frozen: Frozen, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        encoders = self.transcoder.encoders[layer][indices.cpu()].to(frozen.logits)
        return frozen.norm(self._norm(layer), encoders, positions)

    def read_all(self, frozen: Frozen, layer: int, weights: Tensor) -> Tensor:
        used = weights.flatten(0, 1).any(0).nonzero()[:, 0]
        encoders = self.transcoder.encoders[layer][used.cpu()].to(weights)
        return frozen.norm(self._norm(layer), weights[..., used] @ encoders)

    def writers(self, layer: int) -> list[int]:
        return self.transcoder.writers(layer)

    def writes(self, frozen: Frozen, source: int, layer: int, positions: Tensor, indices: Tensor) -> Tensor:
        return self.transcoder.decoder(source, layer, indices)

    def write_all(
        self, frozen: Frozen, source: int, layer: int, directions: Tensor, indices: Tensor
    ) -> Tensor:
        return directions @ self.transcoder.decoder(source, layer, indices).T

    def errors(self, frozen: Frozen, activations: Tensor) -> Tensor:
        decoding, inputs = Decoding(self.transcoder), frozen.sites[self.site]
        rebuilt = [decoding.reconstruct(at, activations[at], seen) for at, seen in enumerate(inputs)]
        return frozen.sites["output"] - torch.stack(rebuilt)

    def skip(self, frozen: Frozen, layer: int, directions: Tensor) -> Tensor:
        if not self.transcoder.skips:
            return directions
        read = times(directions, self.transcoder.skips[layer].to(directions).T)
        return directions + frozen.norm(self._norm(layer), read)

    def editing(self, edit: Edit) -> list[Any]:
        """The real MLPs keep running. Each change of an activation adds its decoders to their outputs."""
        changes: dict[int, Tensor] = {}
        decoding = Decoding(self.transcoder)

        def read(layer: int, seen: Tensor) -> None:
            found = self.activations(layer, seen)
            changes[layer] = edit(layer, found) - found

        def write(layer: int, output: Tensor) -> Tensor:
            return output + decoding.write(layer, changes.pop(layer))

        blocks = list(enumerate(self.anatomy.blocks))
        reading = [block.watch(self.site, partial(read, at)) for at, block in blocks]
        return reading + [block.watch("output", partial(write, at)) for at, block in blocks]


def features_of(network: Any, transcoder: Transcoder | None) -> Features:
    anatomy = Anatomy(network)
    return TranscoderFeatures(anatomy, transcoder) if transcoder else Neurons(anatomy)
