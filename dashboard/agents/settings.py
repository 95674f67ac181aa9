"""The project's LLM: consent, spending and prompts."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, ctx, dcc, html

from topolens.analysis.agents.prompts import TEMPLATES, TITLES
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import callback, clicked, notify
from topolens.dashboard.widgets import card, facts, field, moment, worded_options
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.agents import consent, prompts
from topolens.models.agents.tables import PromptVersion
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project


def llm_settings(actor: Actor, project: Project) -> html.Section:
    status = consent.status(actor, project.id)
    if status.model is None:
        advice = _(
            "No LLM is set up, so no text leaves this server. To add one, start the server with "
            "TOPOLENS_LLM_MODEL set, and TOPOLENS_LLM_BASE_URL unless it is OpenAI's."
        )
        return card(_("LLM"), html.P(advice, className="muted mb-0"))
    return card(
        _("LLM"),
        dcc.Store(id="llm-project", data=project.id),
        html.Div(_consent(actor, project.id, status), id="llm-consent"),
        fold(_("Prompts"), _prompts(actor, project.id)),
    )


def _consent(actor: Actor, project_id: str, status: consent.LLMStatus) -> list[Any]:
    state = html.Span(_("on") if status.enabled else _("off"), className=f"tag {'good' * status.enabled}")
    spent = _("{spent:,} of {limit:,} tokens").format(spent=status.tokens_spent, limit=status.token_limit)
    shown = facts({_("State"): state, _("Model"): status.model, _("Host"): status.host, _("Spent"): spent})
    if not projects.may(actor, project_id, "owner"):
        return [shown, html.P(_("Only an owner can change this."), className="muted mt-2")]
    label = _("Allow this project's sentences and prompts to be sent to {host}").format(host=status.host)
    limit = dbc.Input(id="llm-limit", type="number", min=0, value=status.token_limit, size="sm")
    return [
        shown,
        dbc.Checkbox(id="llm-enabled", label=label, value=status.enabled, className="mt-3"),
        html.Div(
            field(_("Spending limit, in tokens"), limit, _("A request that could pass it is not sent.")),
            className="llm-limit",
        ),
        dbc.Button(_("Save the LLM settings"), id="llm-save", size="sm"),
    ]


def _prompts(actor: Actor, project_id: str) -> html.Div:
    locked = not projects.may(actor, project_id, "editor")
    options = worded_options(TITLES)
    labels = prompts.version(actor.session, project_id).labels
    meaning = _("The data and the shape of the reply are added for you. Empty it to get the default back.")
    return html.Div(
        [
            field(_("Prompt"), dbc.Select(id="llm-prompt", options=options, value="summary", size="sm")),
            field(
                _("Instructions"),
                dbc.Textarea(id="llm-template", rows=6, size="sm", readonly=locked),
                meaning,
            ),
            dbc.Checkbox(
                id="llm-labels",
                label=_("Show gold labels to the LLM's explainer"),
                value=labels,
                disabled=locked,
            ),
            dbc.Button(
                _("Save as a new version"), id="llm-revise", size="sm", color="light", disabled=locked
            ),
            html.Div(id="llm-versions", className="mt-2"),
        ]
    )


@callback(
    Output("llm-consent", "children"),
    Input("llm-save", "n_clicks"),
    State("llm-project", "data"),
    State("llm-enabled", "value"),
    State("llm-limit", "value"),
    prevent_initial_call=True,
)
def save_consent(
    actor: Actor, _clicks: int, project_id: str, enabled: bool, limit: float | None
) -> list[Any]:
    clicked()
    if limit is None:
        raise InputError(_("Give the spending limit as a whole number, 0 or more."))
    status = consent.decide(actor, project_id, bool(enabled), int(limit))
    notify(_("The LLM is on for this project.") if enabled else _("The LLM is off for this project."))
    return _consent(actor, project_id, status)


@callback(
    Output("llm-template", "value"),
    Output("llm-versions", "children"),
    Input("llm-prompt", "value"),
    Input("llm-revise", "n_clicks"),
    State("llm-project", "data"),
    State("llm-template", "value"),
    State("llm-labels", "value"),
)
def edit_prompt(
    actor: Actor, name: str, clicks: int | None, project_id: str, text: str | None, labels: bool
) -> tuple[str, list[Any]]:
    if clicks and ctx.triggered_id == "llm-revise":
        saved = prompts.revise(actor, project_id, {name: text or ""}, bool(labels))
        notify(_("The prompts are at version {number}.").format(number=saved.version))
    history = prompts.history(actor, project_id)
    current = history[0].templates if history else {}
    return current.get(name, TEMPLATES[name]), [_version(each, name) for each in history[:20]]


def _version(version: PromptVersion, name: str) -> html.Details:
    title = _("Version {number}, by {name}, {time}")
    title = title.format(number=version.version, name=version.author.name, time=moment(version.created_at))
    return fold(title, html.P(version.templates.get(name, _("The default prompt.")), className="muted"))
