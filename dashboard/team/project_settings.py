"""A project's name, members and invites."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, dcc, html, set_props
from dash.exceptions import PreventUpdate

from topolens.dashboard.agents.settings import llm_settings
from topolens.dashboard.callbacks import USER_ERRORS, callback, clicked, go_to, notify
from topolens.dashboard.routing import page
from topolens.dashboard.team.secret_box import full_link, secret_box
from topolens.dashboard.widgets import card, facts, field, heading, moment, table, term
from topolens.i18n import N_, _
from topolens.models.team import members, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Membership, Project

ROLE_MEANINGS = {
    "viewer": N_("Reads everything, and changes nothing."),
    "annotator": N_("Also writes notes, answers in sessions, asks for explanations and makes boards."),
    "editor": N_("Also adds corpora, starts any run, and leads sessions."),
    "owner": N_("Also manages the members and the project itself."),
}


def _role_select(component_id: Any, role: str) -> dbc.Select:
    return dbc.Select({name: _(label) for name, label in projects.ROLE_NAMES.items()}, role, id=component_id)


def _member(actor: Actor, each: Membership, manages: bool) -> list[Any]:
    me = each.user_id == actor.user.id
    role: Any = term(_(projects.ROLE_NAMES[each.role]), _(ROLE_MEANINGS[each.role]))
    if manages:
        label = html.Span(_("Role of {name}").format(name=each.user.name), className="visually-hidden")
        role = html.Label([label, _role_select({"member-role": each.user_id}, each.role)])
    remove = dcc.ConfirmDialogProvider(
        html.Button(_("Leave") if me else _("Remove"), className="btn btn-link btn-sm"),
        id={"member-remove": each.user_id},
        message=_("Take {name} out of the project? What they wrote stays.").format(name=each.user.name),
    )
    return [each.user.name, each.user.login, role, remove if me or manages else None]


def _members(actor: Actor, project_id: str) -> list[Any]:
    manages = projects.may(actor, project_id, "owner", even_archived=True)
    rows = [_member(actor, each, manages) for each in members.of_project(actor, project_id)]
    for invite in members.invites(actor, project_id) if manages else []:
        name = [invite.label or _("Anyone with the link"), html.Span(_("invited"), className="tag warn ms-2")]
        until = html.Span(_("until {time}").format(time=moment(invite.expires_at)), className="muted")
        revoke = dbc.Button(_("Withdraw"), id={"invite-revoke": invite.id}, color="link", size="sm")
        rows.append([name, until, _(projects.ROLE_NAMES[invite.role]), revoke])
    return [table([_("Name"), _("User name"), _("Role"), _("Actions")], rows)]


def _invite_card() -> html.Section:
    who = field(
        _("Who"),
        dbc.Input(id="invite-who", maxLength=100),
        _("For a link, a reminder of whom it is for. To add someone directly, their user name."),
    )
    form = [
        who,
        field(_("Role"), _role_select("invite-role", "annotator")),
        dbc.Button(_("Create invite link"), id="invite-create"),
        dbc.Button(_("Add by user name"), id="member-add", color="light"),
    ]
    meanings = {_(projects.ROLE_NAMES[role]): _(meaning) for role, meaning in ROLE_MEANINGS.items()}
    return card(
        _("Invite someone"),
        html.Div(form, className="field-row"),
        html.Div(id="invite-link"),
        html.Div(facts(meanings), className="small mt-2"),
    )


def _about_card(project: Project) -> html.Section:
    description = dbc.Textarea(
        id="settings-description", value=project.description, maxLength=projects.MAX_DESCRIPTION
    )
    return card(
        _("About"),
        field(
            _("Project name"), dbc.Input(id="settings-name", value=project.name, maxLength=projects.MAX_NAME)
        ),
        field(_("Description"), description),
        dbc.Button(_("Save"), id="settings-save", color="light"),
    )


@page("/projects/{project_id}/settings", N_("Settings"), tab=90)
def project_settings(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    owns = projects.may(actor, project.id, "owner")
    keeping = dbc.Button(
        _("Storage, export, archive and delete"),
        href=f"/projects/{project.id}/keeping",
        external_link=True,
        color="light",
    )
    lead = "" if owns else _("Only an owner can change these.")
    return [
        heading(
            _("Settings"),
            _("The project is archived, and so read-only.") if project.archived_at else lead,
            keeping,
        ),
        card(_("Members"), html.Div(_members(actor, project.id), id="member-list")),
        _invite_card() if owns else None,
        _about_card(project) if owns else None,
        llm_settings(actor, project),
        dcc.Store(id="settings-project", data=project.id),
    ]


@callback(
    Input("settings-save", "n_clicks"),
    State("settings-project", "data"),
    State("settings-name", "value"),
    State("settings-description", "value"),
    prevent_initial_call=True,
)
def describe_project(actor: Actor, clicks: int, project_id: str, name: str | None, text: str | None) -> None:
    projects.describe(actor, project_id, name or "", text or "")
    go_to()


@callback(
    Output("member-list", "children"),
    Output("invite-link", "children"),
    Output("invite-who", "value"),
    Input("invite-create", "n_clicks"),
    Input("member-add", "n_clicks"),
    State("settings-project", "data"),
    State("invite-who", "value"),
    State("invite-role", "value"),
    prevent_initial_call=True,
)
def bring_in(
    actor: Actor, invites: int, adds: int, project_id: str, who: str | None, role: str
) -> tuple[Any, ...]:
    box = None
    if clicked() == "member-add":
        members.add(actor, project_id, who or "", role)
    else:
        _invite, path = members.invite(actor, project_id, role, who or "")
        advice = _("It lets one person join, within {days} days.").format(days=members.INVITE_DAYS)
        box = secret_box(full_link(ctx.origin, path), advice)
    return _members(actor, project_id), box, ""


@callback(Input({"member-role": ALL}, "value"), State("settings-project", "data"), prevent_initial_call=True)
def change_role(actor: Actor, roles: list[str], project_id: str) -> None:
    if len(ctx.triggered) != 1 or not ctx.triggered_id:  # the list was redrawn
        raise PreventUpdate
    user_id, role = ctx.triggered_id["member-role"], ctx.triggered[0]["value"]
    before = {each.user_id: each.role for each in members.of_project(actor, project_id)}.get(user_id)
    if before == role:
        raise PreventUpdate
    try:
        membership = members.set_role(actor, project_id, user_id, role)
    except USER_ERRORS:
        set_props({"member-role": user_id}, {"value": before})
        raise
    if user_id == actor.user.id:
        go_to()
    notify(
        _("{name} now has the role {role}.").format(
            name=membership.user.name, role=_(projects.ROLE_NAMES[role])
        )
    )


@callback(
    Output("member-list", "children", allow_duplicate=True),
    Input({"member-remove": ALL}, "submit_n_clicks"),
    Input({"invite-revoke": ALL}, "n_clicks"),
    State("settings-project", "data"),
    prevent_initial_call=True,
)
def take_out(actor: Actor, removes: list[int], revokes: list[int], project_id: str) -> Any:
    [(button, row_id)] = clicked().items()
    if button == "invite-revoke":
        members.revoke(actor, row_id)
    else:
        members.remove(actor, project_id, row_id)
        if row_id == actor.user.id:
            return go_to("/")
    return _members(actor, project_id)
