from typing import Annotated, Any

from pydantic import Field, StringConstraints, field_validator

from topolens.analysis.agents.angles import QUICK, Aspect, checked_aspects
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.agents.stored import EXPLANATION_KINDS
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.agents.resources import prompter_in
from topolens.workers.kind import FromRun, FromTarget, Kind, Lane, Parameters
from topolens.workers.mapper.kinds import Seed

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
Keyword = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
TokenId = Annotated[int, Field(ge=0, lt=2**31, description="A row number of the corpus.")]
Language = Annotated[str, Field(pattern="^[a-z]{2}$")]
Setup = Annotated[
    str | None,
    Field(pattern=r"^.+#\d{1,9}$", description="To use the LLM: `setup` from GET /projects/{id}/llm."),
]


class Selection(Parameters):
    element: Annotated[str, FromTarget()]
    other: Annotated[str | None, FromTarget()] = Field(None, description="An element to compare it with.")
    language: Language = "en"


class ExplanationParameters(Selection):
    aspects: tuple[Aspect, ...] = Field(QUICK, description="What the built-in explainer may use.")
    llm: Setup = None
    seed: Seed = Field(0, description="Of the LLM's sample.")

    _in_order = field_validator("aspects")(checked_aspects)


class HypothesisParameters(Selection):
    text: Text
    rule: bool = Field(False, description="Whether the text is a rule, as `word = for and next = the`.")
    keywords: list[Keyword] = Field([], max_length=3)
    original: Annotated[str | None, FromRun(*EXPLANATION_KINDS)] = Field(None, description="What it edits.")


class VerificationParameters(Parameters):
    explanation: Annotated[str, FromRun(*EXPLANATION_KINDS)]
    llm: Setup = None
    sample: int = Field(20, ge=0, le=200, description="How many members to perturb.")
    seed: Seed = 0
    language: Language = "en"


class CandidatesParameters(Selection):
    llm: Setup = None


class KeywordsParameters(Parameters):
    graph: Annotated[str, FromRun("graph")]
    verified: bool = False
    language: Language = "en"


class TrajectoryParameters(Parameters):
    graph: Annotated[str, FromRun("graph")]
    source: TokenId
    target: TokenId
    steps: Annotated[int, Field(ge=1, le=40)] | Annotated[list[Text], Field(max_length=40)] = Field(
        6, description="How many sentences to put in between, or the sentences."
    )
    original: Annotated[str | None, FromRun("trajectory")] = Field(None, description="What it edits.")
    llm: Setup = None
    seed: Seed = 0
    language: Language = "en"


def _check(actor: Actor, project_id: str, parameters: Any, inputs: dict[str, Run]) -> None:
    if setup := getattr(parameters, "llm", None):
        prompter_in(actor.session, project_id, setup)
    if "element" in inputs and inputs["element"].kind != "graph":
        raise InputError(_("Only parts of a mapper graph can be explained. Select the tokens in a graph."))
    if "other" in inputs and inputs["other"].id != inputs["element"].id:
        raise InputError(_("Only two elements of one graph can be compared."))


def _explanation_lane(parameters: ExplanationParameters, inputs: dict[str, Run]) -> Lane:
    return "short" if parameters.llm or "substitutes" in parameters.aspects else "instant"


def _keywords_lane(parameters: KeywordsParameters, inputs: dict[str, Run]) -> Lane:
    return "long" if parameters.verified or inputs["graph"].result.get("tokens", 0) > 10_000 else "short"


_SHARED: dict[str, Any] = {"role": "annotator", "check": _check}
_PAGE = "/projects/{project}/explanations/{run}"
_HERE = "topolens.workers.agents.explanations"

KINDS = [
    Kind(
        "explanation",
        N_("Explanation"),
        ExplanationParameters,
        f"{_HERE}:write",
        _explanation_lane,
        page=_PAGE,
        **_SHARED,
    ),
    Kind(
        "hypothesis",
        N_("Hypothesis or edit"),
        HypothesisParameters,
        f"{_HERE}:adopt",
        "instant",
        page=_PAGE,
        **_SHARED,
    ),
    Kind("verification", N_("Verification"), VerificationParameters, f"{_HERE}:test", page=_PAGE, **_SHARED),
    Kind("candidates", N_("Candidate explanations"), CandidatesParameters, f"{_HERE}:rank", **_SHARED),
    Kind("keywords", N_("Keywords"), KeywordsParameters, f"{_HERE}:label", _keywords_lane, **_SHARED),
    Kind(
        "trajectory",
        N_("Trajectory"),
        TrajectoryParameters,
        "topolens.workers.agents.trajectories:follow",
        page="/projects/{project}/trajectories/{run}",
        **_SHARED,
    ),
]
