"""The process of one lane. It executes runs one after another, and so keeps its models loaded."""

import logging
import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Event, Thread, Timer

from sqlalchemy.exc import OperationalError

from topolens import settings
from topolens.logs import configure_logs
from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.models.runs.tables import Run
from topolens.workers.execute import execute, hand_back, ignored
from topolens.workers.job import package_versions
from topolens.workers.kind import kinds
from topolens.workers.supervisor import STOP_SECONDS

log = logging.getLogger(__name__)

POLL_SECONDS = {"instant": 0.04, "short": 0.1, "long": 0.25}
NICENESS = {"instant": 0, "short": 5, "long": 10}  # pages and quick runs come first

_stopping = Event()


def poll_database(lane: str) -> None:
    first = attempts.ready().with_only_columns(Run.id).where(Run.lane == lane).limit(1)
    while True:
        try:
            with transaction() as session:
                run_id = session.scalar(first)
            if run_id:
                execute(run_id)
            else:
                time.sleep(POLL_SECONDS[lane])
        except OperationalError as error:
            log.warning("The database is unavailable: %s", error.orig)
            time.sleep(2)


def _stop_with_supervisor() -> None:
    # The supervisor holds the other end of stdin, so this returns when it goes, even by kill -9.
    os.read(sys.stdin.fileno(), 1)
    _stopping.set()


def _exit_when_stopped(farewells: ExitStack) -> None:
    # An exception from a signal handler would land anywhere, and wait for a library's long call.
    _stopping.wait()
    Timer(STOP_SECONDS, os._exit, [1]).start()
    try:
        hand_back()
        farewells.close()
    finally:
        os._exit(0)


def _exit_when_stuck() -> None:
    ignored.wait()
    log.warning("A stopped run would not end, so its lane starts afresh")
    os._exit(1)


def _warm_up(lane: str) -> None:
    """So that the first click does not wait for imports."""
    kinds()
    package_versions()
    if lane == "instant":
        import_module("topolens.workers.agents.explanations")


def main(lane: str) -> None:
    configure_logs()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: _stopping.set())
    farewells = ExitStack()
    for watch in (_stop_with_supervisor, partial(_exit_when_stopped, farewells), _exit_when_stuck):
        Thread(target=watch, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(NICENESS[lane])
    with suppress(OSError):  # where Linux schedules by session, only this puts a browser first
        Path("/proc/self/autogroup").write_text(str(NICENESS[lane]))
    _warm_up(lane)
    if url := settings.redis_url():
        from topolens.workers.rq_worker import worker_of

        worker = worker_of(url, lane)
        farewells.callback(worker.register_death)  # or commands would go on leaving their runs to it
        worker.work(logging_level="WARNING")
    else:
        poll_database(lane)


if __name__ == "__main__":
    main(sys.argv[1])
