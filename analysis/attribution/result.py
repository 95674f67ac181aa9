"""An attribution: how much each earlier token mattered to each output token."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from topolens.analysis.prompts.sequence import Span, Token, Unit, spans
from topolens.i18n import N_

Method = Literal["occlusion", "integrated_gradients", "saliency"]
Baseline = Literal["unknown", "space", "mean"]

METHOD_NAMES: dict[Method, str] = {
    "occlusion": N_("Occlusion"),
    "integrated_gradients": N_("Integrated gradients"),
    "saliency": N_("Saliency"),
}
MAX_TOKENS = 4096
MAX_OUTPUTS = 256
MAX_STEPS = 2048


@dataclass(frozen=True)
class Contrast:
    """Output `output` is explained against another token: p(output) − p(other)."""

    output: int
    other: Token
    probability: float  # of the other token


@dataclass(frozen=True)
class Grouped:
    """Scores between tokens, words or sentences."""

    inputs: list[Span]
    outputs: list[Span]
    scores: np.ndarray  # (inputs, outputs), NaN where the input does not come first
    probabilities: np.ndarray  # (outputs,): of all the span's tokens in a row
    prompt_length: int  # how many of the inputs are the prompt


@dataclass(frozen=True, eq=False)
class Attribution:
    method: Method
    prompt: list[Token]
    continuation: list[Token]
    scores: np.ndarray  # (inputs, outputs) float32, NaN where the input does not come before the output
    probabilities: np.ndarray  # (outputs,)
    alternatives: list[list[tuple[str, float]]]  # for each output, the likeliest other tokens
    baseline: str | None = None  # what stood in for an absent token
    contrast: Contrast | None = None
    # Integrated gradients only, (outputs,): what the scores should add up to, and their sum minus that.
    expected_totals: np.ndarray | None = None
    completeness_error: np.ndarray | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def inputs(self) -> list[str]:
        return [token.label for token in self.prompt + self.continuation[:-1]]

    @property
    def outputs(self) -> list[str]:
        return [token.label for token in self.continuation]

    @property
    def signed(self) -> bool:
        return self.method != "saliency"

    def by(self, unit: Unit) -> Grouped:
        """Scores add up over an input's tokens and are averaged over an output's.

        Saliency adds up as a norm does: a word's is the length of the gradient to all of its tokens.
        """
        start = len(self.prompt)
        prompt, outputs = spans(self.prompt, unit), spans(self.continuation, unit, start)
        inputs = prompt + outputs[:-1]
        power = 1 if self.signed else 2
        cells = np.nan_to_num(self.scores[: inputs[-1].end]).astype(np.float64) ** power
        rows = np.add.reduceat(cells, [span.start for span in inputs]) ** (1 / power)
        firsts = [span.start - start for span in outputs]
        scores = np.add.reduceat(rows, firsts, axis=1) / [span.end - span.start for span in outputs]
        if self.contrast:  # the span's other tokens answer another question
            holder = np.searchsorted(firsts, self.contrast.output, side="right") - 1
            scores[:, holder] = rows[:, self.contrast.output]
        later = np.greater.outer([span.end for span in inputs], [span.start for span in outputs])
        scores[later] = np.nan
        probabilities = np.multiply.reduceat(self.probabilities.astype(np.float64), firsts)
        return Grouped(inputs, outputs, scores.astype(np.float32), probabilities, len(prompt))
