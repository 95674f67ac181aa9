"""Where the parts of a supported model are, and a record of what passes through its MLPs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from topolens.analysis.loading import LoadedModel
from topolens.analysis.prompts.forward import hooked
from topolens.errors import InputError
from topolens.i18n import _

# Around an MLP, in order: the residual stream before it, what it reads, its neurons, and what it adds.
Site = Literal["residual", "input", "neurons", "output"]

FAMILIES = ("gpt2", "llama", "mistral", "qwen2", "qwen3", "olmo2")


@dataclass(frozen=True)
class Block:
    """One layer. Weights are (outputs, inputs). A norm that the family lacks is None."""

    values: Tensor
    mixing: Tensor
    gate: Tensor | None
    up: Tensor
    down: Tensor
    mlp: Any
    activation: Any
    gate_module: Any  # gives the input of `activation`
    up_module: Any
    down_module: Any
    before_attention: Any = None
    after_attention: Any = None
    before_mlp: Any = None
    after_mlp: Any = None

    def watch(self, site: Site, see: Callable[[Tensor], Tensor | None]) -> Any:
        """A hook's handle. What `see` returns replaces the value, (rows, positions, width)."""
        if site == "output":
            return (self.after_mlp or self.mlp).register_forward_hook(lambda _m, _inputs, value: see(value))
        module = {"residual": self.before_mlp or self.mlp, "input": self.mlp, "neurons": self.down_module}
        return module[site].register_forward_pre_hook(lambda _m, inputs: see(inputs[0]))


class Anatomy:
    def __init__(self, network: Any) -> None:
        family = network.config.model_type
        if family not in FAMILIES:
            message = _("Circuits can be traced in these kinds of model: {known}. This one is {family}.")
            raise InputError(message.format(known=", ".join(FAMILIES), family=family))
        self.network, self.body = network, network.base_model
        if family == "gpt2":
            self.blocks, self.final_norm = [_gpt2_block(layer) for layer in self.body.h], self.body.ln_f
        else:
            self.blocks = [_gated_block(layer, family == "olmo2") for layer in self.body.layers]
            self.final_norm = self.body.norm
        self.unembedding: Tensor = network.get_output_embeddings().weight
        self.width = self.unembedding.shape[1]

    @contextmanager
    def recording(self, *sites: Site) -> Iterator[dict[Site, list[list[Tensor]]]]:
        """By site and layer, the value in each forward pass."""
        seen: dict[Site, list[list[Tensor]]] = {site: [[] for _block in self.blocks] for site in sites}
        with hooked(
            *(
                block.watch(site, seen[site][at].append)
                for site in seen
                for at, block in enumerate(self.blocks)
            )
        ):
            yield seen

    def run(self, ids: Any) -> Tensor:
        """The normalised last states of (rows, positions) ids."""
        ids = torch.as_tensor(ids, device=self.unembedding.device)
        return self.body(input_ids=ids, use_cache=False).last_hidden_state


def start_token(model: LoadedModel) -> int:
    """BOS. A model without one starts its texts after an end token."""
    tokenizer = model.tokenizer
    for id in (tokenizer.bos_token_id, model.network.config.bos_token_id, tokenizer.eos_token_id):
        if id is not None:
            return id
    raise InputError(_("This model has no token that starts a text, so it cannot be traced."))


def _gpt2_block(layer: Any) -> Block:
    attention, mlp = layer.attn, layer.mlp
    return Block(
        values=attention.c_attn.weight.T[2 * attention.embed_dim :].contiguous(),  # oneDNN crawls on a slice
        mixing=attention.c_proj.weight.T,
        gate=None,
        up=mlp.c_fc.weight.T,
        down=mlp.c_proj.weight.T,
        mlp=mlp,
        activation=mlp.act,
        gate_module=mlp.c_fc,
        up_module=mlp.c_fc,
        down_module=mlp.c_proj,
        before_attention=layer.ln_1,
        before_mlp=layer.ln_2,
    )


def _gated_block(layer: Any, post_norm: bool) -> Block:
    attention, mlp = layer.self_attn, layer.mlp
    if post_norm:
        norms = {
            "after_attention": layer.post_attention_layernorm,
            "after_mlp": layer.post_feedforward_layernorm,
        }
    else:
        norms = {"before_attention": layer.input_layernorm, "before_mlp": layer.post_attention_layernorm}
    return Block(
        values=attention.v_proj.weight,
        mixing=attention.o_proj.weight,
        gate=mlp.gate_proj.weight,
        up=mlp.up_proj.weight,
        down=mlp.down_proj.weight,
        mlp=mlp,
        activation=mlp.act_fn,
        gate_module=mlp.gate_proj,
        up_module=mlp.up_proj,
        down_module=mlp.down_proj,
        **norms,
    )
