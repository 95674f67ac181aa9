"""What is waiting and running across all projects. It shows admins no project's content."""

from datetime import datetime

from sqlalchemy import func, select

from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.team.admin import require


def waiting(actor: Actor) -> dict[str, tuple[int, datetime]]:
    """By lane: how many runs are queued, and when the oldest was asked for."""
    require(actor)
    query = (
        select(Run.lane, func.count(), func.min(Run.created_at)).filter_by(status="queued").group_by(Run.lane)
    )
    return {lane: (count, oldest) for lane, count, oldest in actor.session.execute(query)}


def running(actor: Actor) -> list[Run]:
    require(actor)
    return list(actor.session.scalars(select(Run).filter_by(status="running").order_by(Run.started_at)))
