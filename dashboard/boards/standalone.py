"""A board as one HTML page that holds its data and its code, and may make no request at all.

It is the exported file, and also what a link's holder gets, who thus never reaches a callback or the API.
"""

import json
import re
import secrets
from base64 import b64encode
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from dash import _callback, _dash_renderer, get_app, html
from dash._utils import to_json
from dash.development.base_component import ComponentRegistry

from topolens.dashboard.boards.grid import grid
from topolens.dashboard.team.secret_box import full_link
from topolens.dashboard.widgets import heading, moment
from topolens.i18n import _, language
from topolens.models.boards.tables import Board
from topolens.models.schema import now
from topolens.models.team.actor import Actor

ASSETS = Path(__file__).parents[1] / "assets"
POLICY = (
    "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data: blob:; "
    "font-src data:; base-uri 'none'; form-action 'none'"
)
PAGE = """<!DOCTYPE html>
<html lang="{language}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex"><meta name="referrer" content="no-referrer">
<title>{title}</title><link rel="icon" href="data:,"><style>{styles}</style></head>
<body><div id="react-entry-point"></div>
<script id="_dash-config" type="application/json">{config}</script>
<script id="board-data" type="application/json">{data}</script>
{scripts}
<script nonce="{nonce}">new DashRenderer();</script></body></html>"""

# By library or component: the scripts that it needs, each as a package and a path.
_SHARED = ("dash", "dcc/dash_core_components-shared.js"), ("dash", "dcc/async-datepicker.js")
_NEEDS = {
    "dash_html_components": [("dash", "html/dash_html_components.min.js")],
    "dash_core_components": [("dash", "dcc/dash_core_components.js")],
    "dash_bootstrap_components": [
        ("dash_bootstrap_components", "_components/dash_bootstrap_components.min.js")
    ],
    "dash_cytoscape": [("dash_cytoscape", "dash_cytoscape.min.js")],
    "Graph": [("plotly", "package_data/plotly.min.js"), *_SHARED, ("dash", "dcc/async-graph.js")],
}


@cache
def _data_url(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(path.read_bytes()).decode()}"


@cache
def _styles() -> str:
    sheets = [ASSETS / "vendor" / "bootstrap.min.css", *sorted(ASSETS.glob("*.css"))]
    text = "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return re.sub(r"vendor/[\w-]+\.woff2", lambda found: _data_url(ASSETS / found[0], "font/woff2"), text)


def _scripts(used: set[str]) -> list[Path]:
    react = [
        ("dash", path)
        for each in _dash_renderer._js_dist_dependencies
        for path in each["relative_package_path"]["prod"]
    ]
    components = [script for name, scripts in _NEEDS.items() if name in used for script in scripts]
    wanted = dict.fromkeys([*react, ("dash", "dash-renderer/build/dash_renderer.min.js"), *components])
    return [*(Path(str(files(package) / path)) for package, path in wanted), *sorted(ASSETS.glob("*.js"))]


def _embedded(value: Any) -> str:
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _detached(layout: Any, origin: str) -> tuple[Any, set[str]]:
    """The layout as JSON with links that work from a file, and the libraries and components that it uses."""
    used: set[str] = set()

    def visit(found: dict[str, Any]) -> dict[str, Any]:
        if found.keys() == {"type", "namespace", "props"}:
            used.update((found["namespace"], found["type"]))
            if str(found["props"].get("href")).startswith("/"):
                found["props"]["href"] = full_link(origin, found["props"]["href"])
        return found

    return json.loads(to_json(layout), object_hook=visit), used


def standalone(actor: Actor, board: Board, origin: str) -> tuple[str, str]:
    """The page and its content security policy."""
    lead = _("A read-only board from Topolens, as of {time}. Its links need an account.").format(
        time=moment(now())
    )
    layout, used = _detached(
        html.Main([heading(board.title, lead), grid(actor, board)], className="board-page"), origin
    )
    # Dash moves its list of callbacks to the app at the first request.
    callbacks = [*get_app()._callback_list, *_callback.GLOBAL_CALLBACK_LIST]
    data = {
        "_dash-layout": layout,
        "_dash-dependencies": [each for each in callbacks if each.get("clientside_function")],
    }
    config = {
        "requests_pathname_prefix": "/",
        "suppress_callback_exceptions": True,
        "serve_locally": True,
        "update_title": None,
        "children_props": ComponentRegistry.children_props,
    }
    nonce = secrets.token_urlsafe(16)
    policy = POLICY.format(nonce=nonce)
    # Dash's bundles fail unless their script element has a `src`.
    scripts = (
        f'<script nonce="{nonce}" src="{_data_url(path, "text/javascript;charset=utf-8")}"></script>'
        for path in _scripts(used)
    )
    values = {
        "language": language.get(),
        "title": escape(board.title),
        "styles": _styles(),
        "scripts": "\n".join(scripts),
    }
    return PAGE.format(
        policy=policy, nonce=nonce, config=_embedded(config), data=_embedded(data), **values
    ), policy
