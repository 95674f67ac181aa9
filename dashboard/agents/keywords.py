"""The switch for keywords on the graph. `assets/agents.js` fetches and draws them."""

import dash_bootstrap_components as dbc
from dash import Input, Output, html

from topolens.dashboard.callbacks import in_browser
from topolens.dashboard.widgets import term
from topolens.i18n import _


def keywords_switch() -> html.Div:
    meaning = _("Label components, and nodes as you zoom in. The fainter a label, the worse it tested.")
    messages = {
        "data-waiting": _("finding them…"),
        "data-verifying": _("verifying…"),
        "data-unkept": _("keep the graph first"),
        "data-none": _("none yet"),
    }
    return html.Div(
        [
            dbc.Switch(
                id="graph-keywords", label=term(_("Keywords"), meaning), value=False, persistence=True
            ),
            html.Span(id="graph-keywords-state", className="muted", role="status", **messages),
        ],
        className="actions keywords-switch",
    )


in_browser("agents.keywords", Output("graph-keywords-state", "hidden"), Input("graph-keywords", "value"))
