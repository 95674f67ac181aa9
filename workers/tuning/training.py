"""Fine-tune a model, keeping a checkpoint of each epoch and the state to resume from."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from topolens import settings
from topolens.analysis.tuning.attributes import HELD_OUT, TRAINING
from topolens.analysis.tuning.training import Trainer
from topolens.i18n import _
from topolens.models.tuning.checkpoints import file_name
from topolens.workers.job import Job
from topolens.workers.tuning.kinds import task_of
from topolens.workers.tuning.saving import Saved

SAVE_SECONDS = 300  # within a long epoch
CURVE_POINTS = 90


def train(job: Job) -> dict[str, Any]:
    asked = job.parameters
    job.step(_("Loading the model; the first use downloads it"))
    trainer = Trainer(task_of(asked, job.inputs), asked.model, asked.settings())
    job.used_model(trainer.base.name, trainer.base.revision)
    keeper = Keeper(job, trainer)
    keeper.resume()
    _report(job, trainer)
    for ended in trainer.train(job.progress):
        _report(job, trainer)
        if ended:
            keeper.save_checkpoint(ended)
        if trainer.step < trainer.steps and (ended or time.monotonic() - keeper.saved_at > SAVE_SECONDS):
            keeper.save_state()
    sides = {TRAINING: trainer.examples, HELD_OUT: trainer.held_out}
    job.write_arrays("split", {side: each.token_ids for side, each in sides.items() if each})
    keeper.saved.keep_only(keeper.checkpoint_files(), mark=False)
    return _result(trainer) | {"checkpoints": keeper.checkpoints}


class Keeper:
    def __init__(self, job: Job, trainer: Trainer) -> None:
        self.job, self.trainer, self.saved = job, trainer, Saved(job)
        self.checkpoints: dict[str, list[str]] = {}
        self.saved_at = time.monotonic()

    def checkpoint_files(self) -> list[str]:
        return [file_name(int(epoch), name) for epoch, names in self.checkpoints.items() for name in names]

    def resume(self) -> None:
        mark = self.saved.mark()
        if not mark or mark["revision"] != self.trainer.base.revision:
            self.saved.keep_only([], mark=False)
            return
        self.job.step(_("Resuming"))
        with settings.scratch() as folder:
            self.saved.fetch(mark["state"], Path(folder) / "state")
            self.trainer.load_state(Path(folder) / "state")
        self.checkpoints = mark["checkpoints"]
        self.saved.keep_only([mark["state"], *self.checkpoint_files()])

    def save_checkpoint(self, epoch: int) -> None:
        self.job.step(_("Saving epoch {epoch}").format(epoch=epoch))
        with settings.scratch() as folder:
            self.trainer.save_model(Path(folder), compact=epoch < self.trainer.settings.epochs)
            written = sorted(path for path in Path(folder).iterdir() if path.is_file())
            for file in written:
                self.saved.store(file_name(epoch, file.name), file)
        self.checkpoints[str(epoch)] = [file.name for file in written]

    def save_state(self) -> None:
        name = f"state-{self.trainer.step}"
        with settings.scratch() as folder:
            self.trainer.save_state(Path(folder) / name)
            self.saved.store(name, Path(folder) / name)
        revision = self.trainer.base.revision
        self.saved.set_mark({"state": name, "checkpoints": self.checkpoints, "revision": revision})
        self.saved.keep_only([name, *self.checkpoint_files()])
        self.saved_at = time.monotonic()


def _report(job: Job, trainer: Trainer) -> None:
    epochs = trainer.settings.epochs
    epoch = min(trainer.step // trainer.steps_per_epoch + 1, epochs)
    job.step(_("Epoch {epoch} of {epochs}").format(epoch=epoch, epochs=epochs))
    job.show(_result(trainer))


def _result(trainer: Trainer) -> dict[str, Any]:
    history = trainer.history
    width = -(-trainer.steps // CURVE_POINTS)
    starts = np.arange(0, trainer.step, width)
    ends = np.minimum(starts + width, trainer.step)
    curve = {"epoch": (ends / trainer.steps_per_epoch).round(4).tolist()}
    for name, values in (("loss", history.losses), ("accuracy", history.accuracies)):
        curve[name] = (np.add.reduceat(values, starts) / (ends - starts)).round(4).tolist() if values else []
    return {
        "base": trainer.base.name,
        "label": trainer.task.label,
        "labels": len(trainer.task.labels),
        "training_tokens": len(trainer.examples),
        "validation_tokens": len(trainer.held_out or ()),
        "training": curve,
        "validation": list(history.validation),
        "notices": trainer.task.notices,
    }
