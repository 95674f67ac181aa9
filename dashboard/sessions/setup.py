"""The form that starts a session."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, Patch, State, dcc, html

from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, empty_state, field, heading
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.notes.content import split_words
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.schema import new_id
from topolens.models.sessions import sessions
from topolens.models.sessions.questions import KIND_NAMES
from topolens.models.team import members, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe, validated
from topolens.workers.sessions import steps

PROMPTS = {
    "label": N_("Which sense do these tokens share?"),
    "rating": N_("How alike are these uses?"),
    "explanation": N_("Is this explanation right?"),
    "text": N_("Any comments?"),
}


def people_list(
    actor: Actor, project_id: str, component_id: str, chosen: list[str] | None = None
) -> html.Fieldset:
    able = [each for each in members.of_project(actor, project_id) if each.role != "viewer"]
    options = [{"label": each.user.name, "value": each.user_id} for each in able]
    value = [each.user_id for each in able if chosen is None or each.user_id in chosen]
    return html.Fieldset(
        [html.Legend(_("Who answers")), dbc.Checklist(options, value, id=component_id, inline=True)],
        className="people",
    )


def _question(kind: str) -> html.Div:
    key = new_id()
    detail = {"ask-detail": key}
    extra = {
        "label": field(
            _("Labels to choose from"),
            dbc.Input(id=detail),
            _("Separated by commas. Without any, people type their own."),
        ),
        "rating": field(
            _("Scale"), dbc.Select({str(top): f"1 – {top}" for top in range(2, 10)}, "5", id=detail)
        ),
    }
    parts = [
        field(
            _("Question: {kind}").format(kind=_(KIND_NAMES[kind])),
            dbc.Input(id={"ask-prompt": key}, value=_(PROMPTS[kind]), maxLength=300),
        ),
        extra.get(kind, dbc.Input(id=detail, type="hidden")),
        dbc.Button(_("Remove"), id={"ask-remove": key}, color="link"),
        dcc.Store(id={"ask-kind": key}, data=kind),
    ]
    return html.Div(parts, className="field-row ask", key=key)


def _graph_name(actor: Actor, graph: Run) -> str:
    embedding = runs.get(actor, graph.parameters["embedding"])
    corpus = runs.inputs(actor.session, embedding)["corpus"]
    return " · ".join(map(describe, [graph, embedding, corpus]))


@page("/projects/{project_id}/sessions/new", N_("New session"))
def new_session(actor: Actor, query: dict[str, str], project: Project) -> Any:
    projects.require(actor, project.id, "editor")
    if not (graphs := runs.search(actor, project.id, ["graph"], ["done"], limit=300)):
        data = dbc.Button(_("Add a corpus"), href=f"/projects/{project.id}", external_link=True)
        return empty_state(
            _("No graph to annotate yet"), _("Add a corpus and embed it, then come back."), data
        )
    graphs.sort(key=lambda run: -run.parameters["layer"])
    options = [{"label": _graph_name(actor, run), "value": run.id} for run in graphs]
    picks = {name: _(title) for name, title in steps.PICKS.items()}
    able = sum(each.role != "viewer" for each in members.of_project(actor, project.id))
    count = dbc.Input(id="ask-count", type="number", value=40, min=1, max=sessions.MAX_ITEMS, step=1)
    needed = dbc.Input(id="ask-needed", type="number", value=min(2, able), min=1, step=1)
    adders = [
        dbc.Button(f"+ {_(name)}", id={"ask-add": kind}, color="light", size="sm")
        for kind, name in KIND_NAMES.items()
    ]
    invite = html.A(_("Invite more people"), href=f"/projects/{project.id}/settings")
    return [
        heading(
            _("New session"), _("People answer on their own. Nobody sees another's answers until it closes.")
        ),
        card(
            "",
            field(_("Session name"), dbc.Input(id="ask-name", maxLength=200)),
            field(
                _("Instructions"),
                dbc.Textarea(id="ask-instructions", rows=2),
                _("Shown beside each target. Markdown works."),
            ),
        ),
        card(
            _("Targets"),
            field(_("Graph"), dbc.Select(options, query.get("graph", graphs[0].id), id="ask-graph")),
            html.Div(
                [
                    field(_("Take"), dbc.Select(picks, "components", id="ask-pick")),
                    field(_("At most"), count),
                ],
                className="field-row",
            ),
        ),
        card(
            _("Questions"),
            html.Div([_question("label")], id="ask-questions"),
            html.Div(adders, className="actions"),
        ),
        card(
            _("People"),
            people_list(actor, project.id, "ask-people"),
            html.Div(
                field(_("Answers for each target"), needed, _("Agreement can only be measured from two.")),
                className="field-row",
            ),
            invite if projects.may(actor, project.id, "owner") else None,
        ),
        dbc.Button(_("Start session"), id="ask-start"),
        dcc.Store(id="ask-project", data=project.id),
    ]


@callback(
    Output("ask-questions", "children"),
    Input({"ask-add": ALL}, "n_clicks"),
    Input({"ask-remove": ALL}, "n_clicks"),
    State({"ask-remove": ALL}, "id"),
    prevent_initial_call=True,
)
def change_questions(actor: Actor, adds: list[int], removes: list[int], ids: list[dict[str, str]]) -> Patch:
    button, patch = clicked(), Patch()
    if "ask-add" in button:
        patch.append(_question(button["ask-add"]))
    else:
        del patch[ids.index(button)]
    return patch


def _asked(kind: str, prompt: str | None, detail: str | None) -> dict[str, Any]:
    if not (prompt or "").strip():
        raise InputError(_("A question has no text. Write it, or remove it."))
    extra: dict[str, Any] = {"label": {"options": split_words(detail)}, "rating": {"scale": detail}}
    return {"kind": kind, "prompt": prompt, **extra.get(kind, {})}


@callback(
    inputs={
        "clicks": Input("ask-start", "n_clicks"),
        "form": {
            name: State(f"ask-{name}", "value")
            for name in ("name", "instructions", "graph", "pick", "count", "people", "needed")
        },
        "asked": (
            State({"ask-kind": ALL}, "data"),
            State({"ask-prompt": ALL}, "value"),
            State({"ask-detail": ALL}, "value"),
        ),
        "project_id": State("ask-project", "data"),
    },
    running=[(Output("ask-start", "disabled"), True, False)],
    prevent_initial_call=True,
)
def start_session(
    actor: Actor, clicks: int, form: dict[str, Any], asked: list[list[Any]], project_id: str
) -> None:
    missing = {
        _("Give the session a name."): (form["name"] or "").strip(),
        _("Take 1 to {limit:,} targets.").format(limit=sessions.MAX_ITEMS): form["count"],
        _("Add at least one question."): asked[0],
        _("Choose who answers."): form["people"],
        _("Each target needs at least one answer."): form["needed"],
    }
    if causes := [cause for cause, given in missing.items() if not given]:
        raise InputError(" ".join(causes))
    plan = {
        "name": form["name"],
        "instructions": form["instructions"] or "",
        "questions": [_asked(*each) for each in zip(*asked, strict=True)],
        "members": form["people"],
        "answers_needed": form["needed"],
    }
    pick = validated(steps.Pick, {"graph": form["graph"], "by": form["pick"], "count": form["count"]})
    go_to(sessions.url_of(steps.start(actor, project_id, validated(sessions.Plan, plan), pick)))
