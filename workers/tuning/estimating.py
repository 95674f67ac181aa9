"""What a fine-tuning will cost in time, storage and memory, and whether it fits. Needs only the config."""

from dataclasses import dataclass
from typing import Any

from topolens import settings
from topolens.analysis.tuning.task import Task
from topolens.i18n import _
from topolens.workers.corpus import estimating as costs

PASSES = 3  # a step goes forward once, and the way back costs twice that
STATE_BYTES = 12  # to resume, each trained weight is kept with AdamW's two moments


@dataclass(frozen=True)
class Cost:
    flops: float
    kept: float  # bytes, once the runs are done
    peak: float  # bytes, while the last state is being replaced
    memory: float


@dataclass(frozen=True)
class Estimate:
    text: str
    refusal: str | None = None


def cost_of(task: Task, shape: costs.Shape, epochs: int, mapped: bool) -> Cost:
    """With `mapped`, the training tokens are also labelled, and embedded at each epoch from 0 on."""
    trained = shape.depth * shape.layer_flops // 2
    weights = trained + shape.vocabulary * shape.width
    reading, testing = (
        costs.arithmetic(side.corpus, side.token_ids, shape, shape.depth) if side else 0
        for side in (task.training, task.validation)
    )
    flops = epochs * (PASSES * reading + testing) + mapped * (epochs + 2) * reading
    checkpoints = 2 * weights * (epochs + 1)  # in 16 bits, but the last in 32
    vectors = mapped * (epochs + 1) * 4 * len(task.training.token_ids) * shape.depth * shape.width
    # The old state stays until the new one has gone from a scratch file into the database.
    peak = checkpoints + max(3 * STATE_BYTES * trained, vectors)
    return Cost(flops, checkpoints + vectors, peak, memory=8 * weights + STATE_BYTES * trained)


def estimate(task: Task, asked: Any, mapped: bool = False, fetch: bool = False) -> Estimate:
    """`asked` holds the parameters of a fine-tuning. The hub is asked for the config only with `fetch`."""
    if (shape := costs.model_shape(asked.model, fetch)) is None:
        return Estimate(_("Time and storage are unknown until the model is found."))
    cost = cost_of(task, shape, asked.epochs, mapped)
    return Estimate(costs.cost_text(cost.flops, cost.kept), _why_not(cost))


def _why_not(cost: Cost) -> str | None:
    if (free := costs.free_disk()) is not None and cost.peak > free:
        message = _(
            "Training needs {size} of disk, and {free} is free. Choose fewer epochs or a smaller model."
        )
        return message.format(size=costs.size_text(cost.peak), free=costs.size_text(free))
    # With Redis the worker is on another machine, whose memory cannot be seen from here.
    if not settings.redis_url() and cost.memory > (memory := costs.memory_bytes()):
        message = _("Training needs {size} of memory, and this machine has {memory}. Choose a smaller model.")
        return message.format(size=costs.size_text(cost.memory), memory=costs.size_text(memory))
    return None
