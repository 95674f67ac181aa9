from playwright.sync_api import expect

from tests.browser.mapper_page import MapperPage
from tests.factories import EXAMPLE, example_model
from tests.services import Server


def test_from_an_upload_to_a_checked_explanation_and_a_note_that_survives_a_restart(
    browser, tmp_path, request
):
    request.addfinalizer((server := Server(TOPOLENS_HOME=str(tmp_path))).stop)
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    request.addfinalizer(page.close)
    page.goto(server.link)
    page.get_by_label("Name").fill("Small words")
    page.get_by_role("button", name="Create project").click()
    page.get_by_text("Add data").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(str(EXAMPLE))
    page.get_by_role("button", name="Import").click()
    page.locator("#embed-model").select_option("another model")
    page.get_by_label("Hub name or folder").fill(example_model())
    page.get_by_label("Layers").fill("2")
    page.get_by_role("button", name="Embed and build graphs").click()

    mapper = MapperPage(page)
    mapper.click(mapper.cy("nodes().max(node => node.data('count')).ele.id()"))
    expect(mapper.side.locator(".concordance mark").first).to_be_visible()
    expect(mapper.side.locator(".frequencies").first).to_contain_text("sense")
    expect(mapper.side.locator(".agent-panel")).to_contain_text("built-in")
    expect(mapper.side.locator(".verdict-line")).to_contain_text("consistency")
    verdict = mapper.side.locator(".verdict-line").text_content()
    mapper.side.get_by_label("Your note").fill("These all follow a verb.")
    mapper.press("Save note")
    expect(mapper.side.get_by_role("link", name="History and source")).to_be_visible()

    mapper.side.get_by_label("Your note").fill("Typed before the restart.")
    server.stop()
    server.start()
    mapper.press("Save note")
    expect(mapper.side.get_by_role("link", name="History and source")).to_have_count(2)
    page.reload()
    expect(mapper.side.locator(".verdict-line")).to_have_text(verdict)
    expect(mapper.side).to_contain_text("Typed before the restart.")
    mapper.side.get_by_role("link", name="History and source").first.click()
    expect(page.get_by_text("These all follow a verb.").first).to_be_visible()
    steps = ["Uploaded file: ambiguous-words.csv", "Corpus", "Embedding", "Mapper graph"]
    expect(page.locator(".run-chain li")).to_contain_text(steps)
