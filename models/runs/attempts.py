"""What workers do with runs. An attempt holds a short lease, and only the current attempt may write."""

from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from topolens.i18n import _
from topolens.models.runs import runs
from topolens.models.runs.tables import LASTING, Chunk, Run, RunInput
from topolens.models.schema import now

LEASE = timedelta(seconds=20)
MAX_CRASHES = 3

_source = aliased(Run)
_READY = and_(
    Run.status == "queued",
    ~exists().where(RunInput.run_id == Run.id, RunInput.input_id == _source.id, _source.status != "done"),
)


def ready() -> Select[Any]:
    """Queued runs whose inputs are all done, in the order to start them."""
    return select(Run).where(_READY).order_by(Run.background, Run.created_at)


def claim(session: Session, run_id: str) -> Run | None:
    """Start a new attempt, unless someone else has or the run is not ready."""
    started = {"status": "running", "started_at": now(), "lease_until": now() + LEASE, "progress": 0}
    query = update(Run).where(Run.id == run_id, _READY).values(attempt=Run.attempt + 1, **started)
    return session.scalar(query.returning(Run), execution_options={"populate_existing": True})


def _current(run: Run) -> ColumnElement[bool]:
    return and_(Run.id == run.id, Run.attempt == run.attempt, Run.status == "running")


def renew(session: Session, run: Run, **values: Any) -> bool:
    """Extend the lease and set columns. False means that the attempt was cancelled or replaced."""
    if session.get_bind().dialect.name == "postgresql":
        # A worker that is paused before it commits would hold the run's row, and nobody could take over.
        patience = f"{LEASE.seconds}s"
        session.execute(select(func.set_config("idle_in_transaction_session_timeout", patience, True)))
    query = update(Run).where(_current(run)).values(lease_until=now() + LEASE, **values)
    return (
        session.scalar(query.returning(Run.id), execution_options={"synchronize_session": False}) is not None
    )


def finish(session: Session, run: Run, **values: Any) -> bool:
    if not renew(session, run, status="done", progress=1, message="", finished_at=now(), **values):
        return False
    session.execute(delete(Chunk).where(Chunk.run_id == run.id, Chunk.attempt.not_in((LASTING, run.attempt))))
    return True


def discard(session: Session, run: Run) -> None:
    """Remove what an unfinished attempt wrote."""
    session.execute(
        delete(Chunk).where(
            Chunk.run_id == run.id, Chunk.attempt.between(LASTING + 1, run.attempt), _unfinished(run)
        )
    )


def _unfinished(run: Run) -> ColumnElement[bool]:
    return ~exists().where(Run.id == run.id, Run.status == "done", Run.attempt == Chunk.attempt)


def fail(session: Session, run: Run, reason: str) -> None:
    if renew(session, run, status="failed", message=reason, finished_at=now()):
        message = _("An earlier step failed: {reason}").format(reason=reason)
        runs.stop(session, runs.dependents(session, run.id), "failed", message)
    discard(session, run)


def release(session: Session, run: Run, **values: Any) -> None:
    """Give the run back to the queue."""
    renew(session, run, status="queued", progress=0, message="", **values)
    discard(session, run)


def recover(session: Session) -> None:
    """Deal with runs whose worker has died or stalled."""
    expired = select(Run).where(Run.status == "running", Run.lease_until < now())
    for run in session.scalars(expired.with_for_update(skip_locked=True)).all():
        if run.crashes + 1 < MAX_CRASHES:
            release(session, run, crashes=run.crashes + 1)
        else:
            reason = _("The worker died {count} times on this run; most likely it ran out of memory.")
            fail(session, run, reason.format(count=MAX_CRASHES))
