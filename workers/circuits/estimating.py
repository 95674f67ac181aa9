"""What training a transcoder will cost. The time is that of its dense products, and of reading the text."""

from typing import Any

from topolens.i18n import _
from topolens.workers.corpus.estimating import cost_text, model_shape

PASSES = 3
# By recipe: tokens in a step, steps, and features a layer where that is fixed.
_USUAL = {"top-k": (512, 432, None), "elia": (768, 1500, 512)}


def training_cost(asked: Any) -> str:
    if (shape := model_shape(asked.model)) is None:
        return _("Time and storage are unknown until the model is found.")
    batch, steps, features = _USUAL[asked.recipe]
    tokens, features = batch * (asked.steps or steps), asked.features or features or min(shape.inner, 4096)
    depth, width = shape.depth, shape.width
    if asked.recipe == "elia":
        weights = features * width * depth * (depth + 3) // 2
        learning = 6 * weights
    else:
        weights = depth * width * (2 * features + width)
        learning = 2 * depth * width * (features + 3 * width)
    return cost_text(tokens * (learning + depth * shape.layer_flops / PASSES), 2 * weights)
