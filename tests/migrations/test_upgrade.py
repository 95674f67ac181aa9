import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from tests.factories import both_databases, make_corpus
from tests.services import command
from topolens import InputError, settings
from topolens.migrations import upgrade as upgrading
from topolens.models.database import engine, transaction
from topolens.models.runs.tables import Chunk
from topolens.models.schema import all_tables
from topolens.models.team.tables import User


@both_databases
def test_the_migrations_match_the_tables(database):
    with engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_processes_that_start_together_migrate_once_and_make_one_owner(kind, request, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPOLENS_HOME", str(tmp_path))
    if kind == "postgres":
        monkeypatch.setenv("TOPOLENS_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    started = [subprocess.Popen(command("sign-in-link"), stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in started] == [0, 0, 0]
    with transaction() as session:
        assert session.scalar(select(func.count(User.id))) == 1


@both_databases
def test_a_database_from_a_newer_version_is_refused(actor):
    actor.session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    actor.session.commit()
    with pytest.raises(InputError, match="newer Topolens"):
        upgrading.upgrade()


NEXT = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "next", {head!r}
def upgrade():
    with op.batch_alter_table("runs", recreate="always") as table:
        table.add_column(sa.Column("added", sa.Text()))
    assert {works}
"""


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_sqlite_is_backed_up_and_a_migration_keeps_all_rows_or_changes_nothing(
    actor, project, tmp_path, monkeypatch
):
    make_corpus(actor, project)
    head = actor.session.scalar(text("SELECT version_num FROM alembic_version"))
    scripts = shutil.copytree(Path(upgrading.__file__).parent, tmp_path / "scripts")
    monkeypatch.setattr(upgrading, "SCRIPTS", str(scripts))
    columns = text("SELECT name FROM pragma_table_info('runs')")

    (scripts / "versions" / "next.py").write_text(NEXT.format(head=head, works=False))
    with pytest.raises(AssertionError):
        upgrading.upgrade()
    assert "added" not in actor.session.scalars(columns).all()

    (scripts / "versions" / "next.py").write_text(NEXT.format(head=head, works=True))
    upgrading.upgrade()
    assert "added" in actor.session.scalars(columns).all()
    assert actor.session.scalar(select(func.count()).select_from(Chunk)) == 2
    backup = sqlite3.connect(settings.home() / f"topolens.db.{head}.backup")
    assert backup.execute("SELECT count(*) FROM chunks").fetchone() == (2,)
