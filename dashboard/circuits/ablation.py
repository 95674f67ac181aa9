"""The view that tests paths and features on the real model."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.dashboard.agents.display import fold
from topolens.dashboard.circuits.controls import do, show
from topolens.dashboard.circuits.outcomes import outcome_view, title_of
from topolens.dashboard.circuits.scene import TEST_KINDS, Scene
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import field
from topolens.i18n import _
from topolens.models.runs import runs

TOP = 20


def _options(scene: Scene) -> html.Details:
    asked = scene.test.parameters if scene.test else {}
    factor = dbc.Input(
        id="circuit-factor", type="number", value=asked.get("factor", 0), step="any", size="sm"
    )
    contrast = dbc.Input(id="circuit-contrast", value=asked.get("contrast") or "", size="sm")
    patching = _("Features take their values from this prompt. It needs as many tokens, and another answer.")
    return fold(
        _("Scale or patch instead"),
        field(_("Factor"), factor, _("Activations are multiplied by it. 0 ablates, and 2 doubles.")),
        field(_("Contrasting prompt"), contrast, patching),
        opened=bool(asked.get("factor") or asked.get("contrast")),
    )


def _choices(scene: Scene) -> list[Any]:
    circuit = scene.circuit
    paths = [
        html.Li(
            [
                html.Span(" → ".join(circuit.name(circuit.node(id)).removeprefix("→") for id in path)),
                do(_("Ablate path"), "intervene", nodes=path),
            ]
        )
        for path in scene.paths
    ]
    wholes = [
        do(
            _("Top {count} features").format(count=TOP),
            "intervene",
            _("Those that raise the top logit most."),
            top=TOP,
        ),
        do(_("Whole circuit"), "intervene"),
        do(_("Faithfulness curve"), "curve", _("How few features are enough for the answer?")),
    ]
    through = scene.focus and scene.focus.kind == "feature"
    return [
        html.H3(_("Strong paths through the selected feature") if through else _("Strong paths")),
        html.Ul(paths, className="path-list")
        if paths
        else html.P(_("No path runs here."), className="muted"),
        html.Div(wholes, className="actions"),
        _options(scene),
    ]


def ablation_sections(scene: Scene) -> list[Any]:
    if not scene.runnable:
        text = _("An imported graph has no model here. Trace its prompt to run the model.")
        return [html.Section(html.P(text, className="muted m-0"))]
    actor, test = scene.actor, scene.test
    if test is None:
        lead = _(
            "The graph is a hypothesis. Switch a part off in the real model, and see whether it "
            "matters more than a random part."
        )
        result = [html.P(lead, className="muted m-0")]
    else:
        result = (
            outcome_view(scene.circuit, test)
            if test.status == "done"
            else [run_progress(actor, test, "circuit-done")]
        )
    earlier = [
        show(title_of(scene.circuit, run), active=run is test, css="btn-link node-link", test=run.id)
        for run in runs.search(actor, scene.run.project_id, TEST_KINDS, ["done"], scene.run.id, limit=20)
    ]
    return [
        html.Section(result, className="circuit-outcome"),
        html.Section(_choices(scene)) if scene.may("annotator") else None,
        html.Section([html.H3(_("Tests so far")), *earlier]) if earlier else None,
    ]
