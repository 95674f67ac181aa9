"""Read what reproducing a chain has found."""

from sqlalchemy import select

from topolens.models.provenance.tables import Reproduction, Step
from topolens.models.runs.tables import ACTIVE
from topolens.models.team import projects
from topolens.models.team.actor import Actor

OUTCOMES = (
    "running",
    "different",
    "failed",
    "close",
    "identical",
)  # the first that any step has is the chain's


def url_of(reproduction: Reproduction) -> str:
    return f"/projects/{reproduction.project_id}/review/reproductions/{reproduction.id}"


def get(actor: Actor, reproduction_id: str) -> Reproduction:
    return projects.fetch(actor, Reproduction, reproduction_id)


def search(
    actor: Actor, project_id: str, subject_id: str | None = None, limit: int = 50
) -> list[Reproduction]:
    """Newest first."""
    projects.require(actor, project_id)
    query = select(Reproduction).filter_by(project_id=project_id)
    if subject_id:
        query = query.filter_by(subject_id=subject_id)
    return list(actor.session.scalars(query.order_by(Reproduction.created_at.desc()).limit(limit)))


def step_outcome(step: Step) -> str:
    if step.comparison.status == "done":
        return step.comparison.result["outcome"]
    return "running" if step.comparison.status in ACTIVE else "failed"


def outcome(reproduction: Reproduction) -> str:
    return min(map(step_outcome, reproduction.steps), key=OUTCOMES.index)
