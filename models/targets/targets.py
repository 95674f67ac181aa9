"""Point at a part of a result."""

from typing import Any

from topolens.models.database import get_or_insert
from topolens.models.runs.tables import Run
from topolens.models.schema import fingerprint
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Role


def point_at(actor: Actor, run: Run, kind: str, anchor: dict[str, Any], label: str) -> Target:
    """A target says nothing by itself, so any member may make one."""
    projects.require(actor, run.project_id)
    unique = {"run_id": run.id, "key": fingerprint([kind, anchor])}
    values = {"project_id": run.project_id, "kind": kind, "anchor": anchor, "stored_label": label}
    return get_or_insert(actor.session, Target, unique, **values)


def get(actor: Actor, target_id: str, role: Role = "viewer") -> Target:
    return projects.fetch(actor, Target, target_id, role)
