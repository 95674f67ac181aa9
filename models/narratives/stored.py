"""Stored narratives, and the running count of how their claims fared."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import select

from topolens.analysis.agents.explanation import Check, Explanation
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor


@dataclass(frozen=True)
class Faithfulness:
    """One row of the table. Verified and contradicted count only what was checked in code."""

    view: str  # its title, untranslated
    writer: str
    narratives: int = 0
    verified: int = 0
    contradicted: int = 0
    judged_true: int = 0
    judged_false: int = 0
    not_checkable: int = 0


def outcome(check: Check) -> str:
    if check.passed is None:
        return "not_checkable"
    if check.data.get("judged"):
        return "judged_true" if check.passed else "judged_false"
    return "verified" if check.passed else "contradicted"


def narrative_result(explanation: Explanation, title: str) -> dict[str, Any]:
    """The result of a run whose kind ends in "narrative"."""
    counts = Counter(map(outcome, explanation.checks))
    tally = {"view": title, "writer": explanation.writer, "counts": dict(counts)}
    return {"explanation": asdict(explanation), "tally": tally}


def faithfulness(actor: Actor, project_id: str) -> list[Faithfulness]:
    projects.require(actor, project_id)
    query = select(Run.result["tally"]).where(
        Run.project_id == project_id, Run.status == "done", Run.kind.endswith("narrative")
    )
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for tally in filter(None, actor.session.scalars(query)):
        totals[tally["view"], tally["writer"]].update(tally["counts"], narratives=1)
    return [Faithfulness(view, writer, **counts) for (view, writer), counts in sorted(totals.items())]
