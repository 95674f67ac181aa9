"""What is attributed: the probability of each output token, given the tokens before it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from topolens.analysis.attribution.result import Contrast
from topolens.analysis.prompts.forward import last_logits
from topolens.analysis.prompts.sequence import Token


@dataclass(frozen=True)
class Target:
    network: Any
    ids: Tensor  # (inputs,): the prompt, and every output but the last
    outputs: Tensor  # (outputs,)
    contrast: Contrast | None = None

    @classmethod
    def of(
        cls, network: Any, prompt: list[Token], outputs: list[Token], contrast: Contrast | None = None
    ) -> "Target":
        ids = torch.tensor([token.id for token in prompt + outputs], device=network.device)
        return cls(network, ids[:-1], ids[len(prompt) :], contrast)

    @property
    def prompt_length(self) -> int:
        return len(self.ids) - len(self.outputs) + 1

    def embeddings(self) -> Tensor:
        """(inputs, width), in float32 whatever the weights are."""
        return self.network.get_input_embeddings()(self.ids).float()

    def logits(self, embeddings: Tensor, **inputs: Any) -> Tensor:
        """For the ends of texts, (rows, tokens, width): logits of as many last outputs as they reach."""
        count = min(len(self.outputs), embeddings.shape[1])
        return last_logits(self.network, count, inputs_embeds=embeddings.to(self.network.dtype), **inputs)

    def values(self, logits: Tensor) -> Tensor:
        """(rows, last outputs)."""
        skipped = len(self.outputs) - logits.shape[1]
        probabilities = logits.softmax(-1)
        positions = torch.arange(logits.shape[1], device=logits.device)
        values = probabilities[:, positions, self.outputs[skipped:]]
        if self.contrast and (at := self.contrast.output - skipped) >= 0:
            values = values - (positions == at) * probabilities[:, at, self.contrast.other.id, None]
        return values
