"""What the HTTP routes share."""

import logging
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote

from dash.exceptions import PreventUpdate
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp, Receive, Scope, Send

from topolens.dashboard.guard import signed_in_user
from topolens.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import storage_problem
from topolens.models.team.actor import Actor, acting_as

log = logging.getLogger(__name__)

STATUSES = {InputError: 422, NotFoundError: 404, ForbiddenError: 403, ConflictError: 409}


def _actor(documented: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Iterator[Actor]:
    with acting_as(signed_in_user.get()) as actor:
        yield actor


# The function scope commits before the response is sent, so what is acknowledged is stored.
SignedIn = Annotated[Actor, Depends(_actor, scope="function")]


def attachment(name: str) -> dict[str, str]:
    """The header that makes a browser save the response under this name."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def download(data: bytes, name: str, media_type: str) -> Response:
    return Response(data, headers=attachment(name), media_type=media_type)


def no_such_route() -> None:
    raise NotFoundError(_("There is no such route. /api/v1/openapi.json lists them."))


def unexpected(error: Exception) -> str:
    return storage_problem(error) or _(
        "Something went wrong on the server; its log has the details. Try again."
    )


def explain_unexpected(request: Request, error: Exception) -> Response:
    if problem := storage_problem(error):  # a page that was opened meanwhile comes back by itself
        return JSONResponse({"detail": problem}, 503, {"Refresh": "5", "Retry-After": "5"})
    return JSONResponse({"detail": unexpected(error)}, 500)


class _Explaining:
    """Lies inside Dash's middleware, which would swallow the error without a word in the log."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except PreventUpdate:
            raise
        except Exception as error:
            log.exception("A request failed")
            await explain_unexpected(Request(scope), error)(scope, receive, send)


def add_error_handlers(server: FastAPI) -> None:
    def explain(request: Request, error: Exception) -> Response:
        status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"detail": str(error)}, status)

    def explain_invalid(request: Request, error: Exception) -> Response:
        assert isinstance(error, RequestValidationError)
        causes = (
            f"{'.'.join(map(str, each['loc'][1:])) or each['loc'][0]}: {each['msg']}"
            for each in error.errors()
        )
        return JSONResponse({"detail": "; ".join(causes)}, 422)

    server.add_middleware(_Explaining)
    for kind in STATUSES:
        server.add_exception_handler(kind, explain)
    server.add_exception_handler(RequestValidationError, explain_invalid)
