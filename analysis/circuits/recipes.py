"""What a way to learn a transcoder must do, and the paper's way.

Inputs and outputs of MLPs are (layers, tokens, width).
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from topolens.analysis.circuits.anatomy import Anatomy
from topolens.analysis.circuits.frozen import times
from topolens.analysis.circuits.settings import ELIA_FEATURES, TrainingSettings
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.errors import InputError
from topolens.i18n import _

MAX_WEIGHTS = 1_000_000_000  # training holds 16 bytes for each


class Recipe(nn.Module, ABC):
    @abstractmethod
    def optimiser(self) -> torch.optim.Adam: ...

    @abstractmethod
    def rate(self, step: int, steps: int) -> float:
        """The factor on each learning rate."""

    @abstractmethod
    def start(self, anatomy: Anatomy, inputs: Tensor, outputs: Tensor) -> None:
        """Set the first weights from the first text."""

    @abstractmethod
    def learn(self, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, float]:
        """Compute gradients. Returns each layer's mean squared error, and the mean L0."""

    @abstractmethod
    def transcoder(self) -> Transcoder: ...


def zeros(count: int, *shape: int) -> nn.ParameterList:
    return nn.ParameterList(torch.zeros(shape) for _layer in range(count))


def check_size(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        message = _(
            "This transcoder would have {count:,} weights, and the limit is {limit:,}. Use fewer features."
        )
        raise InputError(message.format(count=weights, limit=MAX_WEIGHTS))


class _Product(torch.autograd.Function):
    """`times`, for a matrix that is being learned."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, matrix: Tensor) -> Tensor:
        ctx.save_for_backward(rows, matrix)
        return times(rows, matrix.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        (rows, matrix), gradient = ctx.saved_tensors, gradients[0].contiguous()
        of_rows = times(gradient, matrix.detach().T) if ctx.needs_input_grad[0] else None
        return of_rows, times(rows.T, gradient)


class Elia(Recipe):
    """ELIA's appendix C: JumpReLU at 0, L1 1e-3, Adam 3e-4, a cosine schedule, clipping at 1."""

    def __init__(self, anatomy: Anatomy, settings: TrainingSettings) -> None:
        super().__init__()
        depth, width, count = len(anatomy.blocks), anatomy.width, settings.features or ELIA_FEATURES
        check_size(count * width * depth * (depth + 3) // 2)
        self.seed = settings.seed
        self.encoders, self.encoder_biases = zeros(depth, count, width), zeros(depth, count)
        # By the layer written to, so that one product gives its whole reconstruction.
        self.decoders = nn.ParameterList(torch.zeros((at + 1) * count, width) for at in range(depth))
        self.decoder_biases, self.skips = zeros(depth, width), zeros(depth * settings.skip, width, width)

    def optimiser(self) -> torch.optim.Adam:
        return torch.optim.Adam(self.parameters(), 3e-4, fused=True)

    def rate(self, step: int, steps: int) -> float:
        return (1 + math.cos(math.pi * step / steps)) / 2

    @torch.no_grad()
    def start(self, anatomy: Anatomy, inputs: Tensor, outputs: Tensor) -> None:
        random = torch.Generator().manual_seed(self.seed)
        for encoder, bias, output in zip(self.encoders, self.decoder_biases, outputs, strict=True):
            encoder.copy_((2 * torch.rand(encoder.shape, generator=random) - 1) / anatomy.width**0.5)
            bias.copy_(output.float().mean(0))

    def learn(self, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, float]:
        active, errors = [], []
        for at, (read, wanted) in enumerate(zip(inputs, outputs, strict=True)):
            before = _Product.apply(read, self.encoders[at].to(read).T) + self.encoder_biases[at].to(read)
            active.append(before.relu())
            rebuilt = (
                _Product.apply(torch.cat(active, 1), self.decoders[at].to(read)) + self.decoder_biases[at]
            )
            if self.skips:
                rebuilt = rebuilt + _Product.apply(read, self.skips[at].to(read))
            errors.append((rebuilt - wanted).float().square().mean())
        stacked, squared = torch.stack(active), torch.stack(errors)
        (squared.sum() + 1e-3 * stacked.sum(dtype=torch.float32) / inputs.shape[1]).backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        return squared.detach(), int(stacked.count_nonzero()) / stacked[..., 0].numel()

    def transcoder(self) -> Transcoder:
        count = len(self.encoders[0])
        decoders = [
            torch.stack([later[at * count : (at + 1) * count] for later in list(self.decoders)[at:]], 1)
            for at in range(len(self.decoders))
        ]
        thresholds = [torch.zeros_like(bias) for bias in self.encoder_biases]
        parts = (self.encoders, self.encoder_biases, thresholds, decoders, self.decoder_biases, self.skips)
        encoders, biases, thresholds, decoders, decoder_biases, skips = (
            [p.detach() for p in each] for each in parts
        )
        return Transcoder(encoders, biases, thresholds, decoders, decoder_biases, skips or None)
