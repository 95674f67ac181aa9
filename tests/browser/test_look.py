"""Every page as a new user meets it: in German, in both themes, and without a mouse."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import inspecting
from tests.browser.mapper_page import MapperPage
from tests.browser.tour import make_tour
from tests.factories import make_graph, make_project
from topolens.dashboard.app import dash_app
from topolens.dashboard.guard import LANGUAGE_COOKIE
from topolens.dashboard.routing import PAGES, resolve
from topolens.models.mapper.stored import load_graph
from topolens.workers.kind import page_of

LIGHT, DARK = "rgb(245, 247, 250)", "rgb(18, 22, 30)"
DIALOGS = {"board": "Teilen", "note": "An Board heften"}


@pytest.fixture
def german_and_dark(open_page, server):
    def open_as(actor):
        page = open_page(actor)
        page.context.add_cookies([{"name": LANGUAGE_COOKIE, "value": "de", "url": server.url}])
        page.emulate_media(color_scheme="dark", reduced_motion="reduce")  # no colour is caught half-way
        return page

    return open_as


def tab_to(page, wanted):
    wanted.wait_for()
    for _press in range(25):
        page.keyboard.press("Tab")
        if wanted.evaluate("each => each === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {wanted}")


def test_every_page_is_accessible_german_and_fits(german_and_dark, actor):
    stops = make_tour(actor, make_project(actor, "Beispiel: ein Projekt mit einem langen Namen"))
    dash_app()
    paths = [urlsplit(address).path for name, address in stops.items() if name != "shared board"]
    assert {resolve(path)[0].path for path in paths} == {each.path for each in PAGES}, "add it to tour.py"
    page, found = german_and_dark(actor), []
    for name, address in stops.items():
        inspecting.visit(page, address)
        expect(page.locator("html")).to_have_attribute("lang", "de")
        expect(page.locator("body")).to_have_css("background-color", DARK)
        expect(page.get_by_text("Diese Seite lässt sich nicht anzeigen")).to_have_count(0)
        found += [f"{name}: {finding}" for finding in inspecting.findings(page)]
        if name in DIALOGS:
            page.get_by_role("button", name=DIALOGS[name]).click()
            expect(page.get_by_role("dialog")).to_be_visible()
            found += [f"{name}, dialog: {finding}" for finding in inspecting.findings(page)]
    visitor = german_and_dark(None)
    inspecting.visit(visitor, "/sign-in")
    expect(visitor.locator("body")).to_have_css("background-color", DARK)
    found += [f"sign-in: {finding}" for finding in inspecting.findings(visitor)]
    assert not found, "\n".join(found)


def test_the_inspection_finds_what_is_planted(page):
    inspecting.visit(page, "/sign-in")
    planted = """<input><p style="color: #111">Only dark in the dark</p>
        <div style="cursor: pointer; width: 2000px">Your projects</div>"""
    page.locator("main").evaluate("(main, html) => (main.innerHTML = html)", planted)
    found = "\n".join(inspecting.findings(page))
    for expected in ("light: label", "dark: color-contrast", "only a mouse", "not in German", "too wide"):
        assert expected in found


def test_language_and_theme_are_chosen_and_remembered(page):
    page.goto("/account")
    expect(page.locator("body")).to_have_css("background-color", LIGHT)
    page.get_by_label("Theme").select_option("Dark")
    expect(page.locator("body")).to_have_css("background-color", DARK)
    page.get_by_label("Language").select_option("Deutsch")
    expect(page.get_by_role("heading", name="Ihr Konto")).to_be_visible()
    assert all(cookie["expires"] > 0 for cookie in page.context.cookies() if "session" not in cookie["name"])

    page.goto("/", wait_until="commit")
    assert page.locator("body").evaluate("body => body.parentElement.dataset.bsTheme") == "dark"
    expect(page).to_have_title("Projekte · Topolens")

    page.goto("/account")
    page.get_by_label("Farbschema").select_option("Wie das System")
    expect(page.locator("body")).to_have_css("background-color", LIGHT)
    page.get_by_label("Sprache").select_option("Wie der Browser")
    expect(page.get_by_role("heading", name="Your account")).to_be_visible()


def test_a_token_is_copied_without_a_mouse(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/account")
    page.get_by_label("What it is for").fill("Copying")
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("button", name="Copy", exact=True))
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.locator(".secret-box code").inner_text()


def test_text_is_imported_and_a_path_is_annotated_without_a_mouse(page, actor, project):
    keys = page.keyboard
    inspecting.visit(page, f"/projects/{project.id}/upload")
    keys.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    for key in ("Enter", "Tab", "ArrowRight", "Tab", "Tab"):
        keys.press(key)
    keys.type("We met [on] Friday.")
    for name in ("Preview", "Import"):
        expect(button := page.get_by_role("button", name=name, exact=True)).to_be_enabled()
        tab_to(page, button)
        expect(button).to_have_css("outline-style", "solid")
        keys.press("Enter")
    expect(page.get_by_role("heading", name="New embedding")).to_be_visible()

    graph = make_graph(actor, project)
    first, last = map(int, min(map(tuple, load_graph(graph).edges), key=max))
    mapper = MapperPage(page, f"{page_of(graph)}&mode=path")
    for node in range(max(first, last) + 1):
        keys.press("j")
        expect(mapper.title).to_contain_text(f"Node {node}")
        if node in (first, last):
            keys.press("m")
    expect(mapper.title).to_contain_text("Path")
    inspecting.settle(page)
    tab_to(page, mapper.side.get_by_role("button", name="Notes", exact=True))
    keys.press("Enter")
    keys.type("Written by keyboard")
    keys.press("Control+Enter")
    expect(page.locator(".note")).to_contain_text("Written by keyboard")
