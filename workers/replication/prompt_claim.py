"""ELIA's use case (section 5) and its ablations (section 4), as criteria.

The criteria were committed before the first replication ran. Never adjust one to change a verdict.
"""

import numpy as np

from topolens.analysis.attribution.result import Attribution
from topolens.analysis.circuits.outcomes import Intervention
from topolens.analysis.functions.prompt_set import name_of
from topolens.analysis.functions.result import Placement
from topolens.i18n import _
from topolens.workers.replication.outcome import Outcome, Part

PROMPT = "The capital of France is"
ABSTRACTIVE = "abstractive"


def france(saliency: Attribution, placement: Placement, ablation: Intervention) -> Outcome:
    words = [(place, token) for place, token in enumerate(saliency.prompt) if not token.marker]
    scores = np.array([saliency.scores[place, 0] for place, _token in words])
    top = words[int(scores.argmax())][1].text.strip()
    salient = _("“{top}”, with {share:.0%} of the saliency for “{output}”")
    (best, similarity), (second, runner_up) = placement.types[:2]
    ablated = _("probability {change:+.3f} against {chance:.3f}, p = {p:.2g}")
    parts = [
        Part(
            _("“France” has the highest saliency for the model's next token"),
            salient.format(top=top, share=scores.max() / scores.sum(), output=saliency.outputs[0].strip()),
            top == "France",
        ),
        Part(
            _("The nearest type of task is the abstractive one"),
            f"{best} {similarity:.2f}, {second} {runner_up:.2f}",
            best == name_of(ABSTRACTIVE),
        ),
        Part(
            _("Ablating the 20 top features moves it twice as far as matched random ones, with p < 0.05"),
            ablated.format(change=ablation.change, chance=ablation.chance(), p=ablation.p_value()),
            abs(ablation.change) >= 2 * ablation.chance() and ablation.p_value() < 0.05,
        ),
    ]
    claim = _(
        "ELIA: “France” is the most salient token for “The capital of France is”; the prompt lands among the "
        "abstractive tasks; traced features beat random ones"
    )
    return Outcome(claim, parts)
