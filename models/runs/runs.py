"""What people do with runs: ask for, find, trace, cancel and retry them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, exists, select, update
from sqlalchemy.orm import Session

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.database import get_or_insert, transaction
from topolens.models.runs.tables import ACTIVE, STOPPED, Run, RunInput
from topolens.models.schema import new_id, now
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Role

_links = select(RunInput).filter_by(run_id=bindparam("run")).cte(recursive=True)
_links = _links.union(select(RunInput).join(_links, RunInput.run_id == _links.c.input_id))
_ANCESTRY = select(_links.c.run_id, Run).join(Run, Run.id == _links.c.input_id).order_by(_links.c.name)


def get(actor: Actor, run_id: str, *kinds: str, role: Role = "viewer") -> Run:
    run = projects.fetch(actor, Run, run_id, role)
    if kinds and run.kind not in kinds:
        message = _("Run {id} is of kind “{actual}”, but “{wanted}” is needed here.")
        raise InputError(message.format(id=run.id, actual=run.kind, wanted=kinds[0]))
    return run


def finished(actor: Actor, run_id: str, *kinds: str) -> Run:
    run = get(actor, run_id, *kinds)
    if run.status != "done":
        raise InputError(_("Run {id} has no result: it is {status}.").format(id=run.id, status=run.status))
    return run


def find(actor: Actor, project_id: str, key: str) -> Run | None:
    projects.require(actor, project_id)
    return actor.session.scalar(select(Run).filter_by(project_id=project_id, key=key))


def search(
    actor: Actor,
    project_id: str,
    kinds: Sequence[str] = (),
    statuses: Sequence[str] = (),
    made_from: str | None = None,
    limit: int = 100,
    offset: int = 0,
    reruns: bool = False,
) -> list[Run]:
    """Newest first. `made_from` keeps the runs that have that run as a direct input."""
    projects.require(actor, project_id)
    query = select(Run).filter_by(project_id=project_id)
    if not reruns:
        query = query.filter_by(reproduces=None)
    if kinds:
        query = query.where(Run.kind.in_(kinds))
    if statuses:
        query = query.where(Run.status.in_(statuses))
    if made_from:
        query = query.where(Run.id.in_(select(RunInput.run_id).filter_by(input_id=made_from)))
    return list(actor.session.scalars(query.order_by(Run.created_at.desc()).limit(limit).offset(offset)))


def request(
    actor: Actor, project_id: str, key: str, sources: dict[str, Run], role: Role = "editor", **columns: Any
) -> Run:
    """The project's run with this key: made if it is new, queued again if it had stopped."""
    projects.require(actor, project_id, role)
    if any(made_from.project_id != project_id for made_from in sources.values()):
        raise InputError(_("A run can only use results from its own project."))
    session, proposed = actor.session, new_id()
    unique = {"project_id": project_id, "key": key}
    run = get_or_insert(session, Run, unique, id=proposed, author_id=actor.user.id, **columns)
    if run.id == proposed:
        session.add_all(
            RunInput(run_id=run.id, name=name, input_id=each.id) for name, each in sources.items()
        )
    elif run.background and run.status != "done" and not columns.get("background"):
        run.background = False
    needed = [each.id for each in (run, *sources.values())]
    # The database is asked, as a session may hold these rows from before a worker stopped them.
    if session.scalar(select(exists().where(Run.id.in_(needed), Run.status.in_(STOPPED)))):
        _requeue(actor, [each.id for each in lineage(session, run)])
    return run


def inputs(session: Session, run: Run) -> dict[str, Run]:
    query = select(RunInput.name, Run).join(Run, Run.id == RunInput.input_id).where(RunInput.run_id == run.id)
    return dict(session.execute(query).all())


def source(run: Run, name: str) -> Run:
    """One input, for code that has no session at hand."""
    with transaction() as session:
        return inputs(session, run)[name]


def lineage(session: Session, run: Run) -> list[Run]:
    """The run and all that it was made from, each after its own inputs."""
    chain: dict[str, Run] = {}
    sources = defaultdict(list)
    for run_id, made_from in session.execute(_ANCESTRY, {"run": run.id}):
        sources[run_id].append(made_from)

    def visit(step: Run) -> None:
        for made_from in sources[step.id]:
            if made_from.id not in chain:
                visit(made_from)
        chain[step.id] = step

    visit(run)
    return list(chain.values())


def dependents(session: Session, run_id: str) -> list[str]:
    """The ids of all runs made from this one, however indirectly."""
    found = select(RunInput.run_id).filter_by(input_id=run_id).cte(recursive=True)
    found = found.union(select(RunInput.run_id).join(found, RunInput.input_id == found.c.run_id))
    return list(session.scalars(select(found.c.run_id)))


def stop(session: Session, run_ids: Sequence[str], status: str, message: str) -> None:
    active = update(Run).where(Run.id.in_(run_ids), Run.status.in_(ACTIVE))
    session.execute(active.values(status=status, message=message, finished_at=now()))


def _requeue(actor: Actor, run_ids: Sequence[str]) -> None:
    """Whoever starts a run again answers for it, and it runs with their rights."""
    afresh = {"status": "queued", "message": "", "progress": 0, "crashes": 0, "finished_at": None}
    stopped = update(Run).where(Run.id.in_(run_ids), Run.status.in_(STOPPED))
    actor.session.execute(stopped.values(author_id=actor.user.id, **afresh))


def _controlled(actor: Actor, run_id: str) -> Run:
    mine = get(actor, run_id).author_id == actor.user.id
    return get(actor, run_id, role="annotator" if mine else "editor")


def cancel(actor: Actor, run_id: str) -> Run:
    """Cancel the run and those that wait for it."""
    run = _controlled(actor, run_id)
    if run.status in ACTIVE:
        message = _("Cancelled by {name}.").format(name=actor.user.name)
        stop(actor.session, [run.id, *dependents(actor.session, run.id)], "cancelled", message)
    return run


def retry(actor: Actor, run_id: str) -> Run:
    """Queue a stopped run again, with what it needs and what stopped with it."""
    run = _controlled(actor, run_id)
    if run.status in STOPPED:
        first = next(each for each in lineage(actor.session, run) if each.status in STOPPED)
        for each_id in (first.id, *dependents(actor.session, first.id)):
            chain = lineage(actor.session, actor.session.get_one(Run, each_id))
            _requeue(actor, [each.id for each in chain])
    return run
