"""A circuit's graph with its key, and a circuit or a test of it as a tile."""

from typing import Any

from dash import MATCH, Input, Output, dcc, html

from topolens.dashboard.callbacks import in_browser
from topolens.dashboard.circuits import drawing
from topolens.dashboard.circuits.features import feature_profile
from topolens.dashboard.circuits.narrative import story_of
from topolens.dashboard.circuits.outcomes import outcome_view
from topolens.dashboard.circuits.scene import TEST_KINDS, Scene, View, circuit_of, view_of
from topolens.dashboard.mapper.picture import canvas
from topolens.dashboard.narratives.display import narrative_view
from topolens.dashboard.tiles import tile
from topolens.dashboard.widgets import term
from topolens.i18n import _
from topolens.models.circuits import marks
from topolens.models.circuits.stored import CIRCUIT_KINDS
from topolens.models.schema import new_id
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated


def picture_data(scene: Scene, name: str) -> dict[str, Any]:
    return {"canvas": name, "elements": drawing.elements(scene)}


def picture(scene: Scene, name: str) -> html.Div:
    key = {
        "feature": term(
            _("feature"), _("Larger and darker means more active. Amber is a negative activation.")
        ),
        "error": term(_("unexplained"), _("What a layer computes here that the traced features leave out.")),
        "raises": term(
            _("raises"), _("An edge is a direct effect. Wider means more influence on the output.")
        ),
        "lowers": _("lowers"),
    }
    return html.Div(
        [
            html.Div([canvas(name), html.Div(className="circuit-hint")], className="pane"),
            html.Div(
                [html.Span(text, className=kind) for kind, text in key.items()], className="circuit-key"
            ),
            dcc.Store(id={"circuit-picture": name}, data=picture_data(scene, name)),
        ],
        className="circuit-picture",
    )


def scores_line(scene: Scene) -> html.Div:
    scores = scene.circuit.scores
    unexplained = _(
        "The share of influence that ends in errors instead of the prompt: 1 less the replacement score."
    )
    complete = _("The share of the nodes' inputs that comes from features and tokens, weighted by influence.")
    parts = [
        html.Span(
            term(_("{share:.0%} unexplained").format(share=1 - scores.replacement), unexplained),
            className="tag warn",
        ),
        html.Span(
            term(_("completeness {score:.2f}").format(score=scores.completeness), complete), className="tag"
        ),
    ]
    return html.Div(parts, className="actions")


def summary(scene: Scene) -> html.Div:
    """The graph with its narrative or its test. It needs no callback on the server."""
    if scene.test:
        side = outcome_view(scene.circuit, scene.test)
    else:
        side = [
            narrative_view(story_of(scene)),
            *(feature_profile(scene) if scene.view.view == "feature" else []),
        ]
    parts = [
        picture(scene, f"circuit-{new_id()}"),
        html.Div([scores_line(scene), *side], className="circuit-words"),
    ]
    return html.Div(parts, className="view-panel circuit-tile")


@tile(*CIRCUIT_KINDS, *TEST_KINDS, "circuit_narrative")
def circuit_tile(actor: Actor, target: Target, options: dict[str, Any]) -> html.Div:
    run = circuit_of(actor, target.run)
    view = options | view_of(target.run, target.anchor, marks.markup_of(actor, run))
    return summary(
        Scene(actor, run, validated(View, view | {"open": options.get("open", view.get("open", ""))}))
    )


in_browser(
    "circuits.draw",
    Output({"circuit-picture": MATCH}, "clear_data"),
    Input({"circuit-picture": MATCH}, "data"),
)
