"""Signing in and out: by password, by a one-time link, after a reset, or with an invite."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import RedirectResponse, Response

from topolens import settings
from topolens.dashboard.guard import COOKIE, identify
from topolens.dashboard.team.plain import Field, plain_page
from topolens.errors import InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.team import accounts, members, passwords, projects
from topolens.models.team.actor import acting_as
from topolens.models.team.tables import User

router = APIRouter()

Typed = Annotated[str, Form()]


def _signed_in(request: Request, user_id: str, destination: str) -> Response:
    with transaction() as session:
        accounts.spend(session, request.cookies.get(COOKIE, ""), "session")
        cookie = accounts.issue(session, user_id, "session")
    # Browsers read "//host" and "/\host" as another site.
    response = RedirectResponse(destination if re.fullmatch(r"/(?!/)[^\s\\]*", destination) else "/", 303)
    secure = (settings.public_url() or str(request.url)).startswith("https:")
    lifetime = int(accounts.LIFETIMES["session"].total_seconds())
    response.set_cookie(COOKIE, cookie, max_age=lifetime, httponly=True, samesite="lax", secure=secure)
    return response


def _sign_in_page(login: str = "", error: str = "", status: int = 200) -> Response:
    fields = [
        Field("login", _("User name"), "username", login),
        Field("password", _("Password"), "current-password"),
    ]
    footnote = _(
        "Forgot your password? Ask an admin for a reset link. "
        "If you run this server, the command “topolens sign-in-link” prints a link that signs you in."
    )
    return plain_page(
        _("Sign in"), fields=fields, button=_("Sign in"), footnote=footnote, error=error, status=status
    )


def _dead_link(error: Exception) -> Response:
    return plain_page(_("This link does not work"), str(error), link=(_("Sign in"), "/sign-in"), status=404)


def _new_password() -> Field:
    label = _("New password, of at least {least} characters").format(least=passwords.MIN_LENGTH)
    return Field("password", label, "new-password")


@router.get("/sign-in")
def sign_in_form() -> Response:
    return _sign_in_page()


@router.post("/sign-in")
def sign_in(
    request: Request, login: Typed = "", password: Typed = "", to: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    try:
        with transaction() as session:
            user = passwords.authenticate(
                session, login, password, request.client.host if request.client else ""
            )
    except passwords.ThrottledError as error:
        return _sign_in_page(login, str(error), 429)
    if user is None:
        return _sign_in_page(login, _("The user name or the password is wrong."), 401)
    return _signed_in(request, user.id, to)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    with transaction() as session:
        accounts.spend(session, request.cookies.get(COOKIE, ""), "session")
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE)
    return response


@router.get("/sign-in/{secret}")
def follow_link(request: Request, secret: str) -> Response:
    with transaction() as session:
        user_id = accounts.spend(session, secret, "link")
    if not user_id:
        if identify(request):
            return RedirectResponse("/", 303)
        error = _("This link has been used or has expired.")
        return plain_page(
            _("This link does not work"),
            _("To get a new one, run “topolens sign-in-link” where the server runs."),
            error=error,
            link=(_("Sign in with a password"), "/sign-in"),
            status=401,
        )
    with acting_as(user_id) as actor:
        joined = projects.memberships(actor)
    # A newcomer's one project is the example, and its graph is the best welcome.
    return _signed_in(
        request, user_id, f"/projects/{joined[0].project_id}/mapper" if len(joined) == 1 else "/"
    )


def _reset_page(secret: str, error: str = "") -> Response:
    try:
        with transaction() as session:
            user = passwords.awaiting_reset(session, secret)
    except NotFoundError as gone:
        return _dead_link(gone)
    lead = _("For the user name “{login}”. Its other browsers are signed out, and its API tokens end.")
    return plain_page(
        _("Choose a new password"),
        lead.format(login=user.login),
        fields=[_new_password()],
        button=_("Save and sign in"),
        error=error,
        status=422 if error else 200,
    )


@router.get("/sign-in/reset/{secret}")
def reset_form(secret: str) -> Response:
    return _reset_page(secret)


@router.post("/sign-in/reset/{secret}")
def reset_password(request: Request, secret: str, password: Typed = "") -> Response:
    try:
        with transaction() as session:
            user = passwords.reset(session, secret, password)
    except (InputError, NotFoundError) as error:
        return _reset_page(secret, str(error))
    return _signed_in(request, user.id, "/")


def _invite_page(request: Request, secret: str, login: str = "", name: str = "", error: str = "") -> Response:
    user_id = identify(request)
    try:
        with transaction() as session:
            invite = members.invite_with(session, secret)
            title = _("Join “{project}”").format(project=invite.project.name)
            lead = _("{name} has invited you, with the role {role}.")
            lead = lead.format(name=invite.author.name, role=_(projects.ROLE_NAMES[invite.role]))
            user = user_id and session.get_one(User, user_id)
    except NotFoundError as gone:
        return _dead_link(gone)
    if user:
        footnote = _("If the link is meant for someone else, pass it on unused: it works once.")
        return plain_page(title, lead, button=_("Join as {name}").format(name=user.name), footnote=footnote)
    fields = [
        Field("name", _("Your name, as colleagues will see it"), "name", name),
        Field("login", _("User name, for signing in"), "username", login),
        _new_password(),
    ]
    return plain_page(
        title,
        lead,
        fields=fields,
        button=_("Create account and join"),
        link=(_("I already have an account"), f"/sign-in?next=/invite/{secret}"),
        error=error,
        status=422 if error else 200,
    )


@router.get("/invite/{secret}")
def invite_form(request: Request, secret: str) -> Response:
    return _invite_page(request, secret)


@router.post("/invite/{secret}")
def accept_invite(
    request: Request, secret: str, login: Typed = "", name: Typed = "", password: Typed = ""
) -> Response:
    try:
        if user_id := identify(request):
            with acting_as(user_id) as actor:
                return RedirectResponse(f"/projects/{members.join(actor, secret)}", 303)
        with transaction() as session:
            user, project_id = members.join_as_new(session, secret, login, name, password)
    except (InputError, NotFoundError) as error:
        return _invite_page(request, secret, login, name, str(error))
    return _signed_in(request, user.id, f"/projects/{project_id}")
