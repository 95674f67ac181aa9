"""LLM settings, prompts and exchanges over HTTP. Explanations and the like are runs."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from topolens.analysis.agents.prompts import TEMPLATES
from topolens.dashboard.agents.requests import ask_or_find, cost_of
from topolens.dashboard.http import SignedIn
from topolens.i18n import reworded
from topolens.models.agents import consent, exchanges, prompts
from topolens.models.agents.tables import PromptVersion
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, STOPPED
from topolens.models.targets import targets
from topolens.models.team import projects
from topolens.workers.kind import Parameters

router = APIRouter(tags=["explanations"])


class ConsentIn(Parameters):
    enabled: bool
    token_limit: int | None = None


class PromptsIn(Parameters):
    templates: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    labels: bool | None = None


class PromptsOut(BaseModel):
    version: int
    templates: dict[str, str]
    labels: bool

    @classmethod
    def of(cls, row: PromptVersion) -> "PromptsOut":
        return cls(version=row.version, templates=TEMPLATES | row.templates, labels=row.labels)


class ExchangeOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    model: str
    purpose: str
    system: str
    user: str
    reply: str
    prompt_tokens: int
    reply_tokens: int
    error: str | None
    created_at: datetime


class EstimateOut(BaseModel):
    tokens: int
    tokens_left: int


class KeywordsOut(BaseModel):
    keywords: list[dict[str, Any]]
    verified: bool
    pending: bool
    problem: str | None


@router.get("/projects/{project_id}/llm")
def get_llm(actor: SignedIn, project_id: str) -> consent.LLMStatus:
    return consent.status(actor, project_id)


@router.put("/projects/{project_id}/llm")
def set_llm(actor: SignedIn, project_id: str, decision: ConsentIn) -> consent.LLMStatus:
    """An owner allows or forbids sending the project's text to the server's LLM."""
    return consent.decide(actor, project_id, decision.enabled, decision.token_limit)


@router.get("/projects/{project_id}/llm/prompts")
def get_prompts(actor: SignedIn, project_id: str) -> PromptsOut:
    projects.require(actor, project_id)
    return PromptsOut.of(prompts.version(actor.session, project_id))


@router.post("/projects/{project_id}/llm/prompts")
def revise_prompts(actor: SignedIn, project_id: str, change: PromptsIn) -> PromptsOut:
    """Make a new version. An empty template goes back to its default."""
    return PromptsOut.of(prompts.revise(actor, project_id, change.templates, change.labels))


@router.get("/targets/{target_id}/llm-estimate")
def estimate_cost(actor: SignedIn, target_id: str, other: str | None = None) -> EstimateOut:
    """Roughly what one verified explanation by the LLM will cost. Nothing is sent."""
    selection = [targets.get(actor, each) for each in (target_id, other) if each]
    tokens, left = cost_of(actor, selection)
    return EstimateOut(tokens=tokens, tokens_left=left)


@router.get("/runs/{run_id}/exchanges")
def list_exchanges(actor: SignedIn, run_id: str) -> list[ExchangeOut]:
    """Every prompt and reply behind a run."""
    return [
        ExchangeOut.model_validate(row) for row in exchanges.of_run(actor.session, runs.get(actor, run_id))
    ]


@router.post("/graphs/{run_id}/keywords")
def graph_keywords(actor: SignedIn, run_id: str) -> KeywordsOut:
    """The keywords that are ready. Ask again while `pending`: their verification follows behind."""
    graph = runs.finished(actor, run_id, "graph")
    run = ask_or_find(actor, graph.project_id, "keywords", graph=graph.id)
    if run is None or run.status != "done":
        problem = reworded(run.message) if run and run.status in STOPPED else None
        return KeywordsOut(
            keywords=[], verified=False, pending=bool(run and run.status in ACTIVE), problem=problem
        )
    tested = ask_or_find(actor, graph.project_id, "keywords", background=True, graph=graph.id, verified=True)
    best = tested if tested and tested.status == "done" else run
    pending = bool(tested and tested.status in ACTIVE)
    return KeywordsOut(
        keywords=best.result["keywords"], verified=best is tested, pending=pending, problem=None
    )
