"""Type a sentence, and see where its marked word lands."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, ctx, dcc, html

from topolens.dashboard.callbacks import callback, in_browser
from topolens.dashboard.mapper.controls import action
from topolens.dashboard.mapper.scene import scene_of
from topolens.dashboard.mapper.view import View
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import field
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper.stored import corpus_of
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated
from topolens.workers.submit import submit


def landing_fold(embedding: Run) -> html.Details:
    sentence = dbc.Input(
        id="landing-sentence", size="sm", placeholder=_("We met [on] Friday."), maxLength=5000
    )
    form = [
        field(_("Put one word in [brackets]"), sentence),
        dbc.Button(_("Find its place"), id="landing-go", size="sm", color="light"),
        html.Div(id="landing-result", className="mt-2"),
        dcc.Store(id="landing-done"),
        dcc.Store(id="landing-place"),
    ]
    no_model = [
        html.P(
            _("These vectors came ready-made, so there is no model to read a new sentence."),
            className="muted",
        )
    ]
    title = html.Summary(_("Try your own sentence"))
    return html.Details([title, *(form if embedding.result["model"] else no_model)], className="mapper-fold")


@callback(
    Output("landing-result", "children"),
    Output("landing-place", "data"),
    Input("landing-go", "n_clicks"),
    Input("landing-sentence", "n_submit"),
    Input("landing-done", "data"),
    State("landing-sentence", "value"),
    State("mapper-view", "data"),
    prevent_initial_call=True,
)
def land(
    actor: Actor, clicks: Any, submits: Any, done: Any, sentence: str | None, asked: dict[str, str]
) -> tuple[Any, Any]:
    scene = scene_of(actor, validated(View, asked))
    if not scene.run:
        raise InputError(_("Keep this graph first."))
    if ctx.triggered_id == "landing-done":
        run = runs.finished(actor, done["run"], "landing")
    else:
        run = submit(
            actor, scene.run.project_id, "landing", {"graph": scene.run.id, "sentence": sentence or ""}
        )
    if run.status != "done":
        return run_progress(actor, run, "landing-done"), None
    if run.parameters["graph"] != scene.run.id:  # the page has moved on
        return None, None
    nodes = run.result["nodes"]
    line = (
        _("In layer {layer} it lands {distance:.3g} from this token:")
        if nodes
        else _("In layer {layer} it lands in no node. The nearest token is {distance:.3g} away:")
    )
    before, word, after = corpus_of(scene.embedding).context(run.result["token"])
    buttons = [action(_("Node {first}").format(first=node), "set", select=f"node:{node}") for node in nodes]
    result = [
        html.Div(line.format(layer=scene.asked.layer, **run.result), className="muted"),
        html.P([before[-200:], html.Mark(word), after[:200]], className="mb-1"),
        html.Div(buttons, className="actions"),
    ]
    return result, run.result


in_browser("mapper.land", Input("landing-place", "data"), prevent_initial_call=True)
