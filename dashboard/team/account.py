"""One's own name, language, theme, password and API tokens."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, html

from topolens.dashboard.callbacks import callback, clicked, go_to, in_browser, notify
from topolens.dashboard.guard import COOKIE, LANGUAGE_COOKIE
from topolens.dashboard.routing import page
from topolens.dashboard.team.secret_box import secret_box
from topolens.dashboard.widgets import card, field, heading, moment, options_of, table
from topolens.i18n import LANGUAGES, N_, _
from topolens.models.team import accounts, passwords
from topolens.models.team.actor import Actor


def _preference(label: str, cookie: str, default: str, choices: dict[str, str]) -> html.Label:
    chosen = ctx.cookies.get(cookie)
    options = options_of({"auto": default, **choices})
    select = dbc.Select(
        id={"preference": cookie}, options=options, value=chosen if chosen in choices else "auto"
    )
    return field(label, select)


def _preferences() -> list[Any]:
    themes = {"light": _("Light"), "dark": _("Dark")}
    form = [
        _preference(_("Language"), LANGUAGE_COOKIE, _("As the browser"), LANGUAGES),
        _preference(_("Theme"), "topolens_theme", _("As the system"), themes),
    ]
    advice = _("This browser remembers your choice. The German is model-translated.")
    return [html.P(advice, className="muted"), html.Div(form, className="field-row")]


def _password_form(actor: Actor) -> list[Any]:
    has_one = passwords.has_password(actor.session, actor.user.id)
    current = dbc.Input(id="password-current", type="password", autocomplete="current-password")
    new = dbc.Input(id="password-new", type="password", autocomplete="new-password")
    advice = (
        _("Changing it signs out your other browsers.")
        if has_one
        else _("You have no password yet. With one, you can sign in as “{login}” without a link.")
    )
    form = [
        html.Div(field(_("Current password"), current), hidden=not has_one),
        field(_("New password, of at least {least} characters").format(least=passwords.MIN_LENGTH), new),
        dbc.Button(_("Change password") if has_one else _("Set password"), id="password-save", color="light"),
    ]
    return [
        html.P(advice.format(login=actor.user.login), className="muted"),
        html.Div(form, className="field-row"),
    ]


def _tokens(actor: Actor) -> Any:
    rows = [
        [
            each.name,
            moment(each.created_at),
            dbc.Button(_("Revoke"), id={"token-revoke": each.id}, color="link", size="sm"),
        ]
        for each in accounts.tokens(actor)
    ]
    return (
        table([_("Token"), _("Made"), html.Span(_("Action"), className="visually-hidden")], rows)
        if rows
        else None
    )


@page("/account", N_("Your account"))
def account(actor: Actor, query: dict[str, str]) -> list[Any]:
    admin = dbc.Button(_("Administration"), href="/admin", external_link=True, color="light")
    sign_out = html.Form(
        html.Button(_("Sign out"), className="btn btn-light"), action="/sign-out", method="post"
    )
    name = dbc.Input(id="account-name", value=actor.user.name, maxLength=accounts.MAX_NAME)
    purpose = dbc.Input(id="token-name", maxLength=accounts.MAX_NAME)
    about_tokens = _("A token lets a script do all that you can. Send it as “Authorization: Bearer …”.")
    return [
        heading(
            _("Your account"),
            _("Your user name is “{login}”.").format(login=actor.user.login),
            admin if actor.user.is_admin else None,
            sign_out,
        ),
        card(
            _("Name"),
            html.Div(
                [
                    field(_("As colleagues see it"), name),
                    dbc.Button(_("Save name"), id="account-save", color="light"),
                ],
                className="field-row",
            ),
        ),
        card(_("Language and theme"), *_preferences()),
        card(_("Password"), html.Div(_password_form(actor), id="password-form")),
        card(
            _("API tokens"),
            html.P(
                [about_tokens, " ", html.A(_("OpenAPI schema"), href="/api/v1/openapi.json")],
                className="muted",
            ),
            html.Div(_tokens(actor), id="token-list", className="mb-2"),
            html.Div(
                [
                    field(_("What it is for"), purpose),
                    dbc.Button(_("Create token"), id="token-create", color="light"),
                ],
                className="field-row",
            ),
            html.Div(id="token-secret"),
        ),
    ]


in_browser(
    "shell.prefer",
    Input({"preference": ALL}, "value"),
    State({"preference": ALL}, "id"),
    prevent_initial_call=True,
)


@callback(
    Input("account-save", "n_clicks"),
    Input("account-name", "n_submit"),
    State("account-name", "value"),
    prevent_initial_call=True,
)
def rename(actor: Actor, clicks: int | None, submits: int | None, name: str | None) -> None:
    accounts.rename(actor, name or "")
    go_to()


@callback(
    Output("password-form", "children"),
    Input("password-save", "n_clicks"),
    Input("password-new", "n_submit"),
    State("password-current", "value"),
    State("password-new", "value"),
    prevent_initial_call=True,
)
def change_password(
    actor: Actor, clicks: int, submits: int, current: str | None, new: str | None
) -> list[Any]:
    clicked()
    passwords.change(actor, current or "", new or "", ctx.cookies.get(COOKIE, ""))
    notify(_("Your password is saved."))
    return _password_form(actor)


@callback(
    Output("token-list", "children"),
    Output("token-secret", "children"),
    Input("token-create", "n_clicks"),
    Input("token-name", "n_submit"),
    Input({"token-revoke": ALL}, "n_clicks"),
    State("token-name", "value"),
    prevent_initial_call=True,
)
def manage_tokens(
    actor: Actor, clicks: int, submits: int, revokes: list[int], name: str | None
) -> tuple[Any, Any]:
    if isinstance(button := clicked(), dict):
        accounts.revoke_token(actor, button["token-revoke"])
        return _tokens(actor), None
    secret = accounts.new_token(actor, name or "")
    return _tokens(actor), secret_box(secret, _("It works until you revoke it."))
