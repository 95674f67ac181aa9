"""Find and read stored explanations.

An explanation or hypothesis has `explanation` in its result. A verification has `verdict`, `score`,
`checks`, `perturbations` and `second`, and belongs to one run's text: an edit is a new run, with none.
"""

from sqlalchemy import select
from sqlalchemy.orm import aliased

from topolens.analysis.agents.explanation import Explanation
from topolens.models.runs import runs
from topolens.models.runs.tables import Run, RunInput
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


def verdicts_in(actor: Actor, graph: Run) -> list[tuple[Target, Run, str, float | None]]:
    """For each explained element of a graph: its latest verified summary, with the verdict and score."""
    test = aliased(Run)
    query = (
        select(Target, Run, test.result["verdict"].as_string(), test.result["score"].as_float())
        .join(Run, Run.parameters["element"].as_string() == Target.id)
        .join(RunInput, RunInput.input_id == Run.id)
        .join(test, test.id == RunInput.run_id)
        .where(Target.run_id == graph.id, Run.project_id == graph.project_id)
        .where(
            Run.parameters["other"].as_string().is_(None), test.kind == "verification", test.status == "done"
        )
        .order_by(test.created_at)
    )
    return list({row[0].id: tuple(row) for row in actor.session.execute(query)}.values())
