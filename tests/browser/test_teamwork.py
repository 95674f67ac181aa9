"""A team's whole way, on Postgres and RQ: invites, a session, a finding, its review, and a shared board."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.mapper_page import MapperPage
from tests.factories import example_model, make_corpus
from tests.services import Process, Server, until
from topolens.models.runs import runs
from topolens.workers.submit import submit

CLAIM = "The largest component holds one sense."


@pytest.fixture
def server(database, redis):
    server, worker = Server(), Process("worker")
    yield server
    worker.stop()
    server.stop()


def button(page, name):
    return page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first


def joined(owner, page, name, role):
    owner.get_by_label("Who", exact=True).fill(name)
    owner.locator("#invite-role").select_option(role)
    button(owner, "Create invite link").click()
    expect(owner.locator("#member-list")).to_contain_text(name)
    page.goto(owner.locator(".secret-box code").inner_text())
    page.get_by_label("Your name").fill(name)
    page.get_by_label("User name").fill(name.lower())
    page.get_by_label("New password").fill("several plain words")
    button(page, "Create account and join").click()
    expect(page.locator(".shell-bar .account")).to_have_text(name)
    return page


def annotate(page, keys):
    button(page, "Sessions").click()
    button(page, "Annotate").click()
    for number, pressed in enumerate(keys, 1):
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"Target {number}:")
        expect(page.locator(".agent-words")).to_contain_text("Agent: the built-in explainer")
        expect(page.locator(".question").first).to_be_focused()
        page.keyboard.type(pressed)
        page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing left for you")).to_be_visible()


def test_from_a_session_to_an_approved_reproduced_and_shared_finding(open_page, actor, project):
    corpus = make_corpus(actor, project)
    submit(actor, project.id, "embedding", {"corpus": corpus.id, "model": example_model(), "layers": [3]})
    owner = open_page(actor)
    owner.goto(f"/projects/{project.id}/settings")
    editor = joined(owner, open_page(None), "Editor", "editor")
    annotator = joined(owner, open_page(None), "Annotator", "annotator")
    until(lambda: runs.search(actor, project.id, ["graph"], ["done"]), 180, "the worker's graph")

    button(owner, "Sessions").click()
    button(owner, "New session").click()
    owner.get_by_label("Session name").fill("Senses")
    owner.get_by_label("At most").fill("3")
    owner.get_by_label("Labels").fill("time, place")
    button(owner, "Accept or correct").click()
    expect(owner.locator(".ask")).to_have_count(2)
    owner.get_by_label("Owner").uncheck()
    button(owner, "Start session").click()
    until(lambda: len(runs.search(actor, project.id, ["explanation"], ["done"])) == 3, what="explanations")

    annotate(editor, ["11", "21", "11"])
    annotate(annotator, ["11", "21", "21"])
    expect(owner.locator("#session-live")).to_contain_text("6 of 6 answers")
    expect(owner.locator(".session-people li", has_text="Annotator")).to_contain_text("here")
    owner.once("dialog", lambda dialog: dialog.accept())
    button(owner, "Close session").click()
    # Two of three labels agree; by chance 18 of 30 pairs would differ.
    expect(owner.locator("tr", has_text="Which sense").first).to_contain_text("2 of 30.44")
    owner.locator(".ruling", has_text="place").click()
    expect(owner.locator(".answers")).to_contain_text("placeadjudicated")
    owner.get_by_label("Attribute name").fill("Agreed sense")
    button(owner, "Make a token attribute").click()
    expect(owner.locator("#use-status")).to_contain_text("have the attribute “agreed sense”")
    coloured = button(owner, "See the graph").get_attribute("href")
    button(owner, "Publish as annotations").click()
    expect(owner.locator("#use-status")).to_contain_text("3 of 3 targets")

    MapperPage(editor, coloured)
    expect(editor.locator(".legend")).to_contain_text("agreed sense")
    expect(editor.locator(".note-mark")).to_have_text(["✎ time", "✎ place", "✎ place"])
    editor.locator(".note-mark").first.click()
    expect(editor.locator("#mapper-notes .note")).to_contain_text("answered by Editor, Annotator")
    editor.get_by_label("Your note").fill("Both of us read it as *time*.")
    editor.get_by_text("Keywords, tags, finding").click()
    editor.get_by_label("Claim").fill(CLAIM)
    button(editor, "Save note").click()
    expect(editor.locator(".note-claim")).to_have_text(CLAIM)

    button(owner, "Notes").click()
    expect(button(owner, "Open the finding")).to_be_visible()
    button(owner, "Open the finding").click()
    expect(owner.locator(".run-chain")).to_contain_text("Uploaded file: ambiguous-words.csv")
    button(owner, "Review and reproduce").click()
    button(owner, "Approve").click()
    expect(owner.locator(".review-standing")).to_contain_text(re.compile("approved", re.IGNORECASE))
    finding = owner.url
    button(owner, "Reproduce").click()
    expect(owner.get_by_role("heading", name="Reproduced:")).to_be_visible(timeout=180_000)

    owner.goto(finding)
    button(owner, "Pin to a board").click()
    owner.get_by_label("New board").fill("For the lab")
    button(owner, "Create and pin").click()
    button(owner, "For the lab").click()
    button(owner, "Share").click()
    button(owner, "Create link").click()
    visitor = open_page(None)
    visitor.goto(owner.locator("#link-url").input_value())
    expect(visitor.locator(".note-claim")).to_have_text(CLAIM)
    expect(visitor.get_by_text(re.compile("approved", re.IGNORECASE))).to_be_visible()
    visitor.goto(finding)
    expect(visitor.get_by_role("heading", name="Sign in")).to_be_visible()
    owner.goto("/")
    owner.wait_for_selector(".project-card")
