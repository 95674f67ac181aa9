"""Connections and transactions."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import Engine, create_engine, event, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, SessionTransaction

from topolens import settings
from topolens.i18n import _
from topolens.models.schema import Base, all_tables

Row = TypeVar("Row", bound=Base)
_HELD = "held rows"


def _json(value: Any) -> str:
    # Postgres refuses NaN in JSON; the fallback serves NumPy's arrays and numbers.
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()


def _prepare_sqlite(connection: Any, record: Any) -> None:
    connection.execute("PRAGMA foreign_keys=ON")


@cache
def _engine(url: str) -> Engine:
    all_tables()
    options: dict[str, Any] = {"json_serializer": _json, "hide_parameters": True, "max_overflow": -1}
    if not url.startswith("sqlite"):
        return create_engine(url, pool_pre_ping=True, pool_size=20, **options)
    made = create_engine(url, connect_args={"timeout": 30}, **options)
    event.listen(made, "connect", _prepare_sqlite)
    # SQLite keeps a transaction, and so its lock, when a deferred constraint refuses the commit.
    event.listen(made, "reset", lambda connection, record, state: connection.rollback())
    return made


def engine() -> Engine:
    return _engine(settings.database_url())


@contextmanager
def transaction() -> Iterator[Session]:
    """A session that commits on success. Its rows stay readable afterwards."""
    with Session(engine(), expire_on_commit=False) as session:
        yield session
        session.commit()


def held(session: Session, table: type[Row], key: Any) -> Row | None:
    """Like `session.get`, which forgets a row that nobody refers to; this reads it once in a transaction."""
    row = session.get(table, key)
    session.info.setdefault(_HELD, set()).add(row)
    return row


@event.listens_for(Session, "after_transaction_end")
def _let_go(session: Session, ended: SessionTransaction) -> None:
    if ended.parent is None:
        session.info.pop(_HELD, None)


def storage_problem(error: BaseException) -> str | None:
    """What to tell the user, if the error comes from a full disk or an unreachable database."""
    cause = getattr(error, "orig", error)
    if (
        getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
        or getattr(cause, "errno", None) == errno.ENOSPC
    ):
        return _("The server's disk is full, so this was not stored. What was stored before is safe.")
    if isinstance(error, OperationalError):
        return _("The database is not answering, so this was not stored. Try again in a moment.")
    return None


def get_or_insert(session: Session, table: type[Row], key: dict[str, Any], **values: Any) -> Row:
    """The row with this unique key, made if need be. Safe when two processes ask at once."""
    query = select(table).filter_by(**key).execution_options(populate_existing=True)
    if (row := session.scalar(query)) is not None:
        return row
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.execute(insert(table).values(**key, **values).on_conflict_do_nothing())
    return session.scalars(query).one()
