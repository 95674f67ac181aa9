import json
import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from tests.factories import client_of, make_member, make_project
from tests.study import make_finding, make_session, make_upload
from topolens.errors import ConflictError, ForbiddenError, NotFoundError
from topolens.models.boards import boards, links
from topolens.models.notes import notes
from topolens.models.provenance import log
from topolens.models.schema import now
from topolens.models.team.tables import Membership


def shown(page):
    return json.loads(re.search(r'<script id="board-data"[^>]*>(.*?)</script>', page)[1])


def test_a_board_is_private_until_it_is_shared(actor, project):
    author, editor, viewer = (make_member(actor, project, role) for role in ("annotator", "editor", "viewer"))
    board = boards.create(author, project.id, "Half-baked")
    actor.session.commit()
    assert [boards.visible(each, project.id) for each in (author, actor, editor)] == [[board], [board], []]
    assert "Half-baked" not in str([entry.facts for entry in log.search(viewer, project.id)])
    with pytest.raises(NotFoundError):
        boards.get(editor, board.id)

    boards.change(author, board.id, shared=True)
    boards.pin(editor, board.id, None, caption="Hello")
    assert boards.get(viewer, board.id).tiles[0].caption == "Hello"
    for refused in (lambda: boards.unpin(viewer, board.tiles[0].id), lambda: links.create(author, board.id)):
        with pytest.raises(ForbiddenError):
            refused()
    links.create(editor, board.id)
    with pytest.raises(ForbiddenError):
        boards.pin(author, board.id, None, caption="Now public")


def test_arranging_resizing_and_captions(actor, project, client):
    board = client.post(f"/api/v1/projects/{project.id}/boards", json={"title": "Senses"}).json()
    path, target = f"/api/v1/boards/{board['id']}", make_upload(actor, project)[1]
    first, second = (
        client.post(f"{path}/tiles", json=body).json()["id"]
        for body in ({"target_id": target.id}, {"caption": "Text"})
    )
    client.patch(f"/api/v1/tiles/{first}", json={"width": 4, "height": 300, "caption": "The file"})
    tiles = client.patch(path, json={"order": [second, first]}).json()["tiles"]
    assert [(each["caption"], each["width"], each["height"]) for each in tiles] == [
        ("Text", 12, 0),
        ("The file", 4, 300),
    ]

    foreign = make_upload(actor, make_project(actor))[1]
    assert client.post(f"{path}/tiles", json={"target_id": foreign.id}).status_code == 422
    assert client.patch(f"/api/v1/tiles/{first}", json={"width": 13}).status_code == 422
    assert client.patch(path, json={"order": [first]}).status_code == 409
    with pytest.raises(ConflictError):
        boards.replace_caption(actor, first, "What it said before", "Mine")
    actor.session.rollback()
    assert client.delete(f"/api/v1/tiles/{first}").status_code == 204
    assert client.get(path).json()["tiles"] == tiles[:1]
    assert client.delete(path).status_code == 204
    assert client.get(path).status_code == 404


def test_a_links_holder_gets_the_pinned_data_and_nothing_else(actor, project, client):
    target = make_upload(actor, project)[1]
    pinned, deleted = (
        make_finding(actor, target, "</script><b>Pinned"),
        make_finding(actor, target, "Withdrawn"),
    )
    make_finding(actor, target, "Unpinned")
    board = boards.create(actor, project.id, "<i>Senses")
    for subject in (pinned, deleted, make_session(actor, project, target, {actor: "Blind"})):
        boards.pin(actor, board.id, subject)
    notes.delete(actor, deleted.id)
    actor.session.commit()
    path = urlsplit(client.post(f"/api/v1/boards/{board.id}/links", json={}).json()["url"]).path

    with client_of(None) as visitor:
        response = visitor.get(path)
        data = shown(response.text)
        text = json.dumps(data["_dash-layout"])
        assert "</script><b>Pinned" in text and "1 of 1 answers" in text
        assert not any(word in text for word in ("Unpinned", "Withdrawn", "Blind", project.name))
        assert "<i>Senses" not in response.text
        assert all(each["clientside_function"] for each in data["_dash-dependencies"])
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert not response.cookies
        bearer = {"Authorization": f"Bearer {path.rpartition('/')[2]}"}
        assert visitor.get(f"/api/v1/boards/{board.id}", headers=bearer).status_code == 401
        assert visitor.post("/_dash-update-component", headers=bearer, json={}).status_code == 401
    assert [each["url"] for each in client.get(f"/api/v1/boards/{board.id}/links").json()] == [None]


@pytest.mark.parametrize("end", ["revoked", "expired", "demoted", "disabled", "deleted"])
def test_a_link_ends(actor, project, end):
    editor = make_member(actor, project, "editor")
    board = boards.create(editor, project.id, "Senses")
    link, secret = links.create(editor, board.id)
    assert links.follow(actor.session, secret) is link
    {
        "revoked": lambda: links.revoke(actor, board.id, link.id),
        "expired": lambda: setattr(link, "expires_at", now() - timedelta(seconds=1)),
        "demoted": lambda: setattr(
            actor.session.get(Membership, (project.id, editor.user.id)), "role", "viewer"
        ),
        "disabled": lambda: setattr(editor.user, "is_disabled", True),
        "deleted": lambda: boards.delete(editor, board.id),
    }[end]()
    actor.session.commit()
    with client_of(None) as visitor:
        response = visitor.get(f"/shared/{secret}")
    assert (response.status_code, "Senses" in response.text) == (404, False)
