"""How much room a project takes."""

from dataclasses import dataclass

from sqlalchemy import JSON, ColumnElement, Integer, LargeBinary, Table, Text, cast, func, select
from sqlalchemy.orm import Session

from topolens.models.keeping import layout
from topolens.models.runs.tables import Chunk, Run
from topolens.models.schema import PlainText
from topolens.models.team import projects
from topolens.models.team.actor import Actor

NUMBER_BYTES = 8


@dataclass(frozen=True)
class Usage:
    files: dict[str, int]  # bytes, by kind of run
    records: int  # roughly: everything else, without the database's own overhead

    @property
    def total(self) -> int:
        return sum(self.files.values()) + self.records


_FILE_BYTES = func.sum(func.length(Chunk.data))


def _row_bytes(table: Table) -> ColumnElement[int]:
    lengths = [
        func.coalesce(func.length(cast(column, Text) if isinstance(column.type, JSON) else column), 0)
        for column in table.columns
        if isinstance(column.type, PlainText | JSON | LargeBinary)
    ]
    return sum(lengths, start=cast(NUMBER_BYTES * (len(table.columns) - len(lengths)), Integer))


def usage(actor: Actor, project_id: str) -> Usage:
    projects.require(actor, project_id)
    by_kind = select(Run.kind, _FILE_BYTES).join(Chunk).where(Run.project_id == project_id).group_by(Run.kind)
    # The length of a session's answers would tell something about them.
    tables = [
        table
        for table in layout.project_tables()
        if table.name not in ("chunks", "session_answers", "session_drafts")
    ]
    sums = (
        select(func.sum(_row_bytes(table))).where(layout.belongs_to(table, project_id)) for table in tables
    )
    files = dict(actor.session.execute(by_kind.order_by(_FILE_BYTES.desc())).all())
    return Usage(files, sum(int(actor.session.scalar(query) or 0) for query in sums))


def largest_runs(actor: Actor, project_id: str, limit: int = 10) -> list[tuple[Run, int]]:
    projects.require(actor, project_id)
    query = select(Run.id, _FILE_BYTES).join(Chunk).where(Run.project_id == project_id).group_by(Run.id)
    found = actor.session.execute(query.order_by(_FILE_BYTES.desc()).limit(limit)).all()
    return [(actor.session.get_one(Run, run_id), size) for run_id, size in found]


def files_of(session: Session, run: Run) -> dict[str, int]:
    query = select(Chunk.name, _FILE_BYTES).filter_by(run_id=run.id).group_by(Chunk.name).order_by(Chunk.name)
    return dict(session.execute(query).all())
