"""Ask for a circuit as the pages do."""

from typing import Any

from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.submit import submit


def trace_and_label(actor: Actor, project_id: str, values: dict[str, Any]) -> Run:
    """The survey that labels the features follows in the background."""
    run = submit(actor, project_id, "circuit", values)
    submit(actor, project_id, "feature_survey", {"circuit": run.id}, background=True)
    return run
