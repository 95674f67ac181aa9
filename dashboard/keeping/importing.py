"""The card that imports a bundle. `keeping.js` sends the file, as Dash would hold it all in memory."""

import dash_bootstrap_components as dbc
from dash import html

from topolens.dashboard.widgets import card, term
from topolens.i18n import _
from topolens.models.team.actor import Actor


def import_card(actor: Actor) -> html.Section:
    meaning = _(
        "Later runs would load them, from the hub or from a folder on this server. "
        "Allow them only if you trust the bundle."
    )
    allow = dbc.Checkbox(
        id="bundle-allow", label=term(_("Allow models that are new to this server"), meaning), className="m-0"
    )
    texts = {"data-busy": _("Importing {name}…"), "data-failed": _("The file could not be sent. Try again.")}
    line = [
        html.Button(_("Choose a bundle…"), id="bundle-choose", className="btn btn-light", **texts),
        allow if actor.user.is_admin else None,
    ]
    lead = _("A project that was exported as a bundle, here or elsewhere, becomes a new project of yours.")
    return card(
        _("Import a project"),
        html.P(lead, className="muted"),
        html.Div(line, className="actions"),
        html.Div(id="bundle-status", role="status"),
    )
