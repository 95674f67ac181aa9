"""Train a transcoder or add a published one, and load either again."""

from functools import partial
from typing import Any

import safetensors.torch

from topolens.analysis.circuits.anatomy import Anatomy
from topolens.analysis.circuits.published import load_transcoder, locate_transcoder
from topolens.analysis.circuits.settings import TrainingSettings
from topolens.analysis.circuits.training import train_transcoder
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.analysis.loading import LoadedModel, load_model
from topolens.analysis.model_names import is_folder
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.circuits import checkpoints
from topolens.models.corpus.stored import load_corpus
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.workers.job import Job


def model_for(job: Job, name: str, earlier: Run | None = None) -> LoadedModel:
    """With `earlier`, the weights must be those that this run used."""
    job.step(_("Loading the model; the first use downloads it"))
    model = load_model(name, "causal")
    if earlier and earlier.model_revision != model.revision:
        message = _("The model “{name}” has changed since run {id} used it. Make that run again.")
        raise InputError(message.format(name=name, id=earlier.id))
    job.used_model(model.name, model.revision)
    return model


def train(job: Job) -> dict[str, Any]:
    asked, corpus = job.parameters, job.inputs.get("corpus")
    model, resume = model_for(job, asked.model), checkpoints.latest(job.run)
    job.step(_("Training, from the last checkpoint") if resume else _("Training"))
    transcoder = train_transcoder(
        model,
        load_corpus(corpus) if corpus else None,
        resume=resume,
        checkpoint=partial(checkpoints.save, job.run),
        watch=lambda curves: job.show({"curves": curves}),
        progress=job.progress,
        **asked.model_dump(include=set(TrainingSettings.model_fields)),
    )
    job.write("transcoder", safetensors.torch.save(transcoder.tensors()))
    checkpoints.drop(job.run)
    return transcoder.report


def add_published(job: Job) -> dict[str, Any]:
    asked = job.parameters
    model = model_for(job, asked.model)
    job.step(_("Loading the transcoder; the first use downloads it"))
    revision = locate_transcoder(asked.name)[1]
    transcoder = _published(asked.name, revision)
    transcoder.check_fits(Anatomy(model.network))
    return {"revision": revision, "features": len(transcoder.encoders[0])}


def _published(name: str, revision: str) -> Transcoder:
    pinned = name if is_folder(name) else f"{name.partition('@')[0]}@{revision}"
    if locate_transcoder(pinned)[1] != revision:
        raise InputError(_("The folder “{name}” has changed. Add the transcoder again.").format(name=name))
    return load_transcoder(pinned)


@files.remembered(2)
def stored_transcoder(run: Run) -> Transcoder:
    if run.kind == "published_transcoder":
        return _published(run.parameters["name"], run.result["revision"])
    return Transcoder.from_tensors(safetensors.torch.load(files.read(run, "transcoder")))
