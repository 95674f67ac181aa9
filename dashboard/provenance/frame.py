"""The heading that the review pages share."""

from typing import Any

from dash import html

from topolens.dashboard.widgets import heading
from topolens.i18n import N_, _
from topolens.models.team.tables import Project

_SECTIONS = {
    "": (
        N_("Findings"),
        N_("Claims that people have made, and what their colleagues found on checking them."),
    ),
    "activity": (
        N_("Activity"),
        N_("Who did what, and which views each person explored. Entries are never changed."),
    ),
    "diff": (N_("Compare runs"), N_("What differs between two runs, from their parameters to their files.")),
}


def review_heading(project: Project, section: str, *actions: Any) -> html.Div:
    links = [
        html.A(
            _(name),
            href=f"/projects/{project.id}/review/{path}".rstrip("/"),
            className="active" if path == section else None,
        )
        for path, (name, _lead) in _SECTIONS.items()
    ]
    return html.Div(
        [
            heading(_("Review"), _(_SECTIONS[section][1]), *actions),
            html.Nav(links, className="review-sections"),
        ]
    )
