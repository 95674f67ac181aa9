"""A worker: one process for each lane, restarted when it dies, and a sweep for runs that were left behind."""

import logging
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.workers import delivery
from topolens.workers.execute import repeating
from topolens.workers.kind import LANES

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2
STOP_SECONDS = 4


def _start(lane: str) -> subprocess.Popen[bytes]:
    # -P keeps the current folder off the import path; a session of its own keeps Ctrl-C from arriving twice.
    command = [sys.executable, "-P", "-m", "topolens.workers.lane", lane]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def sweep() -> None:
    try:
        with transaction() as session:
            attempts.recover(session)
        delivery.deliver()
    except OperationalError as error:
        log.warning("The database is unavailable: %s", error.orig)


@contextmanager
def supervising(lanes: Sequence[str] = LANES) -> Iterator[None]:
    """Keep the lanes running while the block runs."""
    processes = {lane: _start(lane) for lane in lanes}

    def watch() -> None:
        for lane, process in processes.items():
            if (status := process.poll()) is not None:
                log.warning("The %s lane ended with status %s, and is started again.", lane, status)
                process.communicate()
                processes[lane] = _start(lane)
        sweep()

    try:
        with repeating(watch, SWEEP_SECONDS):
            yield
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            process.communicate()
