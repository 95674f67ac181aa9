"""What each earlier version stored must open whole. Mend the product when this fails, never the files."""

import json
from pathlib import Path

import pytest

from tests.dash_page import CALLBACK, DashPage
from tests.factories import client_of, the_owner
from tests.stored.contents import PASSWORD, all_runs, contents
from topolens.dashboard.runs.chain import record_url
from topolens.migrations.upgrade import upgrade
from topolens.models.boards import boards
from topolens.models.database import engine
from topolens.models.keeping.backups import restore
from topolens.models.notes import notes
from topolens.models.provenance import log
from topolens.models.sessions import sessions
from topolens.models.team import projects
from topolens.workers.keeping.importing import import_project
from topolens.workers.kind import page_of

each_version = pytest.mark.parametrize(
    "listing", sorted(Path(__file__).parent.glob("*/expected.json")), ids=lambda path: path.parent.name
)


def assert_whole(actor, project_id, expected):
    assert contents(actor, project_id) == expected["contents"]
    assert log.verify(actor, project_id).intact
    addresses = [each(run) for run in all_runs(actor, project_id) for each in (page_of, record_url)]
    addresses += map(notes.url_of, notes.search(actor, project_id))
    addresses += map(sessions.url_of, sessions.of_project(actor, project_id))
    addresses += map(boards.url_of, boards.visible(actor, project_id))
    with client_of(actor) as client:
        listed = client.get("/_dash-dependencies").json()
        [showing] = [each for each in listed if each["output"] == "shell.children"]
        for address in dict.fromkeys(addresses):
            page = client.post(CALLBACK, json=DashPage(address).request(showing, "route", *showing["inputs"]))
            assert "shell" in page.json()["response"] and "cannot be shown" not in page.text, address


@each_version
@pytest.mark.parametrize("name", ["sqlite.backup", "postgres.backup"])
def test_a_stored_database_opens_whole(listing, name, request, tmp_path, monkeypatch):
    expected = json.loads(listing.read_bytes())[name]
    monkeypatch.setenv("TOPOLENS_HOME", str(tmp_path))
    if name == "postgres.backup":
        monkeypatch.setenv("TOPOLENS_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    request.addfinalizer(engine().dispose)
    restore(listing.with_name(name))
    upgrade()
    with the_owner() as actor:
        assert_whole(actor, projects.memberships(actor)[0].project_id, expected)
    with client_of(None) as visitor:
        assert "Bank splits by sense" in visitor.get(expected["link"]).text
        assert visitor.post("/sign-in", data={"login": expected["login"], "password": PASSWORD}).is_redirect


@each_version
def test_a_stored_bundle_opens_whole(listing, actor):
    with listing.with_name("project.topolens").open("rb") as file:
        project = import_project(actor, file, allow_models=True)
    assert_whole(actor, project.id, json.loads(listing.read_bytes())["project.topolens"])
