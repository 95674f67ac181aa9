"""Make a new project from a bundle.

Rows go in by short transactions, so that nobody else waits. The project has no member until the end,
so nobody sees a part of it. Every id is renumbered, so no row can refer to anything outside.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import LargeBinary, Table, delete, insert, select
from sqlalchemy.exc import DataError, IntegrityError

from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.keeping import layout
from topolens.models.keeping.bundle import Bundle, damaged
from topolens.models.keeping.deleting import erase
from topolens.models.keeping.ids import moved, renamed
from topolens.models.provenance import log
from topolens.models.provenance.activity import record
from topolens.models.runs.tables import ACTIVE
from topolens.models.schema import fingerprint, new_id, now
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Landmark, Membership, Project, User

Row = dict[str, Any]

BATCH_BYTES = 1 << 20
UNFINISHED = "unfinished import"
ABANDONED_AFTER = timedelta(days=1)


def _as_run(was: Row, row: Row) -> None:
    if row.get("status", "queued") in ACTIVE:
        row |= {
            "status": "cancelled",
            "message": _("It had not finished when the project was exported."),
            "lease_until": None,
        }
    # The key hashes ids, and asking again must still find this run.
    for folders in ([], [was.get("model_revision")]):
        if was["key"] == fingerprint([was["kind"], was["parameters"], folders]):
            row["key"] = fingerprint([row["kind"], row["parameters"], folders])


def _as_target(was: Row, row: Row) -> None:
    if row["anchor"] != was["anchor"]:
        row["key"] = fingerprint([row["kind"], row["anchor"]])


_ADJUSTMENTS: dict[str, Callable[[Row, Row], None]] = {"runs": _as_run, "targets": _as_target}


def _new_ids(bundle: Bundle, project_id: str) -> dict[str, str]:
    known = [bundle.manifest.id, *(person.id for person in bundle.manifest.people)]
    for table in layout.travelling_tables():
        if "id" in table.columns:
            known += [row["id"] for row, _size in bundle.rows(table)]
    return {each: moved(each, bundle.manifest.id, project_id) for each in known}


def _batches(bundle: Bundle, table: Table, project_id: str, ids: dict[str, str]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    filled = 0
    for was, size in bundle.rows(table):
        row = {}
        for name, value in was.items():
            column = table.columns[name]
            if value is None or column.info.get("verbatim"):
                row[name] = value
            elif column.foreign_keys:
                row[name] = moved(value, bundle.manifest.id, project_id)
            elif isinstance(column.type, LargeBinary):
                row[name] = bundle.file(value)
                size += len(row[name])
            else:
                row[name] = renamed(value, ids)
        if adjust := _ADJUSTMENTS.get(table.name):
            adjust(was, row)
        if batch and (filled + size > BATCH_BYTES or row.keys() != batch[0].keys()):
            yield batch
            batch, filled = [], 0
        batch.append(row)
        filled += size
    if batch:
        yield batch


def _begin(bundle: Bundle, project_id: str, ids: dict[str, str]) -> None:
    described = bundle.manifest
    with transaction() as session:
        session.add(Landmark(name=f"{UNFINISHED} {now().isoformat()} {project_id}", row_id=project_id))
        session.add(
            Project(id=project_id, **described.model_dump(include={"name", "description", "created_at"}))
        )
        for person in described.people:
            # Never an account here, or a bundle could put words and approvals in a colleague's mouth.
            mark = _(" (imported)")
            name = person.name.removesuffix(mark) + mark
            session.add(
                User(
                    id=ids[person.id], login=f"imported {project_id} {person.id}", name=name, is_stand_in=True
                )
            )


def _clear_abandoned() -> None:
    """What a process left that died while importing."""
    old = Landmark.name.between(UNFINISHED, f"{UNFINISHED} {(now() - ABANDONED_AFTER).isoformat()}")
    with transaction() as session:
        for project_id in session.scalars(
            select(Landmark.row_id).where(old, Landmark.name.startswith(UNFINISHED))
        ).all():
            erase(session, project_id)


def import_bundle(actor: Actor, bundle: Bundle) -> Project:
    """The actor owns the new project and is its only member. Commits."""
    actor.session.commit()
    _clear_abandoned()
    project_id = new_id()
    ids = _new_ids(bundle, project_id)
    try:
        _begin(bundle, project_id, ids)
        for table in layout.travelling_tables():
            for batch in _batches(bundle, table, project_id, ids):
                with transaction() as session:
                    session.execute(insert(table), batch)
    except BaseException as error:
        with transaction() as session:
            erase(session, project_id)
        if isinstance(error, IntegrityError | DataError):
            raise damaged(str(error.orig).partition("\n")[0]) from None
        raise
    checked = log.check(actor.session, project_id)
    roles = [f"{person.name}: {person.role}" for person in bundle.manifest.people if person.role]
    record(
        actor,
        project_id,
        "project.import",
        source=bundle.manifest.id,
        members=roles,
        log_intact=checked.intact,
    )
    actor.session.execute(delete(Landmark).filter_by(row_id=project_id))
    actor.session.add(Membership(project_id=project_id, user_id=actor.user.id, role="owner"))
    actor.session.commit()
    return actor.session.get_one(Project, project_id)
