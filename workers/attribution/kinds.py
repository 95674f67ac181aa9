from typing import Annotated

from pydantic import Field

from topolens.analysis.attribution.result import MAX_OUTPUTS, MAX_STEPS, Baseline, Method
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import FromRun, Kind, Lane, Parameters
from topolens.workers.mapper.kinds import Seed
from topolens.workers.prompts.parameters import PAGE, Name, Prompt, Subject, Text

SHORT_TOKEN_PASSES = 50_000  # about half a minute with the default model


class AttributionParameters(Parameters):
    prompt: Prompt
    model: Subject = DEFAULT_CAUSAL
    continuation: Text | None = Field(None, description="Appended as typed. Left out, the model writes one.")
    method: Method = "integrated_gradients"
    steps: int = Field(50, ge=1, le=MAX_STEPS, description="Of integrated gradients.")
    new_tokens: int = Field(10, ge=1, le=MAX_OUTPUTS, description="How many tokens the model writes.")
    baseline: Baseline = Field("unknown", description="What stands in for an absent token.")
    contrast: Name | None = Field(None, description="Explain an output against this word.")
    contrast_at: int = Field(0, ge=0, description="That output token, from 0.")
    chat: bool = Field(False, description="Put the prompt in the model's chat template.")


class DeletionParameters(Parameters):
    attributions: Annotated[list[str], FromRun("attribution")] = Field(min_length=1, max_length=3)
    seed: Seed = 0


def _lane(asked: AttributionParameters, inputs: dict[str, Run]) -> Lane:
    outputs = len(asked.continuation) // 4 + 1 if asked.continuation else asked.new_tokens
    tokens = len(asked.prompt) // 4 + outputs
    passes = {"saliency": outputs, "occlusion": tokens / 2, "integrated_gradients": outputs * asked.steps}
    return "short" if tokens * passes[asked.method] < SHORT_TOKEN_PASSES else "long"


def _deletion_lane(asked: DeletionParameters, inputs: dict[str, Run]) -> Lane:
    return "short" if len(inputs["attributions.0"].parameters["prompt"]) < 800 else "long"


def _check_comparable(
    actor: Actor, project_id: str, asked: DeletionParameters, inputs: dict[str, Run]
) -> None:
    shared = {
        tuple(run.parameters[name] for name in ("model", "contrast", "contrast_at"))
        for run in inputs.values()
    }
    if len(shared) > 1 or len({run.parameters["method"] for run in inputs.values()}) < len(inputs):
        raise InputError(_("The deletion test compares different methods, on one model and one question."))


_HERE = "topolens.workers.attribution.attributing"

KINDS = [
    Kind(
        "attribution",
        N_("Attribution"),
        AttributionParameters,
        f"{_HERE}:score",
        _lane,
        summary="{prompt:.60} ({method})",
        page=PAGE,
    ),
    Kind(
        "deletion",
        N_("Deletion test"),
        DeletionParameters,
        f"{_HERE}:test",
        _deletion_lane,
        page=PAGE,
        check=_check_comparable,
    ),
]
