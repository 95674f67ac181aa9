"""A prompt's circuit, beside its other analyses."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, dcc, html

from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.circuits.picture import summary
from topolens.dashboard.circuits.scene import Scene, View
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import card, empty_state
from topolens.i18n import _
from topolens.models.team.actor import Actor
from topolens.workers.circuits.starting import trace_and_label
from topolens.workers.kind import page_of


def circuit_tab(place: Place) -> list[Any]:
    run = place.run("circuit")
    if run is None and not place.edits:
        return [place.not_yet()]
    asked = dcc.Store("circuit-study", data={"project": place.project_id, "values": vars(place.study)})
    if run is None:
        advice = _("Follow the answer back through the model's features.")
        return [
            card(
                "",
                empty_state(_("No circuit yet"), advice, dbc.Button(_("Trace"), id="circuit-start")),
                asked,
            )
        ]
    if run.status != "done":
        return [card("", run_progress(place.actor, run))]
    explore = dbc.Button(_("Explore and test this circuit"), href=page_of(run), external_link=True, size="sm")
    return [card("", html.Div(explore, className="tab-controls"), summary(Scene(place.actor, run, View())))]


@callback(Input("circuit-start", "n_clicks"), State("circuit-study", "data"), prevent_initial_call=True)
def start(actor: Actor, clicks: int, study: dict[str, Any]) -> None:
    trace_and_label(actor, study["project"], study["values"])
    go_to()
