"""What is on record about one run."""

import json
from typing import Any

from dash import html

from topolens.dashboard.runs.progress import status_tag
from topolens.dashboard.widgets import facts, moment
from topolens.i18n import _, numeral
from topolens.models.provenance.lineage import file_hash
from topolens.models.runs.tables import Run


def duration(run: Run) -> str:
    if run.status != "done" or not run.started_at or not run.finished_at:
        return ""
    return _("{seconds:.1f} s").format(seconds=(run.finished_at - run.started_at).total_seconds())


def size(count: float) -> str:
    power = next((power for power in (3, 2, 1) if count >= 1000**power), 0)
    return f"{numeral(count / 1000**power, ',.1f' if power else '.0f')} {('B', 'kB', 'MB', 'GB')[power]}"


def code(value: Any, limit: int = 2000) -> html.Code:
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return html.Code(text if len(text) <= limit else f"{text[:limit]}…")


def run_facts(run: Run) -> list[Any]:
    digest = file_hash(run)
    about = {
        _("Status"): status_tag(run),
        _("Id"): html.Code(run.id),
        _("By"): run.author.name,
        _("Asked"): moment(run.created_at),
        _("Took"): duration(run),
        "SHA-256": digest and html.Code(digest),
        _("Model"): run.model,
        _("Revision"): run.model_revision and html.Code(run.model_revision),
        _("Seed"): run.seed,
    }
    parameters = {name: code(value) for name, value in run.parameters.items() if name != "sha256"}
    packages = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return [
        facts(about),
        html.H3(_("Parameters"), className="mt-3"),
        facts(parameters),
        packages
        and html.Div(
            [html.H3(_("Packages"), className="mt-3"), html.P(packages, className="muted small m-0")]
        ),
    ]
