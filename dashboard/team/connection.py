"""The notice that `connection.js` shows while the server or its database is away."""

from dash import html

from topolens.i18n import _


def away_notice() -> html.Div:
    text = _("The server is not answering. What you typed is kept here; save it once this notice has gone.")
    return html.Div(text, className="away-notice", role="alert")
