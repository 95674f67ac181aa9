"""Tiny models and transcoders in which no gain is 1 and no bias is 0, and their frozen form as an oracle."""

import tempfile
from functools import cache
from pathlib import Path

import torch
import transformers
from torch.overrides import TorchFunctionMode

from tests.causal_models import MODERN, SIZES, byte_level_tokenizer, sentencepiece_tokenizer
from topolens.analysis.circuits.transcoder import Transcoder

PROMPT = "The capital of France is"
CONFIGS = {
    "gpt2": {**SIZES, "n_positions": 300, "n_inner": 48, "scale_attn_by_inverse_layer_idx": True},
    "llama": {**MODERN, "attention_bias": True, "mlp_bias": True},
    "olmo2": MODERN,
    "mistral": {**MODERN, "sliding_window": 3},
    "qwen2": MODERN,
    "qwen3": {**MODERN, "head_dim": 12},
}
LAYERS, WIDTH = SIZES["num_hidden_layers"], SIZES["hidden_size"]
_FOLDER = tempfile.TemporaryDirectory()


@cache
def circuit_model(family="gpt2"):
    folder = Path(_FOLDER.name) / family
    tokenizer = sentencepiece_tokenizer() if family == "llama" else byte_level_tokenizer()
    markers = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": 0, "pad_token_id": None}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer) + 1, **markers, **CONFIGS[family]
    )
    torch.manual_seed(1)
    network = transformers.AutoModelForCausalLM.from_config(config)
    for name, weight in network.named_parameters():
        if weight.ndim == 1:
            weight.data = 0.3 * torch.randn_like(weight) + name.endswith("weight")
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def random_transcoder(skip=False, reads="input", cross=True, features=24):
    random = torch.Generator().manual_seed(0)

    def each(*shape):
        return [0.2 * torch.randn(shape, generator=random) for _layer in range(LAYERS)]

    spans = [LAYERS - layer if cross else 1 for layer in range(LAYERS)]
    decoders = [whole[:, :span] for whole, span in zip(each(features, LAYERS, WIDTH), spans, strict=True)]
    thresholds = [value.abs() for value in each(features)]
    skips = each(WIDTH, WIDTH) if skip else None
    return Transcoder(each(features, WIDTH), each(features), thresholds, decoders, each(WIDTH), skips, reads)


class _Replay(TorchFunctionMode):
    """Remembers each softmax and norm scale of the first pass, and gives the same ones in later passes."""

    def __init__(self):
        super().__init__()
        self.tape, self.at = [], 0

    def _frozen(self, value):
        if self.at == len(self.tape):
            self.tape.append(value)
        self.at += 1
        return self.tape[self.at - 1]

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function is torch.nn.functional.layer_norm:
            centred = args[0] - args[0].mean(-1, keepdim=True)
            scale = self._frozen((centred.square().mean(-1, keepdim=True) + kwargs["eps"]).rsqrt())
            return centred * scale * kwargs["weight"] + kwargs["bias"]
        return self._frozen(result) if function in (torch.nn.functional.softmax, torch.rsqrt) else result


class FrozenOracle:
    """The library's own forward pass, frozen. It shares no code with the tracer."""

    def __init__(self, circuit):
        self.circuit, self.transcoder = circuit, circuit.transcoder
        load = transformers.AutoModelForCausalLM.from_pretrained
        self.network = load(circuit.model, attn_implementation="eager").requires_grad_(False)
        self.replay, self.clean, self.now, self.kept = _Replay(), None, {}, None
        body = self.network.base_model
        self.network.get_input_embeddings().register_forward_hook(self._embed)
        for at, layer in enumerate(body.h if hasattr(body, "h") else body.layers):
            mlp, post = layer.mlp, getattr(layer, "post_feedforward_layernorm", None)
            norm = layer.ln_2 if hasattr(layer, "ln_2") else mlp if post else layer.post_attention_layernorm
            norm.register_forward_pre_hook(lambda _m, x, at=at: self.now.update({("residual", at): x[0][0]}))
            mlp.register_forward_pre_hook(lambda _m, x, at=at: self.now.update({("input", at): x[0][0]}))
            if self.transcoder:
                (post or mlp).register_forward_hook(lambda _m, _x, y, at=at: self._transcode(at, y[0])[None])
            else:
                down = mlp.c_proj if hasattr(mlp, "c_proj") else mlp.down_proj
                down.register_forward_pre_hook(
                    lambda _m, x, at=at, mlp=mlp: self._neurons(at, mlp, x[0][0])[None]
                )
        self.run()
        self.clean = dict(self.now)

    def run(self, without=(), spread=False):
        """The value of each feature and logit when these nodes write nothing.

        Other features write what they did, or with `spread` what they now read.
        """
        self.without, self.spread, self.replay.at = list(without), spread, 0
        with self.replay:
            logits = self.network(torch.tensor([self.circuit.token_ids])).logits[0, -1]
        return {
            node.id: float(
                self.now["read", node.layer][node.position, node.index]
                if node.kind == "feature"
                else logits[node.index] - logits.mean()
            )
            for node in self.circuit.nodes
            if node.kind in ("feature", "logit")
        }

    def _embed(self, _module, _ids, vectors):
        vectors[0, [node.position for node in self.without if node.kind == "token"]] = 0
        return vectors

    def _written(self, layer):
        """Activations as they are written, and which of them belong to nodes."""
        clean = self.clean["active", layer]
        values, nodes = clean.clone(), torch.zeros_like(clean, dtype=torch.bool)
        if self.spread:
            values[1:] = (self.now["read", layer] * (clean != 0))[1:]
        for node in self.circuit.of_kind("feature"):
            if node.layer == layer:
                nodes[node.position, node.index] = True
                values[node.position, node.index] *= node not in self.without
        return values, nodes

    def _silenced(self, layer):
        return [
            node.position
            for node in self.without
            if node.kind == "error" and node.layer == layer and node.position
        ]

    def _neurons(self, layer, mlp, real):
        inputs = self.now["input", layer]
        branches = (
            [mlp.c_fc(inputs)] if hasattr(mlp, "c_fc") else [mlp.gate_proj(inputs), mlp.up_proj(inputs)]
        )
        self.now["branches", layer], self.now["active", layer], self.now["read", layer] = branches, real, real
        if not self.clean:
            return real
        ratios = [now / then for now, then in zip(branches, self.clean["branches", layer], strict=True)]
        self.now["read", layer] = self.clean["active", layer] * sum(ratios) / len(ratios)
        values, nodes = self._written(layer)
        values[self._silenced(layer)] *= nodes[self._silenced(layer)]
        return values

    def _transcode(self, layer, real):
        coder = self.transcoder
        inputs = self.now[coder.reads, layer]
        read = self.now["read", layer] = inputs @ coder.encoders[layer].T + coder.encoder_biases[layer]
        self.now["active", layer], self.now["output", layer] = read * (read > coder.thresholds[layer]), real
        if not self.clean:
            return real
        moved = (inputs - self.clean[coder.reads, layer]) @ coder.skips[layer] if coder.skips else 0
        error = self.clean["output", layer] - coder.decoder_biases[layer]
        error = error - (self.clean[coder.reads, layer] @ coder.skips[layer] if coder.skips else 0)
        output = self.clean["output", layer] + moved
        for source in range(layer + 1):
            if layer - source < coder.decoders[source].shape[1]:
                decoder, clean = coder.decoders[source][:, layer - source], self.clean["active", source]
                values, nodes = self._written(source)
                output, error = output + (values - clean) @ decoder, error - (clean * nodes) @ decoder
        output[self._silenced(layer)] -= error[self._silenced(layer)]
        return output
