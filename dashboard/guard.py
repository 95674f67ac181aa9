"""What every request passes first: language, the Host and origin checks, sign-in, and security headers."""

import ipaddress
import socket
from contextvars import ContextVar
from urllib.parse import quote, urlsplit

from dash import Dash
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import Message, Receive, Scope, Send

from topolens import settings
from topolens.i18n import LANGUAGES, _, language, negotiate
from topolens.models.database import transaction
from topolens.models.team import accounts

COOKIE = "topolens_session"
LANGUAGE_COOKIE = "topolens_language"
PUBLIC = ("/sign-in/", "/sign-out/", "/invite/", "/shared/", "/assets/", "/_dash-component-suites/")
MAX_PUBLIC_BYTES = 1 << 16  # what someone who is not signed in may send
POLICY = (
    "default-src 'self'; script-src 'self' {hashes}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

signed_in_user: ContextVar[str] = ContextVar("signed_in_user")


def identify(request: HTTPConnection) -> str | None:
    scheme, _space, secret = request.headers.get("authorization", "").partition(" ")
    with transaction() as session:
        if scheme.lower() == "bearer":
            return accounts.identify(session, secret.strip(), "token")
        return accounts.identify(session, request.cookies.get(COOKIE, ""), "session")


def _language(request: HTTPConnection) -> str:
    chosen = request.cookies.get(LANGUAGE_COOKIE, "")
    return chosen if chosen in LANGUAGES else negotiate(request.headers.get("accept-language", ""))


def _is_cross_site(request: HTTPConnection) -> bool:
    # Cookies ignore ports, so SameSite alone would trust every other server on this host.
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin not in (None, settings.public_url()) and urlsplit(origin).netloc != request.url.netloc


def _is_short(request: HTTPConnection) -> bool:
    length = request.headers.get("content-length", "0")
    known = "transfer-encoding" not in request.headers and length.isdecimal()
    return known and int(length) <= MAX_PUBLIC_BYTES


def _caching(scope: Scope, status: int) -> str:
    if not scope["path"].startswith("/assets/") or status >= 400:
        return "no-store"
    if scope["query_string"].startswith(b"m="):  # Dash puts the file's time in its address
        return "max-age=31536000, immutable"
    lasting = ("/assets/vendor/", "/assets/icon.svg")  # browsers want the icon at each change of address
    return "max-age=86400" if scope["path"].startswith(lasting) else "no-cache"


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Guard:
    def __init__(self, dash: Dash, host: str) -> None:
        self.dash = dash
        self.hosts = {
            "localhost",
            host.lower(),
            socket.gethostname().lower(),
            urlsplit(settings.public_url() or "").hostname,
        }
        self.policy = POLICY.format(hashes=" ".join(dash.csp_hashes()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.dash.server(scope, receive, send)
        if scope["type"] == "websocket":  # no page uses one
            return await send({"type": "websocket.close", "code": 1008})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", self.policy)
                headers.setdefault("Cache-Control", _caching(scope, message["status"]))
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        request = HTTPConnection(scope)
        language.set(_language(request))
        app = await self._answer(request) or self.dash.server
        await app(scope, receive, send_with_headers)

    async def _answer(self, request: HTTPConnection) -> Response | None:
        """The response, if the request goes no further."""
        path, reads = request.scope["path"], request.scope["method"] in ("GET", "HEAD")
        if path == "/health":
            return JSONResponse({"status": "ok"})
        if not self._is_own_host(request.headers.get("host", "")):
            return _refusal(
                400, _("This host name is unknown. Set TOPOLENS_PUBLIC_URL to the server's address.")
            )
        if not reads and _is_cross_site(request):
            return _refusal(403, _("Requests from other sites are refused."))
        if f"{path}/".startswith(PUBLIC):
            return None if reads or _is_short(request) else _refusal(413, _("This request is too long."))
        if user_id := await run_in_threadpool(identify, request):
            signed_in_user.set(user_id)
            return None
        if reads and not path.startswith(("/api/", "/_")):
            wanted = quote(f"{path}?{request.url.query}".rstrip("?"), safe="")
            return RedirectResponse(f"/sign-in?next={wanted}", 303)
        return _refusal(401, _("Sign in, or send an API token as “Authorization: Bearer …”."))

    def _is_own_host(self, header: str) -> bool:
        """DNS rebinding needs a name, so any bare address will do."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            return name in self.hosts or ipaddress.ip_address(name) is not None
        except ValueError:
            return False
