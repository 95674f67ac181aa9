"""A project's storage, and exporting, archiving and deleting it."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, State, dcc, html

from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.routing import page
from topolens.dashboard.runs.about import size
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.widgets import card, field, heading, moment, table, term
from topolens.i18n import N_, _
from topolens.models.keeping import deleting, exporting, storage
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import describe, kinds


def _storage(actor: Actor, project: Project) -> html.Div:
    usage = storage.usage(actor, project.id)
    records = term(_("Records"), _("Parameters, small results, notes, boards and the log; an estimate."))
    parts = [
        *((_(kinds()[kind].title), count) for kind, count in usage.files.items()),
        (records, usage.records),
    ]
    by_kind = table([_("What"), _("Size")], [[name, size(count)] for name, count in parts])
    largest = [
        [html.A(describe(run), href=record_url(run)), size(count)]
        for run, count in storage.largest_runs(actor, project.id, 6)
    ]
    hint = html.P(_("A run that nothing cites can be deleted on its record."), className="muted mb-1")
    return html.Div(
        [
            card(_("{size} in all").format(size=size(usage.total)), by_kind),
            card(_("Largest runs"), hint, table([_("Run"), _("Size")], largest)) if largest else None,
        ],
        className="side-by-side",
    )


def _action(title: str, explanation: str, control: Any) -> html.Section:
    return card(title, html.P(explanation, className="muted"), control)


def _for_owners(actor: Actor, project: Project) -> list[Any]:
    obstacle = exporting.obstacle(actor.session.connection(), project.id)
    download = dbc.Button(
        _("Download the bundle"), href=f"/api/v1/projects/{project.id}/bundle", external_link=True
    )
    if project.archived_at:
        archiving = _("Archived on {time}. It is read-only for everyone.").format(
            time=moment(project.archived_at)
        )
    else:
        archiving = _("Make it read-only for everyone, and cancel its unfinished runs. You can undo this.")
    toggle = dbc.Button(
        _("Bring it back") if project.archived_at else _("Archive the project"),
        id="keeping-archive",
        color="light",
    )
    confirm = [
        field(
            _("Type its name, {name}, to confirm").format(name=project.name),
            dbc.Input(id="keeping-name", autocomplete="off"),
        ),
        dbc.Button(_("Delete the project"), id="keeping-delete", color="danger", outline=True),
    ]
    return [
        _action(
            _("Export"),
            _("One file with all its data, results, notes, boards and history, to import here or elsewhere."),
            obstacle or download,
        ),
        _action(_("Archive"), archiving, toggle),
        _action(
            _("Delete"),
            _("Remove it with all that it holds, for everyone and for good."),
            html.Div(confirm, className="inline-form"),
        ),
        dcc.Store(id="keeping-project", data={"id": project.id, "archived": bool(project.archived_at)}),
    ]


@page("/projects/{project_id}/keeping", N_("Storage"))
def keeping(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    owner = projects.may(actor, project.id, "owner", even_archived=True)
    lead = _("What this project takes up. Its owners can export, archive and delete it.")
    return [
        heading(_("Storage"), lead),
        _storage(actor, project),
        *(_for_owners(actor, project) if owner else []),
    ]


@callback(Input("keeping-archive", "n_clicks"), State("keeping-project", "data"), prevent_initial_call=True)
def archive(actor: Actor, clicks: int, project: dict[str, Any]) -> None:
    deleting.archive(actor, project["id"], not project["archived"])
    go_to()


@callback(
    Input("keeping-delete", "n_clicks"),
    State("keeping-name", "value"),
    State("keeping-project", "data"),
    prevent_initial_call=True,
)
def delete(actor: Actor, clicks: int, name: str | None, project: dict[str, Any]) -> None:
    deleting.delete_project(actor, project["id"], name or "")
    go_to("/")
