"""Execute one run. Both modes, and the command line, come through here."""

import logging
import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from sqlalchemy.exc import SQLAlchemyError

from topolens import settings
from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import storage_problem, transaction
from topolens.models.runs import approved_models, attempts, runs
from topolens.models.runs.tables import Run
from topolens.models.schema import now
from topolens.models.team.actor import acting_as
from topolens.models.tuning import checkpoints
from topolens.workers import delivery
from topolens.workers.job import Abandoned, Job, package_versions
from topolens.workers.kind import ModelName, kind_named, marked, validated
from topolens.workers.submit import follow_up

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5
LANE_SECONDS = {"instant": 600, "short": 4 * 3600, "long": 7 * 24 * 3600}
PATIENCE_SECONDS = 15

# Set when a stopped run goes on regardless, as in a library's long call. Only ending the process helps.
ignored = Event()

_claiming = Lock()
_claimed: set[Run] = set()


@contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `action` from a thread at this interval while the block runs."""
    done = Event()

    def loop() -> None:
        while not done.wait(seconds):
            action()

    thread = Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def execute(run_id: str) -> None:
    """Does nothing if another process has the run, so delivering an id twice is harmless."""
    with _claiming:
        with transaction() as session:
            run = attempts.claim(session, run_id)
        if run is None:
            return
        _claimed.add(run)
    try:
        _attempt(run)
    except Abandoned:
        with transaction() as session:
            attempts.discard(session, run)
    except Exception as error:
        with transaction() as session:
            if getattr(error, "connection_invalidated", False):  # the database restarted under it
                attempts.release(session, run, crashes=run.crashes + 1)
            else:
                attempts.fail(session, run, _reason(run, error))
    except BaseException:  # Ctrl-C in a command
        with transaction() as session:
            attempts.release(session, run)
        raise
    finally:
        _claimed.discard(run)
    log.info("An attempt ended", extra={"run": run.id, "kind": run.kind, "attempt": run.attempt})
    delivery.deliver()


def hand_back() -> None:
    """Queue this process's runs again, and let it claim no more. Any thread may call it."""
    _claiming.acquire()
    for run in _claimed.copy():
        with transaction() as session:
            attempts.release(session, run)


def _attempt(run: Run) -> None:
    kind = kind_named(run.kind)
    with acting_as(run.author_id) as author:
        job = Job(run, validated(kind.parameters, run.parameters), runs.inputs(author.session, run))
        model_names = [name for _field, name, _mark in marked(job.parameters, ModelName)]
        for name in model_names:  # the run may have come in a bundle, where nobody checked it
            approved_models.resolve(author, name)
    with repeating(lambda: _beat(job), HEARTBEAT_SECONDS), checkpoints.usable_in(run.project_id):
        result = pkgutil.resolve_name(str(kind.execute))(job)
    model = {name: job.columns.get(name) for name in ("model", "model_revision")}
    with acting_as(run.author_id) as author:
        if not attempts.finish(author.session, run, result=result, versions=package_versions(), **model):
            raise Abandoned
        for name in model_names:
            approved_models.approve(author, name)
        follow_up(author, author.session.get_one(Run, run.id))


def _beat(job: Job) -> None:
    run, limit = job.run, settings.run_seconds() or LANE_SECONDS[job.run.lane]
    try:
        with transaction() as session:
            if run.started_at and (now() - run.started_at).total_seconds() > limit:
                reason = _("It was stopped after {seconds:,.0f} s. TOPOLENS_RUN_SECONDS sets this limit.")
                attempts.fail(session, run, reason.format(seconds=limit))
            if not attempts.renew(session, run, **job.columns.copy()):
                job.abandoned_at = job.abandoned_at or time.monotonic()
    except SQLAlchemyError as error:  # the lease outlasts a short outage
        log.warning("A heartbeat was missed: %s", error, extra={"run": run.id})
    if job.abandoned_at and time.monotonic() - job.abandoned_at > PATIENCE_SECONDS:
        ignored.set()


def _reason(run: Run, error: Exception) -> str:
    if isinstance(error, InputError | NotFoundError | ForbiddenError):
        return str(error)
    log.error("A run failed", exc_info=error, extra={"run": run.id, "kind": run.kind})
    if problem := storage_problem(error):
        return problem
    # torch reports it as a RuntimeError.
    if isinstance(error, MemoryError) or any(
        each in str(error) for each in ("out of memory", "allocate memory")
    ):
        return _("The worker ran out of memory. Try fewer tokens or a smaller model.")
    cause = getattr(error, "orig", error)  # a database error without its SQL
    return f"{type(cause).__name__}: {cause}"[:500]
