import io
import json
import re
import tracemalloc
import zipfile

import numpy as np
import pytest
from sqlalchemy import func, select

from tests.factories import both_databases, make_member, the_owner
from tests.study import make_finding, make_study, make_upload
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.errors import ForbiddenError, InputError
from topolens.models.agents.tables import LLMConsent
from topolens.models.boards import boards, links
from topolens.models.database import engine
from topolens.models.keeping import deleting, layout
from topolens.models.keeping.exporting import export_project
from topolens.models.keeping.ids import moved
from topolens.models.mapper.elements import element_of
from topolens.models.notes import notes
from topolens.models.provenance import log, reviews
from topolens.models.runs import files, runs
from topolens.models.runs.tables import ApprovedModel
from topolens.models.schema import all_tables
from topolens.models.team import projects
from topolens.models.team.tables import Landmark, Membership, Project, User
from topolens.workers import submit
from topolens.workers.keeping.importing import import_project
from topolens.workers.provenance.reproducing import reproduce
from topolens.workers.waiting import wait

OF_THE_INSTALLATION = {
    "projects",
    "users",
    "passwords",
    "credentials",
    "sign_in_attempts",
    "landmarks",
    "approved_models",
}


def exported(actor, project):
    export_project(actor, project.id, out := io.BytesIO())
    return out


def contents(actor, project_id):
    """Every row, read from the database without the exporter, with ids made relative to the project."""

    def relative(value):
        return re.sub(
            r"(?<![0-9a-f.])[0-9a-f]{16}(?![0-9a-f])",
            lambda m: f"{int(m[0], 16) ^ int(project_id, 16):x}",
            value,
        )

    found = {}
    for table in layout.travelling_tables():
        rows = actor.session.execute(select(table).where(layout.belongs_to(table, project_id))).mappings()
        rows = [row for row in rows if not row.get("action", "").startswith("project.")]
        rows_named = [column.name for column in table.columns]
        kept = [
            name
            for name in rows_named
            if (table.name, name) not in {("runs", "key"), ("activity", "facts"), ("activity", "origin")}
        ]
        cells = [
            [hash(row[name]) if isinstance(row[name], bytes) else row[name] for name in kept] for row in rows
        ]
        found[table.name] = sorted(relative(json.dumps(row, default=str, sort_keys=True)) for row in cells)
    return found


def test_every_table_belongs_to_a_project_or_is_known_not_to():
    assert set(all_tables().tables) - {table.name for table in layout.project_tables()} <= OF_THE_INSTALLATION


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_round_trip_from_sqlite_to_postgres_and_back_loses_nothing(
    actor, project, postgres, template, monkeypatch
):
    study = make_study(actor, project)
    wait([step.comparison for step in reproduce(actor, study.graph).steps])
    wait(runs.search(actor, project.id))
    original, members = contents(actor, project.id), element_of(study.target).rows
    assert all(
        original[name]
        for name in (
            "chunks",
            "citations",
            "reviews",
            "session_answers",
            "tiles",
            "reproduction_steps",
            "activity",
        )
    )
    bundle = exported(actor, project)

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TOPOLENS_DATABASE_URL", postgres.new_database(template))
        with the_owner() as other:
            there = import_project(other, bundle, allow_models=True)
            assert contents(other, there.id) == original
            bundle = exported(other, there)
        engine().dispose()
    copy = import_project(actor, bundle)
    assert contents(actor, copy.id) == contents(actor, project.id) == original
    assert (copy.name, copy.created_at) == (project.name, project.created_at)

    def twin(row):
        return moved(row.id, project.id, copy.id)

    assert log.verify(actor, copy.id).intact
    assert (
        log.url_of(log.search(actor, copy.id, action="view")[0])
        == f"/projects/{copy.id}/mapper?graph={twin(study.graph)}"
    )
    finding = notes.get(actor, twin(study.finding))
    assert (finding.author.name, reviews.status(finding, reviews.of(actor, finding.id))) == (
        "Owner (imported)",
        "approved",
    )
    assert np.array_equal(element_of(finding.target).rows, members)
    for run in runs.search(actor, copy.id):
        assert submit.existing(actor, copy.id, run.kind, run.parameters) is run, "asking again reuses it"

    deleting.delete_project(actor, copy.id, copy.name)
    actor.session.commit()
    assert contents(actor, project.id) == original
    assert not actor.session.scalars(select(User).filter_by(is_stand_in=True)).all()


def test_a_bundle_grants_nothing(actor, project):
    study = make_study(actor, project)
    links.create(actor, study.board.id)
    actor.session.add(LLMConsent(project_id=project.id, host="127.0.0.1", token_limit=10))
    actor.session.commit()
    assert runs.search(actor, project.id, statuses=["queued"])
    bundle, stranger = exported(actor, project), make_member(actor, project, None)
    with pytest.raises(ForbiddenError, match="role owner"):
        exported(study.colleague, project)

    actor.session.execute(ApprovedModel.__table__.delete())
    for importer, allowed in ((stranger, True), (actor, False)):
        with pytest.raises(ForbiddenError, match="models that are new"):
            import_project(importer, bundle, allowed)
    copy = import_project(actor, bundle, allow_models=True)

    assert actor.session.scalars(select(Membership.user_id).filter_by(project_id=copy.id)).all() == [
        actor.user.id
    ]
    assert all(
        user.is_stand_in and not user.is_admin
        for user in log.people(actor, copy.id)
        if user is not actor.user
    )
    assert not boards.visible(actor, copy.id)[0].links
    assert actor.session.get(LLMConsent, copy.id) is None
    assert not actor.session.scalars(select(ApprovedModel)).all()
    assert {run.status for run in runs.search(actor, copy.id)} == {"done", "cancelled"}


def edited(bundle, member, change):
    """`change` gets the member's first JSON object, and alters it in place."""
    with zipfile.ZipFile(bundle) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            if name == member:
                first, *rest = [data] if name == "manifest.json" else data.splitlines()
                change(row := json.loads(first))
                data = b"\n".join([json.dumps(row).encode(), *rest])
            copy.writestr(name, data)
    return out


@both_databases
def test_a_bad_bundle_is_refused_and_leaves_nothing(actor, project):
    target = make_upload(actor, project)[1]
    make_finding(actor, target)
    elsewhere, their_target = make_upload(actor, projects.create(actor, "Theirs"))
    good = exported(actor, project)
    actor.session.commit()

    def changed(table, **values):
        return edited(
            good, table if "." in table else f"tables/{table}.jsonl", lambda row: row.update(values)
        )

    bomb = io.BytesIO(good.getvalue())
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(70 << 20))
    published = {"model": DEFAULT_ENCODER, "name": "/etc"}
    cases = [
        (io.BytesIO(b""), "not a Topolens project bundle"),
        (io.BytesIO(good.getvalue()[:-40]), "cut short"),
        (io.BytesIO(good.getvalue().replace(b"words", b"wards")), "CRC"),
        (bomb, "times its own size"),
        (changed("manifest.json", format=2), "newer Topolens"),
        (changed("manifest.json", rows={"memberships": 1}), "memberships"),
        (changed("manifest.json", rows={"runs": 2}), "1 rows of 2"),
        (changed("runs", colour="red"), "newer Topolens"),
        (changed("runs", kind="shell"), "no run kind"),
        (changed("runs", attempt="many"), "attempt"),
        (changed("runs", status="odd"), "known_status"),
        (changed("runs", result={"model": "/etc"}), "models that are new"),
        (changed("runs", result={"base": f"{DEFAULT_ENCODER}@/../../etc"}), "models that are new"),
        (changed("runs", kind="embedding", parameters={"corpus": "", "model": "~"}), "models that are new"),
        (changed("runs", kind="published_transcoder", parameters=published), "new to this server: /etc"),
        (changed("runs", result={"model": f"run:{elsewhere.id}"}), "not in the bundle"),
        (changed("runs", kind="explanation", parameters={"element": their_target.id}), "not in the bundle"),
        (changed("notes", project_id=elsewhere.project_id), "(?i)foreign key"),
        (changed("notes", target_id=their_target.id), "(?i)foreign key"),
        (changed("chunks", data="../../topolens.db"), "no item named"),
    ]
    counts = [select(func.count()).select_from(table) for table in (Project, User, Landmark)]
    before = [actor.session.scalar(query) for query in counts]
    for bundle, message in cases:
        with pytest.raises((InputError, ForbiddenError), match=message):
            import_project(actor, bundle)
        assert [actor.session.scalar(query) for query in counts] == before

    assert import_project(actor, changed("runs", result={"model": f"{DEFAULT_ENCODER}@{'0' * 40}"}))
    forged = import_project(actor, changed("activity", action="forged"))
    assert not log.verify(actor, forged.id).intact
    assert log.search(actor, forged.id)[0].facts["log_intact"] is False


@both_databases
def test_large_files_pass_through_in_bounded_memory(actor, project, tmp_path):
    data = np.random.default_rng(0).bytes(80 << 20)
    upload, _target = make_upload(actor, project, data=data)
    tracemalloc.start()
    with (tmp_path / "large").open("w+b") as file:
        export_project(actor, project.id, file)
        copy = import_project(actor, file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) / 2
    assert files.read(runs.get(actor, moved(upload.id, project.id, copy.id)), "file") == data


def test_bundles_over_http(actor, project, client):
    make_upload(actor, project)
    bundle = client.get(f"/api/v1/projects/{project.id}/bundle")
    copy = client.post("/api/v1/bundles", content=bundle.content).json()
    assert client.get(f"/api/v1/projects/{copy['id']}/storage").json()["files"] == {"upload": len(b"words")}
    assert client.post("/api/v1/bundles", content=b"word,label").status_code == 422
