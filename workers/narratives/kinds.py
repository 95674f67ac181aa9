from typing import Annotated, Any

from pydantic import Field

from topolens.analysis.narratives.views import View
from topolens.analysis.prompts.sequence import Unit
from topolens.i18n import N_
from topolens.models.prompts.stored import RESULT_KINDS
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.agents.kinds import Language, Setup
from topolens.workers.agents.resources import prompter_in
from topolens.workers.kind import FromRun, Kind, Lane, Parameters
from topolens.workers.prompts.parameters import PAGE

PLACEMENT_VIEWS: tuple[View, ...] = ("categories", "types", "map", "layers")


class NarrativeParameters(Parameters):
    result: Annotated[str, FromRun(*RESULT_KINDS)]
    view: View | None = Field(None, description="Needed only to choose among a placement's views.")
    unit: Unit = Field("word", description="For an attribution.")
    output: int = Field(0, ge=0, description="Which of an attribution's outputs to explain, from 0.")
    llm: Setup = None
    language: Language = "en"


def _lane(asked: NarrativeParameters, inputs: dict[str, Run]) -> Lane:
    return "short" if asked.llm else "instant"


def _check(actor: Actor, project_id: str, asked: NarrativeParameters, inputs: dict[str, Run]) -> None:
    if asked.llm:
        prompter_in(actor.session, project_id, asked.llm)


def _each_view(run: Run) -> list[dict[str, Any]]:
    return [
        {"result": run.id, "view": view} for view in (PLACEMENT_VIEWS if run.kind == "placement" else [None])
    ]


KINDS = [
    Kind(
        "narrative",
        N_("Narrative"),
        NarrativeParameters,
        "topolens.workers.narratives.telling:tell",
        _lane,
        role="annotator",
        page=PAGE,
        check=_check,
        follows=dict.fromkeys(RESULT_KINDS, _each_view),
    )
]
