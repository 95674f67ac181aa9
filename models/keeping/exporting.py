"""Write a project as one bundle, from one snapshot of the database and in bounded memory."""

import shutil
import tempfile
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pydantic_core import to_json
from sqlalchemy import Connection, LargeBinary, Table, exists, select

from topolens import settings
from topolens.errors import ConflictError
from topolens.i18n import _
from topolens.models.database import engine
from topolens.models.keeping import layout, manifest
from topolens.models.provenance.activity import record
from topolens.models.schema import now
from topolens.models.sessions.tables import AnnotationSession, Answer, Item
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Membership, User


def obstacle(snapshot: Connection, project_id: str) -> str | None:
    """Why the project cannot be exported now."""
    answered = exists().where(
        Item.session_id == AnnotationSession.id, Answer.item_id == Item.id, Answer.values.is_not(None)
    )
    query = select(AnnotationSession.name).filter_by(project_id=project_id, closed_at=None).where(answered)
    if name := snapshot.scalar(query):
        message = _(
            "Close the session “{name}” first: a bundle would reveal its answers, which are still secret."
        )
        return message.format(name=name)
    return None


def _write_table(
    snapshot: Connection, archive: ZipFile, table: Table, project_id: str, people: set[str]
) -> int:
    columns, by_users = layout.travelling_columns(table), layout.user_columns(table)
    binary = [column.name for column in columns if isinstance(column.type, LargeBinary)]
    # A row that refers to its own table, as a reply does, comes after those that do not.
    own = [key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table]
    query = select(*columns).where(layout.belongs_to(table, project_id)).order_by(*own, *table.primary_key)
    count = 0
    with tempfile.TemporaryFile(dir=settings.home()) as lines:  # a ZIP file takes one member at a time
        for row in snapshot.execute(query, execution_options={"yield_per": 1 if binary else 100}).mappings():
            values, count = dict(row), count + 1
            people.update(filter(None, (values.get(column.name) for column in by_users)))
            for name in binary:
                if values[name] is not None:
                    archive.writestr(member := f"files/{table.name}/{name}/{count}", values[name], ZIP_STORED)
                    values[name] = member
            lines.write(to_json(values) + b"\n")
        lines.seek(0)
        with archive.open(manifest.rows_file(table.name), "w", force_zip64=True) as entry:
            shutil.copyfileobj(lines, entry)
    return count


def export_project(actor: Actor, project_id: str, out: IO[bytes]) -> None:
    project = projects.require(actor, project_id, "owner", even_archived=True)
    with engine().connect() as snapshot, ZipFile(out, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        if snapshot.dialect.name == "sqlite":
            snapshot.exec_driver_sql("BEGIN")  # its driver begins no transaction for reading
        else:
            snapshot.execution_options(isolation_level="REPEATABLE READ")
        if reason := obstacle(snapshot, project_id):
            raise ConflictError(reason)
        members = select(Membership.user_id, Membership.role).filter_by(project_id=project_id)
        roles = dict(snapshot.execute(members).all())
        named = set(roles)
        rows = {
            table.name: _write_table(snapshot, archive, table, project_id, named)
            for table in layout.travelling_tables()
        }
        users = snapshot.execute(select(User.id, User.name, User.is_stand_in).where(User.id.in_(named)))
        described = manifest.Manifest(
            kind="topolens project",
            format=manifest.FORMAT,
            exported_at=now(),
            people=[manifest.Person(**user, role=roles.get(user["id"])) for user in users.mappings()],
            rows=rows,
            **{name: getattr(project, name) for name in ("id", "name", "description", "created_at")},
        )
        archive.writestr(manifest.NAME, described.model_dump_json(indent=1))
    record(actor, project_id, "project.export")
