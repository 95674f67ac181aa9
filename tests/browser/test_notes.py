from playwright.sync_api import expect

from tests.browser.mapper_page import MapperPage
from tests.factories import make_graph, make_member
from tests.study import make_finding, make_upload
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.workers.kind import page_of


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_two_people_edit_one_note_and_nothing_is_lost(page, open_page, actor, project):
    _run, target = make_upload(actor, project)
    _other_run, other_target = make_upload(actor, project, "other.txt")
    finding = make_finding(actor, target, text="First <b>draft</b>")
    other = open_page(make_member(actor, project, "editor", f"editor-{project.id}"))
    for each, text in ((page, "Mine"), (other, "Theirs")):
        each.goto(notes.url_of(finding))
        press(each, "Edit")
        expect(each.locator("textarea").first).to_have_value("First <b>draft</b>")
        each.locator("textarea").first.fill(text)
    other.keyboard.press("Control+Enter")
    expect(page.locator("article.note")).to_contain_text("Theirs")
    expect(page.locator("textarea").first).to_have_value("Mine")
    expect(page.locator("textarea").first).to_be_focused()

    press(page, "Save note")
    expect(page.locator(".note-banner")).to_contain_text("Theirs")
    expect(page.locator(".note-history details[open]")).to_contain_text("Mine")
    page.locator("textarea").first.fill("Mine and theirs")
    press(page, "Save note")
    expect(other.locator("article.note")).to_contain_text("Mine and theirs")

    expect(page.locator(".note-history")).to_contain_text("Version 3")
    page.get_by_label("Cite another result").select_option(other_target.id)
    press(page, "Add as counter-example")
    expect(other.locator("#note-record")).to_contain_text("against other.txt")
    press(other, "Delete")
    press(page, "Undo")
    other.get_by_label("Your reply").fill("A reply")
    press(other, "Save note")
    expect(page.locator(".note-replies")).to_contain_text("A reply")

    page.get_by_role("link", name="Notes", exact=True).click()
    expect(page.locator("article.note")).to_have_count(2)
    page.get_by_label("Search").fill("THEIRS")
    expect(page.locator("article.note")).to_have_count(1)


def test_a_note_shows_on_another_graph_with_its_overlap(page, actor, project):
    source, other = make_graph(actor, project), make_graph(actor, project, intervals=20)
    mapper = MapperPage(page, page_of(other))
    target = target_of(actor, source, load_graph(source).component(0))
    notes.write(actor, target.id, Content("Seen with more intervals", keywords=["duration"]))
    actor.session.commit()
    page.locator(".note-mark.carried", has_text="duration").click()
    expect(mapper.side.locator("article.note")).to_contain_text("tokens sit together here")
    mapper.side.locator("article.note").scroll_into_view_if_needed()
    for step in "jj":  # replacing the panel must not upset Dash
        page.keyboard.press(step)
        expect(page.get_by_label("Your note")).to_be_visible()
    expect(mapper.title).to_contain_text("Node")
