"""Wait for runs from a command. Where no RQ worker is listening, this process executes them itself."""

import time
from collections.abc import Callable, Sequence

from sqlalchemy import select

from topolens.errors import InputError
from topolens.models.database import transaction
from topolens.models.runs import attempts, runs
from topolens.models.runs.tables import STOPPED, Run
from topolens.workers import delivery
from topolens.workers.execute import execute, repeating
from topolens.workers.supervisor import sweep

POLL_SECONDS = 0.2


def wait(wanted: Sequence[Run], show: Callable[[list[Run]], None] = lambda chain: None) -> list[Run]:
    """The runs, finished. `show` is called meanwhile with them and all their inputs."""
    with transaction() as session:
        ids = list({step.id: None for run in wanted for step in runs.lineage(session, run)})

    def look() -> dict[str, Run]:
        with transaction() as session:
            found = {run.id: run for run in session.scalars(select(Run).where(Run.id.in_(ids)))}
        show([found[run_id] for run_id in ids])
        return found

    with repeating(look, POLL_SECONDS):
        while True:
            found = look()
            if all(run.status == "done" for run in found.values()):
                return [found[run.id] for run in wanted]
            if stopped := [found[run_id] for run_id in ids if found[run_id].status in STOPPED]:
                raise InputError(stopped[0].message)
            sweep()
            with transaction() as session:
                ready = session.scalar(attempts.ready().where(Run.id.in_(ids)))
            if ready and not delivery.worker_hosts(ready.lane):
                execute(ready.id)
            else:
                time.sleep(POLL_SECONDS)
