"""The server's people and approved models."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, html, set_props

from topolens.dashboard.callbacks import callback, clicked
from topolens.dashboard.routing import page
from topolens.dashboard.team.secret_box import full_link, secret_box
from topolens.dashboard.widgets import card, field, heading, moment, table
from topolens.i18n import N_, _
from topolens.models.runs import approved_models
from topolens.models.team import admin
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User


def _person(actor: Actor, user: User) -> list[Any]:
    actions = {} if user.is_disabled else {"reset": _("Reset password")}
    if not admin.is_protected(actor, user):
        actions |= {"demote": _("Remove admin")} if user.is_admin else {"promote": _("Make admin")}
        actions |= {"enable": _("Enable")} if user.is_disabled else {"disable": _("Disable")}
    name = [
        user.name,
        html.Span(_("admin"), className="tag info ms-2") if user.is_admin else None,
        html.Span(_("disabled"), className="tag bad ms-2") if user.is_disabled else None,
    ]
    buttons = [
        dbc.Button(label, id={"admin-user": user.id, "do": do}, color="link", size="sm")
        for do, label in actions.items()
    ]
    return [name, user.login, moment(user.created_at), buttons]


def _people(actor: Actor) -> html.Table:
    rows = [_person(actor, user) for user in admin.users(actor)]
    return table([_("Name"), _("User name"), _("Joined"), _("Actions")], rows)


def _models(actor: Actor) -> html.Table:
    rows = [
        [
            html.Code(name),
            html.Span(_("built in"), className="tag")
            if name in approved_models.BUILT_IN
            else dbc.Button(_("Remove"), id={"admin-model": name}, color="link", size="sm"),
        ]
        for name in approved_models.names(actor)
    ]
    return table([_("Model"), _("Actions")], rows)


@page("/admin", N_("Administration"))
def administration(actor: Actor, query: dict[str, str]) -> list[Any]:
    name = field(_("Hub name, or folder on the server"), dbc.Input(id="admin-model-name"))
    about = _("Editors may use these. A model also joins the list when an admin's run with it succeeds.")
    return [
        heading(
            _("Administration"),
            _("People get an account through an invite, from a project's Settings tab."),
            html.A(_("Workers and queues"), href="/admin/workers", className="btn btn-light"),
        ),
        card(_("People"), html.Div(_people(actor), id="admin-people"), html.Div(id="admin-link")),
        card(
            _("Approved models"),
            html.P(about, className="muted"),
            html.Div(_models(actor), id="admin-models", className="mb-2"),
            html.Div(
                [name, dbc.Button(_("Add model"), id="admin-model-add", color="light")], className="field-row"
            ),
        ),
    ]


@callback(
    Output("admin-people", "children"),
    Input({"admin-user": ALL, "do": ALL}, "n_clicks"),
    prevent_initial_call=True,
)
def change_user(actor: Actor, clicks: list[int | None]) -> html.Table:
    button = clicked()
    user_id, do = button["admin-user"], button["do"]
    if do == "reset":
        link = full_link(ctx.origin, admin.reset_link(actor, user_id))
        advice = _("Send this link to {name}. It works once, within a day.")
        box = secret_box(link, advice.format(name=actor.session.get_one(User, user_id).name))
        set_props("admin-link", {"children": box})
    else:
        is_admin, is_disabled = {"promote": True, "demote": False}, {"disable": True, "enable": False}
        admin.update_user(actor, user_id, is_admin.get(do), is_disabled.get(do))
    return _people(actor)


@callback(
    Output("admin-models", "children"),
    Output("admin-model-name", "value"),
    Input("admin-model-add", "n_clicks"),
    Input("admin-model-name", "n_submit"),
    Input({"admin-model": ALL}, "n_clicks"),
    State("admin-model-name", "value"),
    prevent_initial_call=True,
)
def change_models(
    actor: Actor, adds: int, submits: int, removes: list[int], name: str | None
) -> tuple[Any, str]:
    if isinstance(button := clicked(), dict):
        admin.remove_model(actor, button["admin-model"])
    else:
        admin.add_model(actor, name or "")
    return _models(actor), ""
