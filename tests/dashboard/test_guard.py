import pytest
from starlette.websockets import WebSocketDisconnect

from tests.factories import client_of, secret_of
from topolens.dashboard.guard import COOKIE


@pytest.fixture
def visitor(database):
    with client_of(None) as made:
        yield made


def test_dashs_own_routes_need_a_sign_in(visitor):
    for path in ("/_dash-layout", "/_dash-dependencies", "/_reload-hash", "/api/v1/openapi.json"):
        assert visitor.get(path).status_code == 401
    assert visitor.get("/account?a=b").headers["location"] == "/sign-in?next=%2Faccount%3Fa%3Db"
    assert [visitor.get(path).status_code for path in ("/health", "/assets/base.css", "/sign-in")] == [
        200
    ] * 3


def test_only_assets_whose_address_changes_with_them_are_kept_for_good(visitor):
    paths = ("/assets/base.css?m=1", "/assets/base.css", "/assets/absent.css?m=1", "/sign-in?m=1")
    kept = [visitor.get(path).headers["cache-control"] for path in paths]
    assert kept == ["max-age=31536000, immutable", "no-cache", "no-store", "no-store"]


def test_a_public_prefix_does_not_open_what_follows_it(visitor):
    for prefix in ("/sign-in", "/invite/x", "/shared/x", "/assets/%2e%2e"):
        assert "props" not in visitor.get(f"{prefix}/_dash-layout").text
        assert visitor.post(f"{prefix}/_dash-update-component", json={}).status_code in (404, 405)


def test_websockets_are_closed_even_to_the_owner(client):
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("ws://127.0.0.1/_dash-ws-callback"):
        pass


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_cannot_write(actor, visitor, headers):
    visitor.cookies.set(COOKIE, secret_of(actor, "session"))
    for path in ("/api/v1/projects", "/_dash-update-component", "/sign-in", "/sign-out"):
        assert visitor.post(path, json={"name": "x"}, headers=headers).status_code == 403
    own = {"Origin": "http://127.0.0.1"}
    assert visitor.post("/api/v1/projects", json={"name": "x"}, headers=own).status_code == 201


def test_only_known_host_names_are_served(actor, client, monkeypatch):
    named = {"Host": "lab.invalid"}
    assert client.get("/api/v1/me", headers=named).status_code == 400
    monkeypatch.setenv("TOPOLENS_PUBLIC_URL", "https://lab.invalid")
    with client_of(actor) as configured:
        assert configured.get("/api/v1/me", headers=named).status_code == 200
        assert "Secure" in configured.get(f"/sign-in/{secret_of(actor, 'link')}").headers["set-cookie"]


def test_each_kind_of_secret_works_only_as_what_it_is(actor, visitor):
    for kind in ("link", "reset", "session"):
        assert (
            visitor.get(
                "/api/v1/me", headers={"Authorization": f"Bearer {secret_of(actor, kind)}"}
            ).status_code
            == 401
        )


def test_a_visitor_cannot_send_much(visitor):
    assert visitor.post("/sign-in", data={"login": "x" * 100_000}).status_code == 413
    assert visitor.post("/sign-in", content=iter([b"login=x"])).status_code == 413
