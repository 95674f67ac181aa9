"""A worker: one process for each lane, restarted when it dies, and a sweep for runs that were left behind."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from topolens import settings
from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.workers import delivery
from topolens.workers.execute import repeating
from topolens.workers.kind import LANES

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2
STOP_SECONDS = 4


class LaneProcess(subprocess.Popen[bytes]):
    def __init__(self, lane: str) -> None:
        self.scratch = settings.scratch()  # a lane ends without tidying up, also when it is killed
        # -P keeps the current folder off the import path; its own session keeps Ctrl-C from arriving twice.
        super().__init__(
            [sys.executable, "-P", "-m", "topolens.workers.lane", lane],
            stdin=subprocess.PIPE,
            start_new_session=True,
            env=os.environ | {settings.LANE_SCRATCH: self.scratch.name},
        )

    def stop(self) -> None:
        if self.stdin:
            self.stdin.close()  # the signal is only heard between the lane's calls into libraries
        self.terminate()

    def bury(self) -> None:
        self.stop()
        try:
            self.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            self.wait()
        self.scratch.cleanup()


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
    processes = {lane: LaneProcess(lane) for lane in lanes}

    def watch() -> None:
        for lane, process in processes.items():
            if (status := process.poll()) is not None:
                log.warning("The %s lane ended with status %s, and is started again.", lane, status)
                process.bury()
                processes[lane] = LaneProcess(lane)
        sweep()

    try:
        with repeating(watch, SWEEP_SECONDS):
            yield
    finally:
        for process in processes.values():
            process.stop()
        for process in processes.values():
            process.bury()
