"""Fine-tune a model from Python, into a folder."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.analysis.progress import Progress, silent
from topolens.analysis.tuning.folders import empty_folder
from topolens.analysis.tuning.settings import checked_settings
from topolens.analysis.tuning.task import make_task
from topolens.analysis.tuning.training import Trainer


def finetune(
    corpus: Corpus,
    model: str | os.PathLike[str] = DEFAULT_ENCODER,
    *,
    label: str,
    out: str | os.PathLike[str],
    validation: Corpus | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Path:
    """Train `model` to predict the attribute `label`, and return `out`, now a Hugging Face folder.

    `settings` are `epochs`, `held_out`, `learning_rate`, `batch_size` and `seed`. The folder's
    `training.json` has the loss of each step, and the validation accuracy after each epoch.
    """
    chosen = checked_settings(label=label, **settings)
    task = make_task(corpus, chosen, validation)
    folder = empty_folder(out)
    trainer = Trainer(task, str(model), chosen)
    for _epoch in trainer.train(progress):
        pass
    trainer.save_model(folder)
    record = {"settings": chosen.model_dump(), "notices": task.notices, **asdict(trainer.history)}
    (folder / "training.json").write_text(json.dumps(record), encoding="utf-8")
    return folder
