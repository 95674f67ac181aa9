import pytest
from playwright.sync_api import expect

from tests.browser.mapper_page import MapperPage
from tests.factories import make_graph, make_member
from tests.services import until
from topolens.models.sessions import answers, sessions
from topolens.workers.sessions import steps
from topolens.workers.waiting import wait

QUESTIONS = [
    {"kind": "rating", "prompt": "How alike?"},
    {"kind": "label", "prompt": "Which sense?", "options": [f"Sense {letter}" for letter in "ABCDEFGHIJKL"]},
    {"kind": "explanation", "prompt": "Right?"},
    {"kind": "text", "prompt": "Comments?"},
]


@pytest.fixture
def session(actor, project):
    plan = sessions.Plan(
        name="Senses",
        instructions="Read **all** lines.",
        questions=QUESTIONS,
        members=[actor.user.id],
        answers_needed=1,
    )
    started = steps.start(actor, project.id, plan, steps.Pick(graph=make_graph(actor, project).id, count=2))
    actor.session.commit()
    wait([item.explanation_run for item in started.items])
    return started


def on_target(page, number):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Target {number}:")
    expect(page.locator(".question").first).to_be_focused()


def test_the_queue_works_by_keyboard_and_a_draft_survives_a_reload(page, actor, session):
    def stored():
        actor.session.expire_all()
        return answers.own_values(actor, session.items[0].id)

    page.goto(f"{sessions.url_of(session)}/queue")
    on_target(page, 1)
    expect(page.locator(".queue-tile mark").first).to_be_visible()
    page.keyboard.type("4sense z\n2")
    page.keyboard.press("Control+a")
    page.keyboard.type("Better words.")
    page.reload()  # at once, before the draft's timer
    until(lambda: stored() == ["4", "sense z", "Better words.", ""], 20, "the draft")
    page.reload()
    on_target(page, 1)
    expect(page.get_by_label("Your correction")).to_have_value("Better words.")

    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("“sense z” is not a choice")
    page.faults.remove(next(fault for fault in page.faults if "422" in fault))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Control+a")
    page.keyboard.type("sense b\n")
    on_target(page, 2)
    assert stored() == ["4", "Sense B", "Better words.", ""]

    page.keyboard.press("b")
    on_target(page, 1)
    page.keyboard.type("5\n")
    on_target(page, 2)
    assert stored()[0] == "5"
    page.keyboard.press("s")
    expect(page.get_by_role("link", name="Return to a skipped target")).to_be_visible()


def test_a_viewer_follows_the_presenter(page, open_page, actor, project, session):
    viewer = open_page(make_member(actor, project, "viewer", f"viewer-{project.id}"))
    for each in (page, viewer):
        each.goto(sessions.url_of(session))
    page.get_by_role("button", name="Present").click()
    viewer.get_by_role("button", name="Follow").click()
    expect(viewer.locator(".presentation-bar")).to_contain_text("Following Owner")

    page.get_by_role("link", name="Mapper").click()
    leader, follower = MapperPage(page), MapperPage(viewer)
    page.keyboard.press("j")
    expect(follower.title).to_contain_text("Node 0")
    leader.cy("zoom(3) && 0")
    until(lambda: follower.cy("zoom()") == pytest.approx(3, rel=0.05), 20, "the zoom")

    viewer.get_by_role("button", name="Stop").click()
    page.get_by_role("link", name="Notes", exact=True).click()
    page.get_by_role("button", name="Stop").click()
    assert "/mapper" in viewer.url
