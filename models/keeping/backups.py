"""Copy the whole installation to one file while it runs, and fill an empty one from such a file."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import inspect
from sqlalchemy.exc import DatabaseError

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.database import engine

_STARTS = {"sqlite": b"SQLite format 3\0", "postgresql": b"PGDMP"}


def _postgres(program: str, *arguments: str | Path) -> None:
    if not shutil.which(program):
        raise InputError(
            _("{program} is not installed. It comes with the PostgreSQL client tools.").format(
                program=program
            )
        )
    url = engine().url
    # Other users of this machine can read a command line.
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    environment = os.environ | ({"PGPASSWORD": url.password} if url.password else {})
    command = [program, "--no-password", "--no-owner", "--no-privileges", f"--dbname={address}", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise InputError(done.stderr.strip())


def _copy_sqlite(source: Path, destination: Path) -> None:
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(destination)) as copy:
        original.backup(copy)


def _has_tables() -> bool:
    try:
        return bool(inspect(engine()).get_table_names())
    except DatabaseError as error:
        raise InputError(_("The database cannot be opened: {cause}").format(cause=error.orig)) from None


def back_up(path: Path) -> None:
    if not _has_tables():
        raise InputError(_("This installation is empty. Check TOPOLENS_HOME and TOPOLENS_DATABASE_URL."))
    with new_file(path) as partial:
        if engine().dialect.name == "sqlite":
            _copy_sqlite(Path(str(engine().url.database)), partial)
        else:
            _postgres("pg_dump", "--format=custom", "--compress=1", f"--file={partial}")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A private file that takes this name only once it is complete, and never replaces another."""
    if path.exists():
        raise InputError(_("{path} exists already. Choose another name.").format(path=path))
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".topolens-") as folder:
            (partial := Path(folder).resolve() / "partial").touch(0o600)
            yield partial
            partial.rename(path)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(_("{path} cannot be written: {cause}").format(path=path, cause=cause)) from None


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as backup:
            backup.execute("SELECT version_num FROM alembic_version, projects")
            return backup.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        return False


def restore(path: Path) -> None:
    dialect = engine().dialect.name
    with path.open("rb") as file:
        start = file.read(16)
    if not any(map(start.startswith, _STARTS.values())):
        raise InputError(
            _("{path} is not a backup. For a project bundle, use `topolens import`.").format(path=path)
        )
    if not start.startswith(_STARTS[dialect]):
        raise InputError(
            _(
                "A backup only restores to the same kind of database. "
                "To move between SQLite and Postgres, export and import each project."
            )
        )
    if _has_tables():
        raise InputError(
            _(
                "This installation is not empty, and restoring never overwrites. "
                "Point TOPOLENS_HOME or TOPOLENS_DATABASE_URL at a new one."
            )
        )
    if dialect == "postgresql":
        _postgres("pg_restore", "--single-transaction", path.resolve())
    elif _is_sound(path):
        _copy_sqlite(path, Path(str(engine().url.database)))
    else:
        raise InputError(_("{path} is damaged, or is not a backup of Topolens.").format(path=path))
