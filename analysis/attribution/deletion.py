"""The deletion test: if a method has found the tokens that matter, losing them hurts more than chance.

Tokens are taken out of the text, not replaced by the baseline, which would hand the win to occlusion.
"""

import numpy as np
import torch

from topolens.analysis.attribution.result import Attribution
from topolens.analysis.attribution.target import Target
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, Model, rows_per_batch, subject
from topolens.errors import InputError
from topolens.i18n import _

RANDOM_ORDERS = 39
SHARES = (0.1, 0.2, 0.35, 0.5)


@torch.no_grad()
def deletion_test(
    model: Model, attributions: list[Attribution], seed: int = 0, progress: Progress = silent
) -> DeletionTest:
    """Compare attributions of one text. With a contrast, only the contrasted output counts."""
    first = attributions[0]
    if any(
        (other.prompt, other.continuation) != (first.prompt, first.continuation) for other in attributions
    ):
        raise InputError(_("The deletion test compares attributions of the same text only."))
    deletable = np.flatnonzero([not token.marker for token in first.prompt])
    if len(deletable) < 2:
        raise InputError(_("The deletion test needs a prompt of at least two tokens."))
    counts = sorted({max(1, int(share * len(deletable))) for share in SHARES})
    outputs = [first.contrast.output] if first.contrast else list(range(len(first.continuation)))
    generator = np.random.default_rng(seed)
    orders = [
        deletable[np.argsort(-each.scores[deletable][:, outputs].sum(axis=1), kind="stable")]
        for each in attributions
    ] + [generator.permutation(deletable) for _order in range(RANDOM_ORDERS)]

    target = Target.of(subject(model).network, first.prompt, first.continuation, first.contrast)
    intact = _remaining(target, np.empty((1, 0), int), outputs)[0]
    drops = np.empty((len(orders), len(counts)))
    for step, count in enumerate(counts):
        deleted = np.sort([order[:count] for order in orders], axis=1)
        distinct, which = np.unique(deleted, axis=0, return_inverse=True)
        drops[:, step] = intact - _remaining(target, distinct, outputs)[which]
        progress((step + 1) / len(counts))
    by_method = {each.method: drops[row] for row, each in enumerate(attributions)}
    return DeletionTest(counts, float(intact), by_method, drops[len(attributions) :])


def _remaining(target: Target, deleted: np.ndarray, outputs: list[int]) -> np.ndarray:
    """The outputs' mean value, for each row of deleted positions."""
    embeddings = target.embeddings()
    kept = torch.tensor(np.array([np.delete(np.arange(len(embeddings)), row) for row in deleted]))
    with FastLinear():
        values = [
            target.values(target.logits(embeddings[batch]))[:, outputs].mean(dim=1)
            for batch in kept.split(rows_per_batch(target.network, kept.shape[1], len(target.outputs)))
        ]
    return torch.cat(values).cpu().numpy()
