"""Archive and delete projects, and delete runs that nothing cites."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from topolens.errors import ConflictError, InputError
from topolens.i18n import N_, _, ngettext, numeral
from topolens.models.keeping import layout
from topolens.models.provenance import reproductions
from topolens.models.provenance.activity import record
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.schema import now
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Landmark, Project, User

_PARTS_OF_A_RUN = ("chunks", "run_inputs", "targets")
_CITING = {
    "notes": N_("notes"),
    "citations": N_("evidence of findings"),
    "session_items": N_("session items"),
    "tiles": N_("board tiles"),
    "reproduction_steps": N_("reproductions"),
}


def archive(actor: Actor, project_id: str, archived: bool) -> Project:
    project = projects.require(actor, project_id, "owner", even_archived=True)
    if archived != bool(project.archived_at):
        project.archived_at = now() if archived else None
        record(actor, project_id, "project.archive" if archived else "project.unarchive")
    if archived:
        active = select(Run.id).filter_by(project_id=project_id).where(Run.status.in_(ACTIVE))
        runs.stop(
            actor.session, actor.session.scalars(active).all(), "cancelled", _("The project was archived.")
        )
    return project


def erase(session: Session, project_id: str) -> None:
    """The project with all its rows, and the stand-ins that came with it."""
    session.execute(delete(Project).filter_by(id=project_id))
    session.execute(delete(User).where(User.is_stand_in, User.login.startswith(f"imported {project_id} ")))
    session.execute(delete(Landmark).where(Landmark.row_id == project_id, Landmark.name.endswith(project_id)))


def delete_project(actor: Actor, project_id: str, name: str) -> None:
    """`name` must repeat the project's name, as nothing brings it back."""
    project = projects.require(actor, project_id, "owner", even_archived=True)
    if name.split() != project.name.split():
        raise InputError(_("To delete the project, type its name: {name}").format(name=project.name))
    erase(actor.session, project_id)


def citations(session: Session, run_ids: Sequence[str]) -> dict[str, int]:
    """How many rows of each table refer to these runs or to targets in them."""
    cited = {"runs": run_ids, "targets": select(Target.id).where(Target.run_id.in_(run_ids))}
    found: dict[str, int] = {}
    for table in layout.travelling_tables():
        for key in table.foreign_keys:
            if (
                key.column.table.name in cited
                and key.ondelete != "SET NULL"
                and table.name not in _PARTS_OF_A_RUN
            ):
                query = select(func.count()).where(key.parent.in_(cited[key.column.table.name]))  # type: ignore[arg-type]
                if count := session.scalar(query):
                    name = _(_CITING.get(table.name, table.name.replace("_", " ")))
                    found[name] = max(count, found.get(name, 0))
    return found


def cited_by(found: dict[str, int]) -> str:
    listed = ", ".join(f"{name} ({numeral(count, ',')})" for name, count in found.items())
    return _("It cannot be deleted, because it or a run made from it is cited by: {places}.").format(
        places=listed
    )


def _lock(session: Session, run_ids: Sequence[str]) -> None:
    """Nothing new can refer to these runs or their targets until the transaction ends."""
    session.execute(update(Run).where(Run.id.in_(run_ids)).values(key=Run.key))  # SQLite has no row locks
    session.execute(select(Run.id).where(Run.id.in_(run_ids)).with_for_update())
    session.execute(select(Target.id).where(Target.run_id.in_(run_ids)).with_for_update())


def _with_dependents(session: Session, run_ids: Sequence[str]) -> list[str]:
    found: list[str] = []
    wanted = list(run_ids)
    while wanted:
        _lock(session, wanted)
        found += wanted
        wanted = list({each for run_id in run_ids for each in runs.dependents(session, run_id)} - set(found))
    return found


def _delete_uncited(session: Session, run_ids: Sequence[str]) -> None:
    if found := citations(session, run_ids):
        raise ConflictError(cited_by(found))
    session.execute(delete(Run).where(Run.id.in_(run_ids)))


def delete_run(actor: Actor, run_id: str, label: str = "", with_dependents: bool = False) -> list[str]:
    """The ids of the runs that were deleted."""
    run = runs.get(actor, run_id, role="editor")
    doomed = _with_dependents(actor.session, [run.id])
    if (count := len(doomed) - 1) and not with_dependents:
        message = ngettext(
            "{count:,} other run was made from it, and would have to go too.",
            "{count:,} other runs were made from it, and would have to go too.",
            count,
        )
        raise ConflictError(message.format(count=count))
    record(actor, run.project_id, "run.delete", runs=doomed, label=label or run.kind)
    _delete_uncited(actor.session, doomed)
    return doomed


def delete_reproduction(actor: Actor, reproduction_id: str) -> None:
    """With its reruns. The log keeps its outcome."""
    reproduction = reproductions.get(actor, reproduction_id)
    projects.require(actor, reproduction.project_id, "editor")
    made = {
        run.id for step in reproduction.steps for run in (step.rerun, step.comparison) if run != step.original
    }
    facts = {"subject": reproduction.subject_id, "outcome": reproductions.outcome(reproduction)}
    record(actor, reproduction.project_id, "reproduction.delete", **facts)
    actor.session.delete(reproduction)
    actor.session.flush()
    _delete_uncited(actor.session, _with_dependents(actor.session, sorted(made)))
