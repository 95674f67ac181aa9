"""Find a model's layers and attention heads, whatever its architecture calls them."""

import re
from typing import Any

import torch
from torch import Tensor

from topolens.errors import InputError
from topolens.i18n import _

_PROJECTION = re.compile(r".*(attn|attention)\.(o_proj|c_proj|out_proj|dense)")


def blocks(network: Any) -> torch.nn.ModuleList:
    count = network.config.get_text_config().num_hidden_layers
    for module in network.get_decoder().modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == count:
            return module
    raise InputError(_("The layers of this model cannot be told apart."))


def block_state(output: Tensor | tuple[Tensor, ...]) -> Tensor:
    return output if isinstance(output, Tensor) else output[0]


def head_projections(network: Any) -> dict[int, torch.nn.Module]:
    """By layer from 0: the module that reads the heads' outputs, side by side, into the state."""
    found = {
        layer: module
        for layer, block in enumerate(blocks(network))
        for name, module in block.named_modules()
        if _PROJECTION.fullmatch(name)
    }
    if not found:
        raise InputError(_("The causal test needs attention heads, and none were found in this model."))
    return found
