"""A run's live progress, with cancel and retry, for any page that waits for one."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import MATCH, Input, Output, State, ctx, dcc, html, set_props

from topolens.dashboard.callbacks import callback, go_to
from topolens.i18n import N_, _, numeral, reworded
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.schema import new_id, now
from topolens.models.team.actor import Actor
from topolens.workers import submit
from topolens.workers.kind import kinds

STATUSES = {
    "queued": (N_("queued"), ""),
    "running": (N_("running"), "info"),
    "done": (N_("done"), "good"),
    "failed": (N_("failed"), "bad"),
    "cancelled": (N_("cancelled"), "warn"),
}
QUICK_MS, SLOW_MS = 150, 1500


def status_tag(run: Run) -> html.Span:
    name, tone = STATUSES[run.status]
    return html.Span(_(name), className=f"tag {tone}")


def run_progress(actor: Actor, run: Run, signal: str | dict[str, Any] | None = None) -> html.Div:
    """When the run is done, the Store with id `signal` gets new data; without one, the page loads again."""
    key = new_id()
    text, bar, button = _state(actor, run)
    line = [
        html.Span(text, id={"progress": key, "part": "text"}, role="status"),
        dbc.Button(
            button,
            id={"progress": key, "part": "button"},
            color="light",
            size="sm",
            className="flex-shrink-0",
        ),
    ]
    return html.Div(
        [
            html.Div(line, className="actions"),
            html.Div(bar, id={"progress": key, "part": "bar"}),
            dcc.Interval(id={"progress": key, "part": "tick"}, interval=QUICK_MS),
            dcc.Store(id={"progress": key, "part": "watch"}, data={"run": run.id, "signal": signal}),
        ],
        className="run-progress",
    )


def _state(actor: Actor, run: Run) -> tuple[Any, Any, str]:
    if run.status not in (*ACTIVE, "done"):
        return [status_tag(run), " ", reworded(run.message)], None, _("Retry")
    chain = runs.lineage(actor.session, run) if run.status == "queued" else []
    step = next((step for step in chain if step.status != "done"), run)
    doing = _("waiting for a worker") if step.status == "queued" else reworded(step.message)
    label = f"{_(kinds()[step.kind].title)}{' · ' if doing else ''}{doing}"
    unknown = not step.progress
    bar = dbc.Progress(value=100 if unknown else 100 * step.progress, striped=unknown, animated=unknown)
    return f"{label}…" if unknown else f"{label} · {numeral(step.progress, '.0%')}", bar, _("Cancel")


@callback(
    Output({"progress": MATCH, "part": "text"}, "children"),
    Output({"progress": MATCH, "part": "bar"}, "children"),
    Output({"progress": MATCH, "part": "button"}, "children"),
    Output({"progress": MATCH, "part": "tick"}, "interval"),
    Output({"progress": MATCH, "part": "tick"}, "max_intervals"),
    Input({"progress": MATCH, "part": "tick"}, "n_intervals"),
    Input({"progress": MATCH, "part": "button"}, "n_clicks"),
    State({"progress": MATCH, "part": "watch"}, "data"),
    prevent_initial_call=True,
)
def follow(actor: Actor, ticks: int | None, clicks: int | None, watch: dict[str, Any]) -> tuple[Any, ...]:
    run = runs.get(actor, watch["run"])
    if clicks and any("button" in name for name in ctx.triggered_prop_ids):
        run = submit.cancel(actor, run.id) if run.status in ACTIVE else submit.retry(actor, run.id)
        actor.session.refresh(run)
    if run.status == "done":
        if watch["signal"]:
            set_props(watch["signal"], {"data": {"run": run.id, "at": now().isoformat()}})
        else:
            go_to()
    # The longer it has taken, the less a moment's delay matters.
    pause = min(max(QUICK_MS, int(250 * (now() - run.created_at).total_seconds())), SLOW_MS)
    return *_state(actor, run), pause, -1 if run.status in ACTIVE else 0
