"""Open pages while Postgres crashes and the web process is killed."""

import re

import pytest
from playwright.sync_api import expect

from tests import services
from tests.factories import make_member
from tests.study import make_finding, make_session, make_upload
from topolens.models.notes import notes
from topolens.models.sessions import answers, sessions

EXPECTED = re.compile("Failed to (load|fetch)|Callback (error|failed)")


@pytest.fixture
def own_postgres(postgres, monkeypatch):
    own = services.Postgres()
    monkeypatch.setenv("TOPOLENS_DATABASE_URL", own.new_database())
    yield own
    own.close()


@pytest.fixture
def server(own_postgres, redis):
    yield (server := services.Server())
    server.stop()


def test_pages_recover_and_keep_what_was_typed_or_acknowledged(
    open_page, actor, project, own_postgres, server
):
    target, colleague = make_upload(actor, project)[1], make_member(actor, project, "annotator")
    address = notes.url_of(make_finding(actor, target))
    session = make_session(actor, project, target, {colleague: "Acknowledged"})
    item_id = session.items[0].id
    actor.session.commit()
    writer, annotator = pages = open_page(actor), open_page(colleague)
    writer.goto(address)
    annotator.goto(f"{sessions.url_of(session)}/queue?item={item_id}")
    reply, answer = writer.get_by_label("Your reply"), annotator.get_by_role("textbox")
    expect(answer).to_be_focused()

    def save():
        writer.get_by_role("button", name="Save note").click()

    def type_while_away(text):
        reply.fill(text)
        save()
        answer.fill(text)
        for page in pages:
            expect(page.get_by_text("The server is not answering")).to_be_visible()

    reply.fill("Acknowledged")
    save()
    expect(writer.locator(".note-replies .prose")).to_have_text(["Acknowledged"])

    own_postgres.stop()
    type_while_away("Without Postgres")
    assert "database is not answering" in writer.request.get("/api/v1/me").text()
    own_postgres.start()
    expect(writer.get_by_text("The server is not answering")).to_be_hidden()
    save()
    expect(writer.locator(".note-replies .prose")).to_have_text(["Acknowledged", "Without Postgres"])

    def drafted():
        actor.session.commit()
        actor.session.expire_all()
        return answers.own_values(colleague, item_id) == ["Without Postgres"]

    services.until(drafted, what="the draft")

    server.process.kill()
    type_while_away("Without the server")
    for page in pages:
        page.goto("about:blank")
    server.stop()
    server.start()
    for page, box in ((writer, reply), (annotator, answer)):
        page.go_back()
        expect(box).to_have_value("Without the server")
        page.faults[:] = [fault for fault in page.faults if not EXPECTED.search(fault)]
    sessions.close(actor, session.id)
    assert [each.values for each in answers.revealed(actor, session.id)] == [["Acknowledged"]]
