from typing import Annotated, Literal

from pydantic import Field

from topolens.analysis.functions.prompt_set import Language, own_categories
from topolens.analysis.functions.space import Metric
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.i18n import N_
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import FromRun, Kind, Parameters
from topolens.workers.mapper.kinds import Seed
from topolens.workers.prompts.parameters import PAGE, Name, Prompt, Subject


class SpaceParameters(Parameters):
    model: Subject = DEFAULT_CAUSAL
    language: Language = Field("en", description="Of the built-in prompts.")


class PlacementParameters(Parameters):
    space: Annotated[str, FromRun("function_space")]
    prompt: Prompt
    metric: Metric = Field("whitened", description="`raw` is the plain cosine.")
    own: dict[Name, list[Prompt]] = Field(
        {}, description="Further categories, each with two or more prompts."
    )


class CausalParameters(Parameters):
    model: Subject = DEFAULT_CAUSAL
    task: Literal["antonym", "capital", "plural", "past", "french"] = "antonym"
    pairs: dict[Name, Name] | None = Field(
        None, max_length=1000, description="Your own words and answers instead."
    )
    heads: int = Field(10, ge=1, le=200, description="How many attention heads make up the vector.")
    seed: Seed = 0


def _check_own(actor: Actor, project_id: str, asked: PlacementParameters, inputs: dict[str, Run]) -> None:
    own_categories(asked.own)


_HERE = "topolens.workers.functions.placing"

KINDS = [
    Kind(
        "function_space",
        N_("Function space"),
        SpaceParameters,
        f"{_HERE}:span",
        summary="{model} ({language})",
    ),
    Kind(
        "placement",
        N_("Task placement"),
        PlacementParameters,
        f"{_HERE}:place",
        summary="{prompt:.60}",
        page=PAGE,
        check=_check_own,
    ),
    Kind("causal", N_("Causal test"), CausalParameters, f"{_HERE}:test", summary="{model}", page=PAGE),
]
