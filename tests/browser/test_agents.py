import numpy as np
import pytest
from playwright.sync_api import expect

from tests.factories import make_graph, make_member
from tests.llm_stub import StubServer, refusal
from tests.planted import literal_reader
from tests.services import Server
from topolens.models.mapper.stored import load_graph


@pytest.fixture(scope="module")
def stub():
    with StubServer(literal_reader) as server:
        yield server


@pytest.fixture(scope="module")
def running_server(tmp_path_factory, stub):
    """A server of its own, since the others have no LLM."""
    server = Server(TOPOLENS_HOME=str(tmp_path_factory.mktemp("served")), **stub.environment)
    yield server
    server.stop()


@pytest.fixture
def address(actor, project):
    """Of the mapper page, with its largest node selected."""
    run = make_graph(actor, project, layer=1)
    node = np.argmax([len(rows) for rows in load_graph(run).nodes])
    return f"/projects/{project.id}/mapper?graph={run.id}&select=node:{node}"


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).first.click()


def test_a_selection_is_explained_verified_edited_and_traced(page, open_page, actor, project, address):
    page.goto(address)
    panel = page.locator("#mapper-explanation")
    text, verdict = panel.locator(".explanation").first, panel.locator(".verdict-line .verdict")
    expect(text).to_contain_text("tokens are")
    expect(verdict).to_have_text("supported")
    panel.get_by_text("Perturbed sentences:").click()
    expect(panel.locator(".versions li")).to_have_count(20)

    press(panel, "Edit")
    panel.locator(".agent-form textarea").fill("<b>Just</b> words.")
    press(panel, "Save the edit")
    expect(text).to_contain_text("<b>Just</b> words.")
    expect(verdict).to_have_text("unsupported")
    viewer = open_page(make_member(actor, project, "viewer"))
    viewer.goto(address)
    expect(viewer.locator(".explanation").first).to_contain_text("Just")
    expect(viewer.get_by_role("button", name="Test a hypothesis")).to_have_count(0)
    press(panel, "Show the original")
    expect(verdict).to_have_text("supported")

    word = text.locator(".keyword").first.inner_text()
    press(panel, "Test a hypothesis")
    panel.get_by_label("Your hypothesis").fill(f"word != {word}")
    press(panel, "Test the rule")
    expect(text).to_contain_text("fit this rule")
    expect(verdict).to_have_text("unsupported")

    page.get_by_role("checkbox", name="Keywords").check()
    expect(page.locator(".graph-keyword.component").first).to_contain_text(" · ")
    page.reload()
    expect(page.locator(".graph-keyword.component").first).to_be_visible()

    expect(verdict).to_be_visible()
    page.get_by_text("Trajectory between two sentences").click()
    page.locator("#trajectory-target-search").fill("no sentence has this")
    expect(page.locator("#trajectory-target option:enabled")).to_have_text(["No match"])
    page.locator("#trajectory-target-search").fill(f"{word} the")
    expect(page.locator("#trajectory-target option:enabled").nth(1)).to_contain_text(
        f"[{word}]", ignore_case=True
    )
    page.locator("#trajectory-target").select_option(index=2)
    press(page, "Trace")
    expect(page.locator(".steps li")).to_have_count(8)
    expect(page.locator(".trail text").first).to_contain_text("0")
    page.get_by_text("Edit the steps").click()
    page.get_by_label("One step a line").fill(f"Nothing but {word} here")
    press(page, "Apply")
    expect(page.locator(".steps li")).to_have_count(3)


def test_the_llm_writes_only_with_consent_and_its_failure_is_shown(page, project, address, stub):
    page.goto(f"/projects/{project.id}/settings")
    page.get_by_label("Allow this project's sentences").check()
    press(page, "Save the LLM settings")
    expect(page.locator("#llm-consent .tag")).to_have_text("on")
    page.locator("summary", has_text="Prompts").click()
    expect(page.get_by_label("Instructions")).not_to_have_value("")
    page.get_by_label("Instructions").fill("Describe them.")
    press(page, "Save as a new version")
    expect(page.get_by_text("Version 1, by")).to_be_visible()

    page.goto(address)
    panel = page.locator("#mapper-explanation")
    press(panel, "More", "Ask the LLM")
    expect(panel).to_contain_text("takes about")
    assert stub.requests == []
    stub.script(refusal("Not today."))
    press(panel, "Explain")
    expect(panel).to_contain_text("The LLM refused to answer. Not today.")
    expect(panel.locator(".explanation")).to_have_count(0)
    press(panel, "Retry")
    expect(panel).to_contain_text("LLM: stub-model")
    expect(panel.locator(".verdict-line")).to_contain_text("held-out")
    panel.get_by_role("link", name="Details").click()
    expect(page.locator(".exchange").first).to_contain_text("Describe them.")
