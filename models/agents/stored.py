"""Find and read stored explanations.

An explanation or hypothesis has `explanation` in its result. A verification has `verdict`, `score`,
`checks`, `perturbations` and `second`, and belongs to one run's text: an edit is a new run, with none.
"""

from sqlalchemy import select

from topolens.analysis.agents.explanation import Explanation
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

EXPLANATION_KINDS = ("explanation", "hypothesis")


def explanation_of(run: Run) -> Explanation:
    return Explanation.from_json(run.result["explanation"])


def explanations_of(actor: Actor, element: Target, other: Target | None) -> list[Run]:
    """The finished ones, newest first."""
    query = (
        select(Run)
        .filter_by(project_id=element.project_id, status="done")
        .where(Run.kind.in_(EXPLANATION_KINDS), Run.parameters["element"].as_string() == element.id)
        .where(Run.parameters["other"].as_string() == (other and other.id))
    )
    return list(actor.session.scalars(query.order_by(Run.created_at.desc()).limit(30)))


def verification_of(actor: Actor, run: Run) -> Run | None:
    """The latest that has finished."""
    found = runs.search(actor, run.project_id, ["verification"], ["done"], made_from=run.id, limit=1)
    return found[0] if found else None


def target_of(actor: Actor, run: Run) -> Target:
    """The explanation or trajectory as something to pin and to write notes on."""
    explanation = explanation_of(run)
    label = ", ".join(explanation.keywords) or explanation.text[:60]
    return targets.point_at(
        actor, run, "trajectory" if run.kind == "trajectory" else "explanation", {}, label
    )
