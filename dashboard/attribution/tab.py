"""The tab that says which words mattered, with the choice of method and the test of the methods."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, State, dcc, html

from topolens.analysis.attribution.result import MAX_STEPS, METHOD_NAMES
from topolens.dashboard.agents.display import fold
from topolens.dashboard.attribution.pictures import MEANINGS
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.widgets import card, field, options_of
from topolens.i18n import _
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import page_of
from topolens.workers.submit import existing, submit


def words_tab(place: Place) -> list[Any]:
    run = place.run("attribution")
    if run is None:
        return [place.not_yet()]
    controls = [html.Div(_methods(place, run), className="btn-group"), dcc.Store("words-run", data=run.id)]
    bar = html.Div([html.Span(_("Method"), className="muted"), *controls], className="actions tab-controls")
    main = card("", bar, place.panel(run), _settings(run) if place.edits else None)
    trust = _trust(place, run) if run.status == "done" else None
    return [trust, main] if place.chosen("deletion") else [main, trust]


def _methods(place: Place, run: Run) -> list[Any]:
    buttons = []
    for method, meaning in MEANINGS.items():
        active = method == run.parameters["method"]
        props: dict[str, Any] = {
            "className": "btn btn-light btn-sm" + " active" * active,
            "data-meaning": _(meaning),
        }
        name = _(METHOD_NAMES[method])
        if place.edits:
            buttons.append(html.Button(name, id={"words-do": method}, **props))
        elif other := existing(
            place.actor, run.project_id, "attribution", run.parameters | {"method": method}
        ):
            buttons.append(html.A(name, href=page_of(other), **props))
    return buttons


def _settings(run: Run) -> Any:
    asked = run.parameters
    baselines = {"unknown": _("The unknown token"), "space": _("A space"), "mean": _("The average token")}
    choice = dbc.Select(
        id="words-baseline",
        options=options_of(baselines),
        value=asked["baseline"],
        size="sm",
    )
    steps = dbc.Input(
        id="words-steps", type="number", min=1, max=MAX_STEPS, step=1, value=asked["steps"], size="sm"
    )
    fields = [
        field(_("Baseline"), choice, _("What stands in for a word that is taken away.")),
        html.Div(
            field(_("Steps"), steps, _("More steps are slower and more exact.")),
            hidden=asked["method"] != "integrated_gradients",
        ),
        dbc.Button(_("Apply"), id={"words-do": "apply"}, color="light", size="sm"),
    ]
    settings = fold(_("Baseline and steps"), html.Div(fields, className="actions form-row"))
    return html.Div(settings, hidden=asked["method"] == "saliency")


def _trust(place: Place, run: Run) -> Any:
    title = _("Which method can I trust here?")
    tests = runs.search(place.actor, run.project_id, ["deletion"], made_from=run.id, limit=1)
    if test := place.chosen("deletion") or next(iter(tests), None):
        return card(title, place.panel(test))
    if not place.edits:
        return None
    advice = _(
        "The methods often disagree. This test deletes the words that each ranks highest, and "
        "compares the harm with that of deleting random words."
    )
    return card(
        title,
        html.P(advice, className="muted"),
        dbc.Button(_("Run the deletion test"), id={"words-do": "test"}, color="light"),
    )


@callback(
    Input({"words-do": ALL}, "n_clicks"),
    State("words-run", "data", allow_optional=True),
    State("words-baseline", "value", allow_optional=True),
    State("words-steps", "value", allow_optional=True),
    prevent_initial_call=True,
)
def vary(actor: Actor, clicks: list[int | None], run_id: str, baseline: str, steps: int | None) -> None:
    action = clicked()["words-do"]
    run = runs.get(actor, run_id, "attribution")

    def variant(**changes: Any) -> Run:
        return submit(actor, run.project_id, "attribution", run.parameters | changes)

    if action == "test":
        methods = dict.fromkeys([run.parameters["method"], *MEANINGS])  # the first is shown with the test
        asked = {"attributions": [variant(method=each).id for each in methods]}
        go_to(page_of(submit(actor, run.project_id, "deletion", asked)))
    elif action == "apply":
        go_to(page_of(variant(baseline=baseline, steps=steps)))
    else:
        go_to(page_of(variant(method=action)))
