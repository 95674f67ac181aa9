"""Bring the database to the current format, once, however many processes start together."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection, func, select

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.database import engine

SCRIPTS = "topolens:migrations"
ADVISORY_LOCK = 0x70701E25


def upgrade() -> None:
    with engine().connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
            _upgrade(connection)
            return
        with FileLock(f"{connection.engine.url.database}.lock"):
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # SQLite alters a table by dropping it, which would cascade to the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            try:
                _upgrade(connection)
            finally:
                connection.invalidate()


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS)
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current == scripts.get_current_head():
        return
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        message = _("The database has format {version}, from a newer Topolens. Upgrade Topolens to open it.")
        raise InputError(message.format(version=current))
    if connection.dialect.name == "sqlite":
        if current:
            _back_up(Path(str(connection.engine.url.database)), current)
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # its driver would commit each table by itself
    command.upgrade(config, "head")
    connection.commit()


def _back_up(path: Path, version: str) -> None:
    copy = path.with_name(f"{path.name}.{version}.backup")
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
