from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import delete, text, update
from sqlalchemy.exc import IntegrityError

from tests.factories import both_databases, make_member, make_project
from topolens.errors import InputError, NotFoundError
from topolens.models.provenance import log
from topolens.models.provenance.activity import record
from topolens.models.provenance.tables import Entry
from topolens.models.schema import now
from topolens.models.team.actor import acting_as


@both_databases
def test_writers_at_once_make_one_chain_in_each_project(actor, project):
    both = [project.id, make_project(actor).id]

    def write(number):
        with acting_as(actor.user.id) as writer:
            for project_id in both[:: 1 if number % 2 else -1]:
                record(
                    writer, project_id, "count", number=number, odd=[1e-7, float("nan"), "é\0", now(), (1, 2)]
                )

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    for project_id in both:
        assert sorted(each.facts["number"] for each in log.search(actor, project_id, action="count")) == list(
            range(30)
        )
        assert log.verify(actor, project_id).intact


def test_what_was_rolled_back_is_not_logged(actor, project):
    record(actor, project.id, "undone")
    actor.session.rollback()
    record(actor, project.id, "done")
    actor.session.commit()
    assert "undone" not in log.actions(actor, project.id)
    assert "done" in log.actions(actor, project.id)


@both_databases
@pytest.mark.parametrize("change", ["facts", "user", "time", "gap"])
def test_a_change_is_refused_and_if_forced_is_found(actor, project, database, change):
    other = make_member(actor, project, "editor")
    for number in range(4):
        record(actor, project.id, "count", number=number)
    actor.session.commit()
    values = {
        "facts": {"facts": {"number": 9}},
        "user": {"user_id": other.user.id},
        "time": {"created_at": now()},
    }
    statement = (update(Entry).values(values[change]) if change in values else delete(Entry)).filter_by(
        position=3
    )
    if (database, change) != ("sqlite", "gap"):
        with pytest.raises(IntegrityError, match="append-only"):
            actor.session.execute(statement)
        actor.session.rollback()
    actor.session.execute(
        text("DROP TRIGGER append_only" + (" ON activity" if database == "postgres" else ""))
    )
    actor.session.execute(statement)
    checked = log.verify(actor, project.id)
    assert (checked.intact, checked.entries) == (False, 2)


def test_filters_and_the_trail(actor, project):
    viewer, page = make_member(actor, project, "viewer"), f"/projects/{project.id}/mapper?layer="
    for action in ("note.written", "note.edited", "notebook"):
        record(actor, project.id, action)
    for layer in (1, 1, 2, 1):
        log.record_view(viewer, project.id, f"{page}{layer}", "Mapper")
        actor.session.commit()

    def found(**filters):
        return log.search(viewer, project.id, **filters)

    assert [log.url_of(each) for each in found(user_id=viewer.user.id)] == [
        f"{page}{layer}" for layer in (1, 2, 1)
    ]
    assert [each.action for each in found(action="note")] == ["note.edited", "note.written"]
    assert "view" not in {each.action for each in found(views=False)}
    assert found(before=found()[0].position, limit=1) == found()[1:2]
    day = found()[0].created_at.date()
    assert found(since=day, until=day)[0] == found()[0]
    assert not found(since=day + timedelta(1))
    with pytest.raises(NotFoundError):
        log.search(make_member(actor, project, None), project.id)


@pytest.mark.parametrize("url", ["javascript:alert(1)", "//example.org/projects/{id}/", "/projects/{id}x"])
def test_only_the_projects_own_pages_become_links(actor, project, url):
    url = url.format(id=project.id)
    with pytest.raises(InputError, match="starts with"):
        log.record_view(actor, project.id, url, "")
    record(actor, project.id, "other", url=url)
    actor.session.commit()
    assert log.url_of(log.search(actor, project.id)[0]) is None
