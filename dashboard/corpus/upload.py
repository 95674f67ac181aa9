"""The page that takes a file, pasted text or ready-made vectors. `assets/corpus.js` sends the bytes."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import dcc, html

from topolens.analysis.corpus import limits
from topolens.dashboard.corpus.checking import review_panel
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, field, heading, tabs
from topolens.i18n import N_, _
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project


def _zone(project: Project, slot: str, *children: Any, for_files: bool = True) -> html.Div:
    data = {
        "slot": slot,
        "url": f"/api/v1/projects/{project.id}/staged",
        "limit": limits.MAX_FILE_BYTES,
        "too-large": _("This file is over the limit of {limit:,} MB. Gzip it or split it.").format(
            limit=limits.MAX_FILE_BYTES // 10**6
        ),
        "failed": _("The upload did not arrive. Check the connection and try again."),
        "several": _("Drop one file at a time."),
        "pasted-name": _("Pasted text"),
    }
    return html.Div(
        [
            *children,
            html.Div(id=f"upload-{slot}-name", className="upload-name", role="status"),
            dbc.Progress(id=f"upload-{slot}-bar", value=0, style={"visibility": "hidden"}),
            dcc.Store(id=f"upload-{slot}"),
        ],
        className="upload-zone for-files" if for_files else "upload-zone",
        **{f"data-{name}": value for name, value in data.items()},
    )


def file_zone(project: Project, slot: str, button: str, formats: str) -> html.Div:
    return _zone(project, slot, dbc.Button(button, color="light"), html.Div(formats, className="muted"))


@page("/projects/{project_id}/upload", N_("Add data"))
def upload_page(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    projects.require(actor, project.id, "editor")
    file = file_zone(
        project,
        "file",
        _("Choose a file"),
        _("Or drop it here. CoNLL-U, CoNLL, CSV, TSV, xlsx, Parquet, JSONL or plain text, gzipped or not."),
    )
    example = _("We met [on] Friday.\nLeave it [on] the shelf.")
    paste = _zone(
        project,
        "paste",
        field(
            _("Sentences, or cells from a spreadsheet. [Brackets] mark the word to study."),
            dbc.Textarea(rows=6, placeholder=example, spellcheck=False),
        ),
        dbc.Button(_("Preview"), color="light"),
        for_files=False,
    )
    vectors = [
        file_zone(
            project,
            "vectors",
            _("Choose the vectors"),
            _(".npy, .npz, .safetensors, or TSV with a vector a line."),
        ),
        file_zone(
            project, "metadata", _("Choose the metadata"), _("Optional: a table with a row for each vector.")
        ),
    ]
    sources = {
        "file": (_("File"), file),
        "paste": (_("Paste text"), paste),
        "vectors": (_("Ready-made vectors"), html.Div(vectors, className="upload-pair")),
    }
    return [
        heading(
            _("Add data"), _("You see what was understood, and can correct it, before anything is stored.")
        ),
        card("", tabs("upload-source", sources)),
        review_panel(project),
    ]
