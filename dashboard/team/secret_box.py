"""A link or token that can be shown only once."""

from dash import html

from topolens import settings
from topolens.dashboard.widgets import copy_button
from topolens.i18n import _


def full_link(origin: str, path: str) -> str:
    """At the public address, else at the one by which the sender reaches the server."""
    return f"{settings.public_url() or origin.rstrip('/')}{path}"


def secret_box(secret: str, advice: str) -> html.Div:
    line = html.Div([html.Code(secret), copy_button(secret)])
    note = html.Div(f"{advice} {_('Copy it now: it is not shown again.')}", className="small")
    return html.Div([line, note], className="secret-box", role="status")
