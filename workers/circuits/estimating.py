"""What training a transcoder will cost. The time is that of its dense products, and of reading the text."""

from typing import Any

from topolens.analysis.circuits.settings import BATCHES, ELIA_FEATURES, MOST_AUTOMATIC_FEATURES, PASSES, STEPS
from topolens.i18n import _
from topolens.workers.corpus.estimating import cost_text, model_shape


def training_cost(asked: Any) -> str:
    if (shape := model_shape(asked.model)) is None:
        return _("Time and storage are unknown until the model is found.")
    tokens = BATCHES[asked.recipe] * (asked.steps or STEPS[asked.recipe])
    depth, width = shape.depth, shape.width
    if asked.recipe == "elia":
        features = asked.features or ELIA_FEATURES
        weights = features * width * depth * (depth + 3) // 2
        learning = 6 * weights
    else:
        features = asked.features or min(shape.inner, MOST_AUTOMATIC_FEATURES)
        weights = depth * width * (2 * features + width)
        learning = 2 * depth * width * (features + 3 * width)
    return cost_text(tokens * (learning + depth * shape.layer_flops / PASSES), 2 * weights)
