import shutil

from click.testing import CliRunner
from sqlalchemy import select

from tests.conftest import require
from tests.factories import both_databases, secret_of, the_owner
from tests.study import make_finding, make_upload
from topolens.cli import main
from topolens.models.database import engine
from topolens.models.provenance import log
from topolens.models.schema import all_tables
from topolens.models.team import accounts, projects


def topolens(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def everything(actor):
    return {
        name: sorted(map(repr, actor.session.execute(select(table))))
        for name, table in all_tables().tables.items()
    }


@both_databases
def test_a_backup_restores_everything_and_overwrites_nothing(
    actor, project, database, request, tmp_path, monkeypatch
):
    if database == "postgres":
        require(shutil.which("pg_dump"), "pg_dump")
    make_finding(actor, make_upload(actor, project)[1])
    token, backup, cut = secret_of(actor, "token"), tmp_path / "the backup", tmp_path / "cut"
    before = everything(actor)
    projects.create(actor, "Not committed while the backup runs")
    assert topolens("backup", backup).exit_code == 0
    actor.session.rollback()
    assert backup.stat().st_mode & 0o077 == 0
    assert "exists already" in topolens("backup", backup).output
    assert "cannot be written" in topolens("backup", tmp_path / "nowhere" / "backup").output
    assert "not empty" in topolens("restore", backup).output

    monkeypatch.setenv("TOPOLENS_HOME", str(tmp_path / "new"))
    if database == "postgres":
        monkeypatch.setenv("TOPOLENS_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    assert "is empty" in topolens("backup", tmp_path / "second").output
    assert "not a backup" in topolens("restore", __file__).output
    cut.write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])
    assert topolens("restore", cut).exit_code == 1
    assert topolens("restore", backup).exit_code == 0
    with the_owner() as restored:
        assert everything(restored) == before
        assert accounts.identify(restored.session, token, "token") == actor.user.id
        assert log.verify(restored, project.id).intact
    engine().dispose()


def test_export_and_import_commands(actor, project, tmp_path):
    make_upload(actor, project)
    assert topolens("export", "missing", tmp_path / "a.topolens").exit_code == 1
    assert topolens("export", project.id, tmp_path / "a.topolens").exit_code == 0
    address = topolens("import", tmp_path / "a.topolens").output.strip()
    assert projects.require(actor, address.rpartition("/")[2], "owner").name == project.name
    assert len(projects.memberships(actor)) == 2
