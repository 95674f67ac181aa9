"""Assemble the web app: Dash on FastAPI, behind one guard."""

from functools import cache
from pathlib import Path
from typing import Any

from dash import Dash
from fastapi import FastAPI
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp

from topolens.dashboard import shell
from topolens.dashboard.guard import Guard, signed_in_user
from topolens.dashboard.http import add_error_handlers, explain_unexpected, no_such_route
from topolens.errors import NotFoundError
from topolens.features import feature_modules
from topolens.i18n import _, language

INDEX = """<!DOCTYPE html>
<html lang="{%language%}">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">
<script src="/assets/theme.js"></script>{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


class _Dash(Dash):
    def interpolate_index(self, **parts: Any) -> str:
        if signed_in_user.get(None) is None:  # Dash answers every unknown path, even under a public prefix
            raise NotFoundError(_("There is no page at this address."))
        return super().interpolate_index(**parts).replace("{%language%}", language.get())


@cache
def dash_app() -> Dash:
    """Made once, because Dash's callbacks register globally."""
    server = FastAPI(
        title="Topolens", version="1", openapi_url="/api/v1/openapi.json", docs_url=None, redoc_url=None
    )
    add_error_handlers(server)
    for module in feature_modules("topolens.dashboard", "api"):
        server.include_router(module.router, prefix="/api/v1")
    server.add_api_route("/api/{path:path}", no_such_route, include_in_schema=False)  # Dash would answer 200
    for module in feature_modules("topolens.dashboard", "pages"):
        if router := getattr(module, "router", None):  # plain pages that work without Dash, such as sign-in
            server.include_router(router, include_in_schema=False)
    app = _Dash(
        __name__,
        server=server,
        title="Topolens",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(Path(__file__).parent / "assets"),
        assets_ignore=r"bootstrap\.min\.css|theme\.js",  # both must come before our own styles
        external_stylesheets=["/assets/vendor/bootstrap.min.css"],
        suppress_callback_exceptions=True,
        enable_mcp=False,
        shared_storage=None,
        add_log_handler=False,
    )
    app.layout = shell.root()
    return app


def create_app(host: str = "127.0.0.1") -> ASGIApp:
    return ServerErrorMiddleware(
        Guard(dash_app(), host), explain_unexpected
    )  # the guard reads the database too
