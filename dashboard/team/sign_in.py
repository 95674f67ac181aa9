"""The plain pages that a signed-out visitor can reach."""

from html import escape

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from topolens import settings
from topolens.dashboard.guard import COOKIE
from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.team import accounts, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User

router = APIRouter()

FRAME = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Topolens</title><link rel="icon" href="/assets/icon.svg">
<link rel="stylesheet" href="/assets/vendor/bootstrap.min.css">
<link rel="stylesheet" href="/assets/base.css"></head>
<body><main class="empty-state"><section class="panel"><h1>{title}</h1><p>{advice}</p>
<code>topolens sign-in-link</code></section></main></body></html>"""


def _plain(title: str, status: int = 200) -> Response:
    advice = _("To get a new one-time link, run this where the server runs:")
    return HTMLResponse(FRAME.format(title=escape(title), advice=escape(advice)), status)


@router.get("/sign-in")
def sign_in() -> Response:
    return _plain(_("Sign in to Topolens"))


@router.get("/sign-in/{secret}")
def follow_link(request: Request, secret: str) -> Response:
    with transaction() as session:
        if not (user_id := accounts.spend(session, secret, "link")):
            return _plain(_("This link has been used or has expired"), 401)
        cookie = accounts.issue(session, user_id, "session")
        joined = projects.memberships(Actor(session, session.get_one(User, user_id)))
    # A newcomer's one project is the example, and its graph is the best welcome.
    response = RedirectResponse(f"/projects/{joined[0].project_id}/mapper" if len(joined) == 1 else "/", 303)
    secure = (settings.public_url() or str(request.url)).startswith("https:")
    lifetime = int(accounts.LIFETIMES["session"].total_seconds())
    response.set_cookie(COOKIE, cookie, max_age=lifetime, httponly=True, samesite="lax", secure=secure)
    return response
