"""Execute one run. Both modes, and the command line, come through here."""

import logging
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sqlalchemy.exc import SQLAlchemyError

from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.runs import approved_models, attempts, runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import acting_as
from topolens.models.tuning import checkpoints
from topolens.workers import delivery
from topolens.workers.job import Abandoned, Job, package_versions
from topolens.workers.kind import ModelName, kind_named, marked, validated
from topolens.workers.submit import follow_up

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5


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
    with transaction() as session:
        run = attempts.claim(session, run_id)
    if run is None:
        return
    try:
        _attempt(run)
    except Abandoned:
        with transaction() as session:
            attempts.discard(session, run)
    except Exception as error:
        with transaction() as session:
            attempts.fail(session, run, _reason(run, error))
    except BaseException:  # this process is being stopped
        with transaction() as session:
            attempts.release(session, run)
        raise
    delivery.deliver()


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
    try:
        with transaction() as session:
            job.abandoned = not attempts.renew(session, job.run, **job.columns.copy())
    except SQLAlchemyError as error:  # the lease outlasts a short outage
        log.warning("Run %s missed a heartbeat: %s", job.run.id, error)


def _reason(run: Run, error: Exception) -> str:
    if isinstance(error, InputError | NotFoundError | ForbiddenError):
        return str(error)
    log.error("Run %s failed", run.id, exc_info=error)
    if isinstance(error, MemoryError):
        return _("The worker ran out of memory. Try fewer tokens or a smaller model.")
    cause = getattr(error, "orig", error)  # a database error without its SQL
    return f"{type(cause).__name__}: {cause}"[:500]
