"""Every route, page and callback of the app, as people who should get nothing from them.

All three are read from the app's own tables, so new ones are covered. Someone outside a project must get the
same answer as if its ids did not exist, and neither they nor a viewer may change a row of it. Nobody may be
shown an answer of an open session. If a new route fails here with 422 or 404, name its values in `world`.
"""

import io
import json
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from tests.causal_models import causal_model
from tests.dashboard.permissions.callbacks import ID, Page
from tests.dashboard.permissions.routes import requests
from tests.dashboard.permissions.watch import Watch
from tests.factories import client_of, example_model, finish, make_member, make_project, the_owner
from tests.study import make_session, make_study
from topolens.dashboard.app import dash_app
from topolens.dashboard.routing import PAGES
from topolens.migrations.upgrade import upgrade
from topolens.models.boards import links
from topolens.models.runs import runs
from topolens.models.sessions import answers, sessions
from topolens.models.team import members
from topolens.workers.kind import page_of
from topolens.workers.provenance.reproducing import reproduce
from topolens.workers.submit import submit

BLIND = "a blind answer"
# Looking leaves these traces: a selection, a step in one's trail, and being present in a session.
TRACES = ("targets", "activity", "session_presences")
CALLBACK = "/_dash-update-component"


def populate(actor):
    project = make_project(actor)
    study = make_study(actor, project)
    blind = make_session(actor, project, study.target, {study.colleague: BLIND})
    answers.save_draft(study.colleague, blind.items[0].id, [BLIND])
    sessions.set_members(actor, blind.id, [actor.user.id, study.colleague.user.id])
    plan = sessions.Plan(
        name="Labels", questions=[{"kind": "label", "prompt": "?"}], members=[actor.user.id], answers_needed=1
    )
    unsettled = sessions.create(actor, project.id, plan, {study.target: None})
    sessions.close(actor, unsettled.id)
    corpus, graph, text = runs.inputs(actor.session, study.embedding)["corpus"], study.graph, "The cat sat"
    attribution = finish(
        actor, project, "attribution", prompt=text, model=causal_model(), steps=2, new_tokens=2
    )
    tuning = submit(
        actor, project.id, "tuning", {"corpus": corpus.id, "label": "sense", "model": example_model()}
    )
    known = {
        "project_id": project.id,
        **dict.fromkeys(["run_id", "other_id", "subject_id", "graph", "first", "second", "result"], graph.id),
        **dict.fromkeys(["target_id", "element"], study.target.id),
        **dict.fromkeys(["space", "collection", "file"], graph.id),
        **{name: [attribution.id] for name in ("attributions", "graphs")},
        "corpus": corpus.id,
        "embedding": study.embedding.id,
        "explanation": study.explanation.id,
        "note_id": study.finding.id,
        "session_id": study.session.id,
        "item_id": blind.items[0].id,
        "board_id": study.board.id,
        "tile_id": study.board.tiles[0].id,
        "link_id": links.create(actor, study.board.id)[0].id,
        "invite_id": members.invite(actor, project.id, "owner")[0].id,
        "reproduction_id": reproduce(actor, corpus).id,
        "user_id": study.colleague.user.id,
        "members": [study.colleague.user.id],
        "path": f"/projects/{project.id}",
        "url": f"/projects/{project.id}",
    }
    special = {
        "^/api/v1/embeddings/": {"run_id": study.embedding.id},
        "^/api/v1/corpora/": {"run_id": corpus.id},
        "/files/": {"name": "graph"},
        "/runs/tuning|/model$": {"run_id": tuning.id},
    }
    made = [corpus, graph, study.explanation, attribution, tuning]
    pages = [page_of(run) for run in made] + [sessions.url_of(blind), sessions.url_of(unsettled)]
    pages += [f"{sessions.url_of(blind)}/queue?item={blind.items[0].id}"]
    set_by_scripts = {
        "mapper-view": {"graph": graph.id, "select": "node:0"},
        '"part":"asked"': {"note": study.finding.id, "do": "delete"},
        "queue-wanted": {"item": blind.items[0].id},
    }
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("TOPOLENS_HOME", str(tmp_path_factory.mktemp("walked")))
        upgrade()
        with the_owner() as actor:
            made = populate(actor)
            people = {"owner": actor, "viewer": make_member(actor, made.project, "viewer")}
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


def send(world, who, request, faults, label):
    """The response. Whatever it changed is judged and undone, except for rows that the owner adds."""
    response = world.clients[who].request(**request)
    if BLIND in readable(response):
        faults.append(f"{label}: shows {who} a blind answer")
    changes = world.watch.changes()
    if who == "owner" and changes and not changes & world.watch.rows:
        world.watch.keep()
    elif changes:
        guarded = world.guarded if who != "owner" else set()
        for table, row in changes:
            allowed = who == "viewer" and (
                table in TRACES or (table == "memberships" and world.viewer in row)
            )
            if not allowed and (guarded & set(ID.findall(row)) or (guarded and table == "approved_models")):
                faults.append(f"{label}: lets {who} change {table}")
        world.watch.undo()
    return response


def try_as_strangers(world, label, request, faults):
    """The viewer's response."""
    world.guarded = {
        each for table, row in world.watch.rows if table != "credentials" for each in ID.findall(row)
    }
    world.guarded -= world.theirs
    text = json.dumps(request)
    # The neighbour also names a project of their own, along with things from the other.
    for who, sent in (
        ("outsider", text),
        ("neighbour", text),
        ("neighbour", text.replace(world.project.id, world.elsewhere)),
    ):
        unknown = ID.sub(lambda found: found[0][::-1] if found[0] in world.guarded else found[0], sent)
        response = send(world, who, json.loads(sent), faults, label)
        if unknown != sent:
            control = send(world, who, json.loads(unknown), faults, label)
            if ID.sub("", readable(response)) != ID.sub("", readable(control)):
                faults.append(f"{label}: tells {who} something: {response.text[:150]}")
    if world.clients["nobody"].request(**request).status_code != 401:
        faults.append(f"{label}: needs no sign-in")
    return send(world, "viewer", request, faults, label)


def test_every_route(world):
    faults = []
    for label, request in requests(dash_app().server.openapi(), world.known, world.special):
        as_viewer = try_as_strangers(world, label, request, faults)
        as_outsider = send(world, "outsider", request, faults, label)
        if ID.search(json.dumps(request)) or "/admin/" in label:
            if as_outsider.status_code not in (403, 404):
                faults.append(
                    f"{label}: gives an outsider {as_outsider.status_code} {as_outsider.text[:150]}"
                )
            if as_viewer.status_code == 404:  # so the request may have missed what it should try
                faults.append(f"{label}: gives a viewer 404 {as_viewer.text[:150]}")
        if request["method"] == "get":
            send(world, "owner", request, faults, label)
    assert not faults, "\n".join(dict.fromkeys(faults))


def test_every_page_and_callback(world):
    listed = world.clients["owner"].get("/_dash-dependencies").json()
    callbacks, faults, done = [each for each in listed if not each["clientside_function"]], [], set()
    query = urlencode({name: world.known[name] for name in ("graph", "first", "second")})
    for address in [*world.pages, *(f"{page.path.format(**world.known)}?{query}" for page in PAGES)]:
        path, _mark, query_string = address.partition("?")
        page = Page(world.set_by_scripts)
        page.components = {
            "shell": {"id": "shell"},
            "route": {"id": "route", "data": {"path": path, "query": query_string}},
        }
        done -= {key for key in done if key[1] == "route"}
        for control, body in page.uses(callbacks, done):
            label, request = (
                f"{control} on {ID.sub('ID', path)}",
                {"method": "post", "url": CALLBACK, "json": body},
            )
            try_as_strangers(world, label, request, faults)
            if (response := send(world, "owner", request, faults, label)).status_code == 200:
                page.absorb(response.json())
    reached = {key[0] for key in done}
    print(
        len(callbacks),
        len(reached),
        len(done),
        [each["inputs"][0] for each in callbacks if each["output"] not in reached],
    )
    assert not faults, "\n".join(dict.fromkeys(faults))
