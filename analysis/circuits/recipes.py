"""Two ways to learn a transcoder. Inputs and outputs of MLPs are (layers, tokens, width)."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

from topolens.analysis.circuits.anatomy import Anatomy, Block
from topolens.analysis.circuits.settings import TrainingSettings
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.errors import InputError
from topolens.i18n import _

MAX_WEIGHTS = 1_000_000_000  # training holds 16 bytes for each
SETUP_TOKENS = 4096


class Recipe(nn.Module, ABC):
    batch: ClassVar[int]  # tokens
    steps: ClassVar[int]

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


def _zeros(count: int, *shape: int) -> nn.ParameterList:
    return nn.ParameterList(torch.zeros(shape) for _layer in range(count))


def _check_size(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        message = _("This transcoder would have {count:,} weights, and the limit is {limit:,}. Use fewer features.")
        raise InputError(message.format(count=weights, limit=MAX_WEIGHTS))


class Elia(Recipe):
    """ELIA's appendix C: JumpReLU at 0, L1 1e-3, Adam 3e-4, a cosine schedule, clipping at 1."""

    batch, steps = 16 * 48, 1500

    def __init__(self, anatomy: Anatomy, settings: TrainingSettings) -> None:
        super().__init__()
        depth, width, count = len(anatomy.blocks), anatomy.width, settings.features or 512
        _check_size(count * width * depth * (depth + 3) // 2)
        self.seed = settings.seed
        self.encoders, self.encoder_biases = _zeros(depth, count, width), _zeros(depth, count)
        # By the layer written to, so that one product gives its whole reconstruction.
        self.decoders = nn.ParameterList(torch.zeros((at + 1) * count, width) for at in range(depth))
        self.decoder_biases, self.skips = _zeros(depth, width), _zeros(depth * settings.skip, width, width)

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
            active.append(torch.addmm(self.encoder_biases[at].to(read), read, self.encoders[at].to(read).T).relu())
            rebuilt = torch.addmm(self.decoder_biases[at].to(read), torch.cat(active, 1), self.decoders[at].to(read))
            if self.skips:
                rebuilt = torch.addmm(rebuilt, read, self.skips[at].to(read))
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
        encoders, biases, thresholds, decoders, decoder_biases, skips = ([p.detach() for p in each] for each in parts)
        return Transcoder(encoders, biases, thresholds, decoders, decoder_biases, skips or None)


class TopK(Recipe):
    """Features that start as the model's own neurons, with tied decoders and no sparsity penalty.

    Each layer has one threshold, which is steered so that a token has `active` features on average, as in
    BatchTopK (Bussmann et al. 2024). Learning sees half-whitened inputs and outputs of variance 1; both
    scalings are folded into the finished weights.
    """

    batch, steps = 512, 432
    input_means: Tensor
    whitening: Tensor
    output_means: Tensor
    scales: Tensor
    thresholds: Tensor

    def __init__(self, anatomy: Anatomy, settings: TrainingSettings) -> None:
        super().__init__()
        depth, width, neurons = len(anatomy.blocks), anatomy.width, len(anatomy.blocks[0].up)
        count, self.active = settings.features or min(neurons, 4096), settings.active
        if not self.active < count <= neurons:
            message = _("This recipe needs more features than the {active} active ones, and at most {most}.")
            raise InputError(message.format(active=self.active, most=neurons))
        _check_size(2 * depth * width * (count + width))
        self.encoders, self.decoders = _zeros(depth, count, width), _zeros(depth, count, width)
        self.encoder_biases, self.decoder_biases = _zeros(depth, count), _zeros(depth, width)
        self.ties, self.skips = _zeros(depth, width, width), _zeros(depth * settings.skip, width, width)
        shapes = {"input_means": (width,), "whitening": (width, width), "output_means": (width,)}
        for name, shape in (shapes | {"scales": (), "thresholds": ()}).items():
            self.register_buffer(name, torch.zeros(depth, *shape))

    def optimiser(self) -> torch.optim.Adam:
        rates = [
            (self.encoders, 6e-4),
            (self.decoders, 1.2e-3),
            ([*self.encoder_biases, *self.decoder_biases], 1.5e-2),
            ([*self.ties, *self.skips], 1e-3),
        ]
        groups = [{"params": list(weights), "lr": rate} for weights, rate in rates]
        return torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)

    def rate(self, step: int, steps: int) -> float:
        return min((step + 1) / 10, 1, (steps - step) / (0.7 * steps))

    @torch.no_grad()
    def start(self, anatomy: Anatomy, inputs: Tensor, outputs: Tensor) -> None:
        for at, block in enumerate(anatomy.blocks):
            read, written = inputs[at, :SETUP_TOKENS].float(), outputs[at, :SETUP_TOKENS].float()
            self.input_means[at], self.output_means[at] = read.mean(0), written.mean(0)
            self.scales[at] = written.var(0).mean().sqrt()
            variances, axes = (part.to(read) for part in torch.linalg.eigh(read.T.cov().cpu()))
            stretch = (variances.clamp(min=0) + 0.02 * variances.mean()) ** -0.25
            stretch /= (variances * stretch**2).mean().sqrt()
            self.whitening[at] = axes * stretch
            encoders, biases, decoders = _neurons(block, read, written, len(self.encoders[at]))
            biases += encoders @ self.input_means[at]
            encoders = encoders @ axes / stretch
            unit = encoders.norm(dim=1).mean()
            self.encoders[at].copy_(encoders / unit)
            self.encoder_biases[at].copy_(biases / unit)
            self.decoders[at].copy_(decoders * unit / self.scales[at] * (0.8 if self.skips else 1))
            before = self._before(at, self._whiten(at, inputs[at, : self.batch])).float()
            lowest = before.flatten().topk(self.active * len(before)).values[-1]
            self.thresholds[at] = lowest.clamp(min=1e-3)

    def _whiten(self, layer: int, inputs: Tensor) -> Tensor:
        return (inputs - self.input_means[layer]).to(inputs) @ self.whitening[layer].to(inputs)

    def _before(self, layer: int, read: Tensor) -> Tensor:
        return torch.addmm(self.encoder_biases[layer].to(read), read, self.encoders[layer].to(read).T)

    def _tie_scale(self, layer: int) -> Tensor:
        return self.scales[:layer].norm().clamp(min=1e-12)

    def learn(self, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, float]:
        earlier, errors, counts = torch.zeros_like(outputs[0]), [], []
        for at, scale in enumerate(self.scales):
            read = self._whiten(at, inputs[at])
            active = nn.functional.threshold(self._before(at, read), float(self.thresholds[at]), 0)
            own = active @ self.decoders[at].to(read)
            rebuilt = own + self.decoder_biases[at].to(read)
            if at:
                rebuilt = torch.addmm(rebuilt, earlier / self._tie_scale(at), self.ties[at].to(read))
            if self.skips:
                rebuilt = torch.addmm(rebuilt, read, self.skips[at].to(read))
            error = rebuilt.detach() - (outputs[at] - self.output_means[at]) / scale
            rebuilt.backward(error.to(read))
            earlier = earlier + own.detach() * scale
            errors.append(error.square().mean() * scale**2)
            counts.append(float(active.detach().sign().sum(1).float().mean()))
            self.thresholds[at] *= min(2, max(0.5, counts[-1] / self.active)) ** 0.15
        return torch.stack(errors), sum(counts) / len(counts)

    @torch.no_grad()
    def transcoder(self) -> Transcoder:
        """An activation is the length of what the feature writes to its own layer."""
        layers = []
        for at, scale in enumerate(self.scales):
            mean, lengths = self.input_means[at], (self.decoders[at].norm(dim=1) * scale).clamp(min=1e-12)
            encoder = self.encoders[at] @ self.whitening[at].T * lengths[:, None]
            skip = self.whitening[at] @ self.skips[at] * scale if self.skips else mean.new_zeros(len(mean), 1)
            layers.append(
                (
                    encoder,
                    self.encoder_biases[at] * lengths - encoder @ mean,
                    self.thresholds[at] * lengths,
                    (self.decoders[at] * scale / lengths[:, None])[:, None],
                    self.decoder_biases[at] * scale + self.output_means[at] - mean @ skip,
                    skip,
                    self.ties[at] * scale / self._tie_scale(at),
                )
            )
        encoders, biases, thresholds, decoders, decoder_biases, skips, ties = map(list, zip(*layers, strict=True))
        return Transcoder(encoders, biases, thresholds, decoders, decoder_biases, skips if self.skips else None, "input", ties)


def _neurons(block: Block, inputs: Tensor, outputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Encoders, biases and unit decoders of the ReLU features that best mimic the neurons that write most."""
    inputs, outputs = inputs[:1024], outputs[:1024]
    gate = block.gate_module(inputs)
    neurons = block.activation(gate) * (1 if block.gate is None else block.up_module(inputs))
    writes = block.down.T * (block.after_mlp.weight if block.after_mlp else 1)
    writes = writes * (outputs.var(0).sum() / (neurons @ writes).var(0).sum()).sqrt()  # a post-norm's usual scale
    ramp = gate.relu()
    energy = ramp.square().sum(0)
    # A neuron that was never on here still gets a small feature.
    slopes = torch.where(energy > 0, (neurons * ramp).sum(0) / energy, 0.1)
    sizes = slopes.abs() * writes.norm(dim=1)
    kept = (sizes**2 * energy).topk(count).indices.sort().values
    matrix, bias = block.up if block.gate is None else block.gate, block.gate_module(torch.zeros_like(inputs[0]))
    decoders = nn.functional.normalize(writes * slopes.sign()[:, None], dim=1)
    return (matrix * sizes[:, None])[kept], (bias * sizes)[kept], decoders[kept]


RECIPES: dict[str, type[TopK] | type[Elia]] = {"top-k": TopK, "elia": Elia}
