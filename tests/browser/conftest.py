import pytest
from playwright.sync_api import expect, sync_playwright

from tests.factories import secret_of, the_owner
from tests.services import Server
from topolens.dashboard.guard import COOKIE
from topolens.migrations.upgrade import upgrade

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def running_server(tmp_path_factory):
    """One server on SQLite for all tests, as it is slow to start. Each test makes its own project."""
    server = Server(TOPOLENS_HOME=str(tmp_path_factory.mktemp("served")))
    yield server
    server.stop()


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setenv("TOPOLENS_HOME", running_server.environment["TOPOLENS_HOME"])
    return running_server


@pytest.fixture
def actor(server):
    upgrade()
    with the_owner() as owner:
        yield owner


@pytest.fixture
def open_page(browser, server):
    """`open_page(actor)` is a tab signed in as them, or signed out for None.

    A console error or a request to any other address fails the test; remove expected ones from `page.faults`.
    """
    pages = []

    def open_as(actor, width=1280, height=720):
        context = browser.new_context(base_url=server.url, viewport={"width": width, "height": height})
        if actor:
            context.add_cookies([{"name": COOKIE, "value": secret_of(actor, "session"), "url": server.url}])
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.faults = faults = []
        own = (server.url, "data:", "blob:", "file:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        pages.append(page)
        return page

    yield open_as
    found = [fault for page in pages for fault in page.faults]
    for page in pages:
        page.context.close()
    assert not found, "\n".join(fault[:600] for fault in found)


@pytest.fixture
def page(open_page, actor):
    return open_page(actor)
