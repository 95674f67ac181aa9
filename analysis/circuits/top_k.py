"""The default way to learn a transcoder. Inputs and outputs of MLPs are (layers, tokens, width)."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from topolens.analysis.circuits.anatomy import Anatomy, Block
from topolens.analysis.circuits.frozen import times
from topolens.analysis.circuits.recipes import Recipe, check_size, zeros
from topolens.analysis.circuits.settings import BATCHES, MOST_AUTOMATIC_FEATURES, TrainingSettings
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.errors import InputError
from topolens.i18n import _

SETUP_TOKENS = 4096


class TopK(Recipe):
    """Features that start as the model's own neurons, with tied decoders and no sparsity penalty.

    Each layer has one threshold, which is steered so that a token has `active` features on average, as in
    BatchTopK (Bussmann et al. 2024). Learning sees half-whitened inputs and outputs of variance 1; both
    scalings are folded into the finished weights.
    """

    input_means: Tensor
    whitening: Tensor
    output_means: Tensor
    scales: Tensor
    thresholds: Tensor

    def __init__(self, anatomy: Anatomy, settings: TrainingSettings) -> None:
        super().__init__()
        depth, width, neurons = len(anatomy.blocks), anatomy.width, len(anatomy.blocks[0].up)
        count, self.active = settings.features or min(neurons, MOST_AUTOMATIC_FEATURES), settings.active
        if not self.active < count <= neurons:
            message = _("This recipe needs more features than the {active} active ones, and at most {most}.")
            raise InputError(message.format(active=self.active, most=neurons))
        check_size(2 * depth * width * (count + width))
        self.encoders, self.decoders = zeros(depth, count, width), zeros(depth, count, width)
        self.encoder_biases, self.decoder_biases = zeros(depth, count), zeros(depth, width)
        self.ties, self.skips = zeros(depth, width, width), zeros(depth * settings.skip, width, width)
        shapes = {"input_means": (width,), "whitening": (width, width), "output_means": (width,)}
        for name, shape in (shapes | {"scales": (), "thresholds": ()}).items():
            self.register_buffer(name, torch.zeros(depth, *shape))
        self.requires_grad_(False)

    def optimiser(self) -> torch.optim.Adam:
        rates: list[tuple[Iterable[Tensor], float]] = [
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
            before = self._before(at, self._whiten(at, inputs[at, : BATCHES["top-k"]]))
            lowest = before.flatten().topk(self.active * len(before)).values[-1]
            self.thresholds[at] = lowest.clamp(min=1e-3)

    def _whiten(self, layer: int, inputs: Tensor) -> Tensor:
        return times((inputs - self.input_means[layer]).to(inputs), self.whitening[layer].to(inputs))

    def _before(self, layer: int, read: Tensor) -> Tensor:
        return times(read, self.encoders[layer].to(read).T).float().add_(self.encoder_biases[layer])

    def _tie_scale(self, layer: int) -> Tensor:
        return self.scales[:layer].norm().clamp(min=1e-12)

    def learn(self, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, float]:
        """Gradients are taken by hand, so that only the encoder's forward product visits quiet features."""
        earlier, errors, counts = torch.zeros_like(outputs[0]), [], []
        for at, scale in enumerate(self.scales):
            read = self._whiten(at, inputs[at])
            before = self._before(at, read)
            tokens, features = (before > self.thresholds[at]).nonzero().T.contiguous()
            values = before[tokens, features].requires_grad_()
            own = _sums(self.decoders[at], features, values, tokens, len(read))
            linear = [(earlier / self._tie_scale(at), self.ties[at])] if at else []
            linear += [(read, self.skips[at])] if self.skips else []
            error = own.detach() + self.decoder_biases[at] - (outputs[at] - self.output_means[at]) / scale
            for source, matrix in linear:
                error += times(source, matrix.to(source))
            for source, matrix in linear:
                matrix.grad = times(source.T, error.to(source)).float()
            (slopes,) = torch.autograd.grad(own, values, error)
            features, order = features.sort(stable=True)
            tokens, count = tokens[order], before.shape[1]
            self.decoders[at].grad = _sums(error, tokens, values.detach()[order], features, count)
            self.encoders[at].grad = _sums(read.float(), tokens, slopes[order], features, count)
            self.encoder_biases[at].grad = slopes.new_zeros(count).index_add_(0, features, slopes[order])
            self.decoder_biases[at].grad = error.sum(0)
            earlier = earlier + (own.detach() * scale).to(earlier)
            errors.append(error.square().mean() * scale**2)
            counts.append(len(tokens) / len(read))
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
        encoders, biases, thresholds, decoders, decoder_biases, skips, ties = map(
            list, zip(*layers, strict=True)
        )
        return Transcoder(
            encoders,
            biases,
            thresholds,
            decoders,
            decoder_biases,
            skips if self.skips else None,
            "input",
            ties,
        )


def _sums(table: Tensor, rows: Tensor, weights: Tensor, groups: Tensor, count: int) -> Tensor:
    """(count, width): for each group, its weighted rows of the table. `groups` is sorted."""
    starts = torch.searchsorted(groups, torch.arange(count, device=groups.device))
    return nn.functional.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights)


def _neurons(block: Block, inputs: Tensor, outputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Encoders, biases and unit decoders of the ReLU features that best mimic the neurons that write most."""
    inputs, outputs = inputs[:1024], outputs[:1024]
    gate = block.gate_module(inputs)
    neurons = block.activation(gate) * (1 if block.gate is None else block.up_module(inputs))
    writes = block.down.T * (block.after_mlp.weight if block.after_mlp else 1)
    writes = (
        writes * (outputs.var(0).sum() / (neurons @ writes).var(0).sum()).sqrt()
    )  # a post-norm's usual scale
    ramp = gate.relu()
    energy = ramp.square().sum(0)
    # A neuron that was never on here still gets a small feature.
    slopes = torch.where(energy > 0, (neurons * ramp).sum(0) / energy, 0.1)
    sizes = slopes.abs() * writes.norm(dim=1)
    kept = (sizes**2 * energy).topk(count).indices.sort().values
    matrix, bias = (
        block.up if block.gate is None else block.gate,
        block.gate_module(torch.zeros_like(inputs[0])),
    )
    decoders = nn.functional.normalize(writes * slopes.sign()[:, None], dim=1)
    return (matrix * sizes[:, None])[kept], (bias * sizes)[kept], decoders[kept]
