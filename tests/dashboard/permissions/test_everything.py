"""Every route, page and callback of the app, as people who should get nothing from them.

All three are read from the app's own tables, so new ones are covered. Someone outside a project must get the
same answer as if its ids did not exist, and neither they nor a viewer may change a row of it. Nobody may be
shown an answer of an open session. If a new route fails here with 422 or 404, name its values in `world.py`.
"""

import io
import json
import zipfile
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest

from tests.dash_page import CALLBACK
from tests.dashboard.permissions.callbacks import ID, WalkedPage
from tests.dashboard.permissions.routes import requests
from tests.dashboard.permissions.watch import Watch
from tests.dashboard.permissions.world import BLIND, populate
from tests.factories import client_of, make_member, make_project, the_owner
from tests.llm_stub import StubServer
from topolens.dashboard.app import dash_app
from topolens.dashboard.routing import PAGES
from topolens.migrations.upgrade import upgrade

# Looking leaves these traces: a selection, a step in one's trail, and being present in a session.
TRACES = ("targets", "activity", "session_presences")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("TOPOLENS_HOME", str(tmp_path_factory.mktemp("walked")))
        for name, value in stack.enter_context(StubServer()).environment.items():
            patch.setenv(name, value)
        upgrade()
        with the_owner() as actor:
            made = populate(actor)
            people = {
                "owner": actor,
                "annotator": made.annotator,
                "viewer": make_member(actor, made.project, "viewer"),
            }
            people |= {
                name: make_member(actor, made.project, None, name) for name in ("outsider", "neighbour")
            }
            made.elsewhere = make_project(people["neighbour"]).id
            made.clients = {name: stack.enter_context(client_of(each)) for name, each in people.items()}
            made.clients["nobody"] = stack.enter_context(client_of(None))
        made.watch = Watch()
        stack.callback(made.watch.close)
        made.viewer = people["viewer"].user.id
        made.theirs = {
            made.elsewhere,
            *(people[name].user.id for name in ("viewer", "outsider", "neighbour")),
        }
        yield made


def readable(response):
    if not response.content.startswith(b"PK"):
        return response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return "".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def send(world, who, request, faults, label, keep=False):
    """The response. Whatever it changed is judged and undone; with `keep`, rows that it only added stay."""
    response = world.clients[who].request(**request)
    if BLIND in readable(response):
        faults.append(f"{label}: shows {who} a blind answer")
    changes = world.watch.changes()
    if keep and changes and not changes & world.watch.rows:
        world.watch.keep()
    elif changes:
        guarded = world.guarded if who not in ("owner", "annotator") else set()
        for table, row in changes:
            allowed = who == "viewer" and (
                table in TRACES or (table == "memberships" and world.viewer in row)
            )
            if not allowed and (guarded & set(ID.findall(row)) or (guarded and table == "approved_models")):
                faults.append(f"{label}: lets {who} change {table}")
        world.watch.undo()
    return response


def try_as_strangers(world, label, request, faults):
    """The responses to the outsider and to the viewer."""
    world.guarded = {
        each for table, row in world.watch.rows if table != "credentials" for each in ID.findall(row)
    }
    world.guarded -= world.theirs
    text, responses = json.dumps(request), {}
    # The neighbour also names a project of their own, along with things from the other.
    mixed = text.replace(world.project.id, world.elsewhere)
    for who, sent in dict.fromkeys([("outsider", text), ("neighbour", text), ("neighbour", mixed)]):
        unknown = ID.sub(lambda found: found[0][::-1] if found[0] in world.guarded else found[0], sent)
        response = responses[who] = send(world, who, json.loads(sent), faults, label)
        if unknown != sent:
            control = send(world, who, json.loads(unknown), faults, label)
            if ID.sub("", readable(response)) != ID.sub("", readable(control)):
                faults.append(f"{label}: tells {who} something: {response.text[:150]}")
    if world.clients["nobody"].request(**request).status_code != 401:
        faults.append(f"{label}: needs no sign-in")
    send(world, "annotator", request, faults, label)
    return responses["outsider"], send(world, "viewer", request, faults, label)


def test_every_route(world):
    faults = []
    for label, request in requests(dash_app().server.openapi(), world.known, world.special):
        as_outsider, as_viewer = try_as_strangers(world, label, request, faults)
        if ID.search(json.dumps(request)) or "/admin/" in label:
            if as_outsider.status_code not in (403, 404):
                faults.append(
                    f"{label}: gives an outsider {as_outsider.status_code} {as_outsider.text[:150]}"
                )
            if as_viewer.status_code == 404:  # so the request may have missed what it should try
                faults.append(f"{label}: gives a viewer 404 {as_viewer.text[:150]}")
        send(world, "owner", request, faults, label)
    assert not faults, "\n".join(dict.fromkeys(faults))


def test_every_page_and_callback(world):
    listed = world.clients["owner"].get("/_dash-dependencies").json()
    callbacks, faults, done = [each for each in listed if not each["clientside_function"]], [], set()
    query = urlencode({name: world.known[name] for name in ("graph", "first", "second")})
    for address in [*world.pages, *(f"{page.path.format(**world.known)}?{query}" for page in PAGES)]:
        page = WalkedPage(address, world.set_by_scripts)
        if address == world.pages[-1]:
            page.components |= {name: {"id": name, "data": data} for name, data in world.rare.items()}
        done -= {key for key in done if key[1] == "route"}
        for control, body in page.uses(callbacks, done):
            label = f"{control} on {ID.sub('ID', address)}"
            request = {
                "method": "post",
                "url": CALLBACK,
                "json": body,
                "headers": {"Origin": "http://127.0.0.1"},
            }
            try_as_strangers(world, label, request, faults)
            if (response := send(world, "owner", request, faults, label, keep=True)).status_code == 200:
                page.absorb(response.json())
    reached = {key[0] for key in done}
    missed = [each["inputs"][0]["id"] for each in callbacks if each["output"] not in reached]
    faults += [f"No page of `world.py` brings up {control}" for control in missed]
    assert not faults, "\n".join(dict.fromkeys(faults))


def test_a_link_shows_an_open_session_without_its_answers(world):
    page = world.clients["nobody"].get(f"/shared/{world.link_secret}").text
    assert page.count("1 of 1 targets complete") == 2 and BLIND not in page
