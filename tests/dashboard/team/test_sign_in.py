from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from argon2 import PasswordHasher
from sqlalchemy import select, update

from tests.factories import both_databases, client_of, make_member, secret_of
from topolens.dashboard.guard import COOKIE
from topolens.models.database import transaction
from topolens.models.schema import now
from topolens.models.team import passwords
from topolens.models.team.tables import Invite, Password, SignInAttempt

PASSWORD = "café and more words"


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(time_cost=1, memory_cost=64))


@pytest.fixture
def visitor(database):
    with client_of(None) as made:
        yield made


@pytest.fixture
def invite(client, project):
    return urlsplit(
        client.post(f"/api/v1/projects/{project.id}/invites", json={"role": "editor"}).json()["url"]
    ).path


@pytest.fixture
def member(visitor, invite):
    """The visitor, signed in as a new editor."""
    visitor.post(invite, data={"login": "Second", "name": "Second person", "password": PASSWORD})
    return visitor.get("/api/v1/me").json()


def sign_in(visitor, password=PASSWORD, login="second", query=""):
    return visitor.post(f"/sign-in{query}", data={"login": login, "password": password})


@both_databases
def test_an_invite_makes_one_account_with_its_role(actor, project, visitor, invite, member):
    listed = visitor.get(f"/api/v1/projects/{project.id}/members").json()
    assert [(each["user"]["login"], each["role"]) for each in listed] == [
        ("owner", "owner"),
        ("second", "editor"),
    ]
    assert not member["is_admin"]
    assert actor.session.scalar(select(Password.argon2)).startswith("$argon2id$")
    visitor.cookies.clear()
    assert visitor.post(invite, data={"login": "third", "name": "T", "password": PASSWORD}).status_code == 404


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"login": "OWNER"}, "is taken"),
        ({"login": "a b"}, "without spaces"),
        ({"password": "short"}, "10 to"),
    ],
)
def test_a_refused_form_keeps_the_invite_and_escapes_what_was_typed(visitor, invite, typed, cause):
    form = {"login": "second", "name": '"><b>', "password": PASSWORD}
    refusal = visitor.post(invite, data=form | typed)
    assert (refusal.status_code, cause in refusal.text, "<b>" in refusal.text) == (422, True, False)
    assert visitor.post(invite, data=form).status_code == 303


def test_an_invite_ends_when_it_expires_or_its_author_is_demoted(actor, project, client, visitor, invite):
    actor.session.execute(update(Invite).values(expires_at=now()))
    other = make_member(actor, project, "owner", "second")
    with client_of(other) as theirs:
        second = theirs.post(f"/api/v1/projects/{project.id}/invites", json={"role": "owner"}).json()["url"]
    assert [visitor.get(invite).status_code, visitor.get(second).status_code] == [404, 200]
    client.patch(f"/api/v1/projects/{project.id}/members/{other.user.id}", json={"role": "viewer"})
    assert visitor.get(second).status_code == 404


def test_a_member_who_accepts_an_invite_keeps_the_higher_role(project, client, invite):
    assert client.post(invite).headers["location"] == f"/projects/{project.id}"
    assert client.get(f"/api/v1/projects/{project.id}/members").json()[0]["role"] == "owner"


def test_signing_out_ends_the_session_on_the_server(visitor, member):
    cookie = visitor.cookies[COOKIE]
    visitor.post("/sign-out")
    assert visitor.get("/api/v1/me", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code == 401
    # The same password, as another keyboard composes it.
    answer = sign_in(visitor, PASSWORD.replace("é", "e\u0301"), " SECOND ", "?next=/account")
    assert answer.headers["location"] == "/account"
    assert "httponly" in answer.headers["set-cookie"].lower()
    assert visitor.get("/api/v1/me").json() == member


def test_signing_in_never_leads_to_another_site(visitor, member):
    for destination in ["//localhost:1", "/\\localhost:1", "http://localhost:1", "/%09/localhost:1"]:
        assert sign_in(visitor, query=f"?next={destination}").headers["location"] == "/"


def test_wrong_passwords_are_throttled_for_known_and_unknown_names_alike(actor, visitor, member):
    for login in ("second", "nobody"):
        assert [sign_in(visitor, "wrong", login).status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(visitor).status_code == 429
    assert passwords.authenticate(actor.session, "second", PASSWORD, "another address")
    actor.session.execute(update(SignInAttempt).values(created_at=now() - timedelta(minutes=16)))
    actor.session.commit()
    assert sign_in(visitor).status_code == 303


@both_databases
def test_guesses_sent_at_once_are_throttled_too(database):
    def is_checked(guess):
        try:
            with transaction() as session:
                return passwords.authenticate(session, "owner", str(guess), "here") is None
        except passwords.ThrottledError:
            return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(is_checked, range(24))) <= passwords.MAX_FOR_BOTH


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(visitor, member):
    with client_of(None) as elsewhere:
        sign_in(elsewhere)
        change = {"current": "wrong", "new": "another long one"}
        assert visitor.put("/api/v1/me/password", json=change).status_code == 422
        assert visitor.put("/api/v1/me/password", json=change | {"current": PASSWORD}).status_code == 204
        assert [each.get("/api/v1/me").status_code for each in (visitor, elsewhere)] == [200, 401]
        assert [sign_in(elsewhere, each).status_code for each in (PASSWORD, change["new"])] == [401, 303]


def test_a_reset_link_works_once_and_ends_tokens_and_the_throttle(client, visitor, member):
    token = {
        "Authorization": f"Bearer {visitor.post('/api/v1/me/tokens', json={'name': 'x'}).json()['token']}"
    }
    for _ in range(6):
        sign_in(visitor, "wrong")
    link = client.post(f"/api/v1/admin/users/{member['id']}/reset-link").json()["url"]
    assert visitor.get(link.replace("/reset", "")).headers.get("set-cookie") is None
    assert [visitor.post(link, data={"password": "a brand new one"}).status_code for _ in range(2)] == [
        303,
        404,
    ]
    assert visitor.get("/api/v1/me", headers=token).status_code == 401
    assert [sign_in(visitor, each).status_code for each in (PASSWORD, "a brand new one")] == [401, 303]


def test_a_disabled_account_is_shut_out_until_it_is_enabled(actor, client, visitor, member):
    client.patch(f"/api/v1/admin/users/{member['id']}", json={"is_disabled": True})
    assert [visitor.get("/api/v1/me").status_code, sign_in(visitor).status_code] == [401, 401]
    client.patch(f"/api/v1/admin/users/{member['id']}", json={"is_disabled": False, "is_admin": True})
    assert sign_in(visitor).status_code == 303
    assert visitor.patch(f"/api/v1/admin/users/{actor.user.id}", json={"is_admin": False}).status_code == 422


def test_a_revoked_token_stops_working(client):
    [token] = client.get("/api/v1/me/tokens").json()
    assert client.delete(f"/api/v1/me/tokens/{token['id']}").status_code == 204
    assert client.get("/api/v1/me").status_code == 401


def test_a_sign_in_link_works_once(actor, visitor):
    link = f"/sign-in/{secret_of(actor, 'link')}"
    assert visitor.get(link).status_code == 303
    visitor.cookies.clear()
    assert visitor.get(link).status_code == 401
