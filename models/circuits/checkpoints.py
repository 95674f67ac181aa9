"""The latest state of a training run, so that it goes on after a cancel or a crash."""

from sqlalchemy import delete, func, select

from topolens.models.circuits.tables import TrainingCheckpoint as Piece
from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.models.runs.files import CHUNK_BYTES
from topolens.models.runs.tables import Run


def save(run: Run, state: bytes) -> None:
    """Stops as soon as this attempt is no longer the run's. The older state goes once this one is whole."""
    with transaction() as session:
        serial = 1 + (session.scalar(select(func.max(Piece.serial)).filter_by(run_id=run.id)) or 0)
    starts = range(0, len(state), CHUNK_BYTES)
    for position, start in enumerate(starts):
        with transaction() as session:
            if not attempts.renew(session, run):
                return
            data, last = state[start : start + CHUNK_BYTES], start == starts[-1]
            session.add(Piece(run_id=run.id, serial=serial, position=position, last=last, data=data))
    with transaction() as session:
        session.execute(delete(Piece).where(Piece.run_id == run.id, Piece.serial < serial))


def latest(run: Run) -> bytes | None:
    with transaction() as session:
        serial = session.scalar(select(func.max(Piece.serial)).filter_by(run_id=run.id, last=True))
        query = select(Piece.data).filter_by(run_id=run.id, serial=serial).order_by(Piece.position)
        return b"".join(session.scalars(query)) or None


def drop(run: Run) -> None:
    with transaction() as session:
        if attempts.renew(session, run):
            session.execute(delete(Piece).filter_by(run_id=run.id))
