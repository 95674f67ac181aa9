"""Workers and queues."""

from typing import Any

from dash import Input, Output, dcc, html

from topolens import settings
from topolens.dashboard.callbacks import callback
from topolens.dashboard.routing import page
from topolens.dashboard.widgets import card, heading, moment, table
from topolens.i18n import N_, _, numeral
from topolens.models.runs import backlog
from topolens.models.team.actor import Actor
from topolens.workers.delivery import worker_hosts
from topolens.workers.kind import LANES, kinds


def _workers(lane: str) -> Any:
    if not settings.redis_url():
        return _("part of the server")
    return ", ".join(worker_hosts(lane)) or html.Span(_("none: start “topolens worker”"), className="tag bad")


def _state(actor: Actor) -> list[html.Section]:
    waiting, lanes = backlog.waiting(actor), []
    for lane in LANES:
        count, oldest = waiting.get(lane, (0, None))
        lanes.append([lane, _workers(lane), numeral(count, ","), moment(oldest)])
    running = [
        [
            _(kinds()[run.kind].title),
            run.lane,
            run.author.name,
            moment(run.started_at),
            run.attempt,
            numeral(run.progress, ".0%"),
        ]
        for run in backlog.running(actor)
    ]
    columns = [_("Run"), _("Lane"), _("By"), _("Started"), _("Attempt"), _("Progress")]
    return [
        card(_("Queues"), table([_("Lane"), _("Workers"), _("Waiting"), _("Oldest")], lanes)),
        card(
            _("Running now"),
            table(columns, running) if running else html.Div(_("Nothing is running."), className="muted"),
        ),
    ]


@page("/admin/workers", N_("Workers"))
def workers(actor: Actor, query: dict[str, str]) -> list[Any]:
    lead = _("Each worker has three lanes, so that long runs never hold up quick ones.")
    return [
        heading(_("Workers"), lead),
        html.Div(_state(actor), id="workers"),
        dcc.Interval(id="workers-tick", interval=2000),
    ]


@callback(Output("workers", "children"), Input("workers-tick", "n_intervals"), prevent_initial_call=True)
def refresh(actor: Actor, ticks: int) -> list[html.Section]:
    return _state(actor)
