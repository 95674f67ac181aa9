"""The chain of runs behind a result."""

from dash import html

from topolens.dashboard.widgets import moment
from topolens.models.provenance.lineage import file_hash
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe


def record_url(run: Run) -> str:
    return f"/projects/{run.project_id}/runs/{run.id}"


def run_chain(actor: Actor, run: Run) -> html.Ol:
    """From the uploaded file to this run."""
    steps = []
    for step in runs.lineage(actor.session, run):
        digest = file_hash(step)
        exact = f"SHA-256 {digest[:12]}" if digest else step.model_revision and f"@{step.model_revision[:8]}"
        details = " · ".join(filter(None, [exact, step.author.name, moment(step.created_at)]))
        steps.append(
            html.Li(
                [html.A(describe(step), href=record_url(step)), html.Div(details, className="muted small")]
            )
        )
    return html.Ol(steps, className="run-chain")
