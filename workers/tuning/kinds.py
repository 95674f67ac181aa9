from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, model_validator

from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.analysis.tuning.settings import TuningSettings
from topolens.analysis.tuning.task import Task, make_task
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.corpus.stored import CORPUS_KINDS, load_corpus
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.tuning import checkpoints
from topolens.workers.kind import FromRun, Kind, Lane, ModelName, Parameters
from topolens.workers.submit import existing, prepare
from topolens.workers.tuning.estimating import Estimate, estimate

HELD_OUT_SHARE = 0.1
MOST_ATTACHED = 50_000

CorpusId = Annotated[str, FromRun(*CORPUS_KINDS)]


class TuningParameters(TuningSettings):
    corpus: CorpusId
    validation: Annotated[str | None, FromRun(*CORPUS_KINDS)] = Field(None, description="A second corpus.")
    model: Annotated[str, ModelName()] = Field(DEFAULT_ENCODER, min_length=1, max_length=1000)
    held_out: float = Field(
        HELD_OUT_SHARE, ge=0, le=0.5, description=TuningSettings.model_fields["held_out"].description
    )

    @model_validator(mode="before")
    @classmethod
    def _one_source_of_validation(cls, values: Any) -> Any:
        return values | {"held_out": 0} if isinstance(values, dict) and values.get("validation") else values

    def settings(self) -> TuningSettings:
        return TuningSettings(**self.model_dump(include=set(TuningSettings.model_fields)))


class PredictionParameters(Parameters):
    corpus: CorpusId
    model: Annotated[str, ModelName()] = Field(min_length=1, max_length=1000, description="As run:ID.")
    label: str = Field(min_length=1, max_length=200, description="The attribute that the model predicts.")
    where: str | None = Field(None, max_length=10_000, description="By default, the tokens with a label.")


class AttachmentParameters(Parameters):
    graph: Annotated[str, FromRun("graph")]
    corpus: CorpusId
    where: str | None = Field(None, max_length=10_000, description="Such as `split=held-out`.")


def task_of(parameters: TuningParameters, inputs: dict[str, Run]) -> Task:
    validation = load_corpus(inputs["validation"]) if "validation" in inputs else None
    return make_task(load_corpus(inputs["corpus"]), parameters.settings(), validation)


def estimate_for(actor: Actor, values: dict[str, Any], mapped: bool = False) -> Estimate:
    """The estimate for a request as `submit` takes it, with the same checks of who may ask."""
    request = prepare(actor, checkpoints.KIND, values)
    asked = request.parameters
    assert isinstance(asked, TuningParameters)
    inputs = {name: runs.finished(actor, run.id) for name, run in request.inputs.items()}
    actor.session.commit()  # the corpora are read in a transaction of their own
    return estimate(task_of(asked, inputs), asked, mapped, fetch=True)


def _check_task(actor: Actor, project_id: str, parameters: TuningParameters, inputs: dict[str, Run]) -> None:
    if any(each.status != "done" for each in inputs.values()):
        return
    refusal = estimate(task_of(parameters, inputs), parameters).refusal
    # A run that has begun already holds some of the room that it needs.
    if refusal and not existing(actor, project_id, checkpoints.KIND, parameters.model_dump()):
        raise InputError(refusal)


def _check_attachment(
    actor: Actor, project_id: str, parameters: AttachmentParameters, inputs: dict[str, Run]
) -> None:
    embedding = runs.inputs(actor.session, inputs["graph"])["embedding"]
    if embedding.kind == "vectors":
        raise InputError(_("Ready-made vectors have no model to embed further tokens."))
    if inputs["corpus"].status == "done":
        count = len(load_corpus(inputs["corpus"]).select(parameters.where))
        if count > MOST_ATTACHED:
            message = _("At most {most:,} tokens can be attached to a graph, and these are {count:,}.")
            raise InputError(message.format(most=MOST_ATTACHED, count=count))


def _short_up_to(tokens: int) -> Callable[[Any, dict[str, Run]], Lane]:
    return lambda parameters, inputs: (
        "short" if inputs["corpus"].result.get("tokens", 0) <= tokens else "long"
    )


KINDS = [
    Kind(
        checkpoints.KIND,
        N_("Fine-tuning"),
        TuningParameters,
        "topolens.workers.tuning.training:train",
        lane="long",
        summary="{label}",
        page="/projects/{project}/tuning/{run}",
        check=_check_task,
    ),
    Kind(
        "prediction",
        N_("Corpus with predictions"),
        PredictionParameters,
        "topolens.workers.tuning.predicting:label_corpus",
        lane=_short_up_to(10_000),
        summary="{label}",
    ),
    Kind(
        "attachment",
        N_("Attached tokens"),
        AttachmentParameters,
        "topolens.workers.tuning.attaching:attach",
        lane=_short_up_to(100_000),
        check=_check_attachment,
    ),
]
