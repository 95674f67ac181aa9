"""One pass over a prompt, frozen so that the model is linear.

Attention patterns and the scale of each norm keep the values of that pass. What remains of a norm or of
attention is a linear map, and each method here applies the transpose of one: it turns a direction that is
read after the map into the direction that is read before it. Directions are (positions, rows, width).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from topolens.analysis.circuits.anatomy import Anatomy, Site
from topolens.analysis.prompts.forward import FastLinear, hooked
from topolens.errors import InputError
from topolens.i18n import _


def times(rows: Tensor, matrix: Tensor) -> Tensor:
    if not rows.numel():
        return rows @ matrix
    with FastLinear():
        return torch.nn.functional.linear(rows, matrix.T, None)


class _Patterns(TorchFunctionMode):
    """Attends a second time with the identity as values, which gives the pattern under any mask."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Tensor] = []

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is scaled_dot_product_attention:
            queries, keys, values, *rest = args
            identity = torch.eye(values.shape[2]).to(values).expand(*values.shape[:2], -1, -1)
            self.found.append(function(queries, keys, identity, *rest, **(kwargs or {}))[0])
        return function(*args, **(kwargs or {}))


class Frozen:
    def __init__(self, anatomy: Anatomy, ids: list[int]) -> None:
        self.anatomy, self.ids = anatomy, ids
        self.seen: dict[Any, Tensor] = {}  # the input of each norm, and the output of each gate and up matrix
        blocks = anatomy.blocks
        norms = [anatomy.final_norm]
        norms += [
            n for b in blocks for n in (b.before_attention, b.after_attention, b.before_mlp, b.after_mlp) if n
        ]
        hooks = [norm.register_forward_pre_hook(lambda m, inputs: self._see(m, inputs[0])) for norm in norms]
        for module in {module for block in blocks for module in (block.gate_module, block.up_module)}:
            hooks.append(module.register_forward_hook(lambda m, _inputs, value: self._see(m, value)))
        sites = anatomy.recording("residual", "input", "neurons", "output")
        with torch.no_grad(), hooked(*hooks), sites as recorded, _Patterns() as patterns:
            self.logits = anatomy.unembedding @ anatomy.run([ids])[0, -1]
        if len(patterns.found) != len(blocks):
            raise InputError(
                _("To be traced, a model must be loaded with the attention implementation sdpa.")
            )
        self.patterns = patterns.found  # (heads, reading position, read position)
        self.sites: dict[Site, Tensor] = {  # (layers, positions, width)
            site: torch.cat([passes[0] for passes in layers]) for site, layers in recorded.items()
        }
        self.embeddings: Tensor = anatomy.network.get_input_embeddings().weight[ids]
        self._gains = {norm: _gain(norm, self.seen[norm]) for norm in norms}

    def _see(self, module: Any, value: Tensor) -> None:
        self.seen[module] = value[0]

    def norm(self, norm: Any, directions: Tensor, positions: Any = None) -> Tensor:
        """With `positions`, directions are (rows, width) and each is at its own position."""
        if norm is None:
            return directions
        gains = self._gains[norm]
        scaled = directions * (gains[: len(directions), None] if positions is None else gains[positions])
        return scaled.sub_(scaled.mean(-1, keepdim=True)) if isinstance(norm, torch.nn.LayerNorm) else scaled

    def attention(self, layer: int, directions: Tensor) -> Tensor:
        block, count = self.anatomy.blocks[layer], len(directions)
        pattern = self.patterns[layer][:, :count, :count]
        heads = times(self.norm(block.after_attention, directions), block.mixing).unflatten(
            -1, (len(pattern), -1)
        )
        groups = len(block.values) // heads.shape[-1]  # several heads may share their values
        split = partial(torch.unflatten, sizes=(groups, -1))
        values = torch.einsum("gsqk,qrgsd->krgd", split(pattern, 0), split(heads, 2))
        return self.norm(block.before_attention, times(values.flatten(2), block.values))

    def logit_directions(self, token_ids: Tensor) -> Tensor:
        """(tokens, width): each token's logit less the mean logit, read at the last position."""
        unembedding = self.anatomy.unembedding
        return self.norm(self.anatomy.final_norm, unembedding[token_ids] - unembedding.mean(0), -1)


def _gain(norm: Any, inputs: Tensor) -> Tensor:
    """(positions, width): the learned gain over the frozen scale."""
    if isinstance(norm, torch.nn.LayerNorm):
        variance = inputs.var(-1, keepdim=True, correction=0) + norm.eps
    else:
        variance = inputs.square().mean(-1, keepdim=True) + norm.variance_epsilon
    return norm.weight * variance.rsqrt()
