from topolens.analysis.loading import LoadedModel, load_model
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.runs.tables import Run
from topolens.workers.job import Job


def load_subject(job: Job, as_in: Run | None = None) -> LoadedModel:
    """The model that the job names, or the very weights that an earlier run used."""
    job.step(_("Loading the model; the first use downloads it"))
    model = load_model(as_in.result["model"] if as_in else job.parameters.model, "causal")
    if as_in and model.revision != as_in.model_revision:
        raise InputError(_("The model's files have changed since. Analyse the prompt again."))
    job.used_model(model.name, model.revision)
    job.step("")
    return model
