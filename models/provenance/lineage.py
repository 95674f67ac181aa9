"""Everything that a result, a finding or a whole project rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import defer, selectinload

from topolens.models.agents.tables import LLMExchange
from topolens.models.notes.tables import Note, NoteVersion
from topolens.models.provenance import reviews
from topolens.models.provenance.tables import Review
from topolens.models.runs import runs
from topolens.models.runs.tables import Run, RunInput
from topolens.models.team import projects
from topolens.models.team.actor import Actor


@dataclass(frozen=True)
class Lineage:
    project_id: str
    runs: Sequence[Run]
    inputs: Sequence[RunInput]
    exchanges: Sequence[LLMExchange]  # prompts and replies, whose texts load on first use
    notes: dict[str, Note]
    versions: Sequence[NoteVersion]  # of those notes, oldest first
    reviews: Sequence[Review]


def chain(actor: Actor, ends: Sequence[Run]) -> list[Run]:
    """These runs and all that they were made from, each after its inputs."""
    return list(
        dict.fromkeys(step for run in ends for step in runs.lineage(actor.session, runs.get(actor, run.id)))
    )


def file_hash(run: Run) -> str | None:
    return run.parameters.get("sha256") or run.result.get("sha256")


def _gather(
    actor: Actor,
    project_id: str,
    steps: Sequence[Run],
    which_runs: ColumnElement[bool],
    which_notes: ColumnElement[bool],
    texts: bool,
) -> Lineage:
    read = actor.session.scalars
    run_ids = select(Run.id).where(which_runs)
    kept = (which_notes, Note.deleted_at.is_(None))
    exchanges = select(LLMExchange).where(LLMExchange.run_id.in_(run_ids)).order_by(LLMExchange.created_at)
    if not texts:
        exchanges = exchanges.options(*map(defer, (LLMExchange.system, LLMExchange.user, LLMExchange.reply)))
    versions = (
        select(NoteVersion).join(Note, Note.id == NoteVersion.note_id).where(*kept, NoteVersion.number > 0)
    )
    return Lineage(
        project_id,
        steps,
        read(select(RunInput).where(RunInput.run_id.in_(run_ids))).all(),
        read(exchanges).all(),
        {note.id: note for note in read(select(Note).where(*kept))},
        read(versions.options(selectinload(NoteVersion.citations)).order_by(NoteVersion.number)).all(),
        read(select(Review).join(Note).where(*kept).order_by(Review.created_at)).all(),
    )


def subject(actor: Actor, subject_id: str) -> Run | Note:
    """The run or the finding with this id."""
    return (
        reviews.finding(actor, subject_id)
        if actor.session.get(Note, subject_id)
        else runs.get(actor, subject_id)
    )


def of(actor: Actor, end: Run | Note, texts: bool = False) -> Lineage:
    projects.require(actor, end.project_id)
    ends = [end] if isinstance(end, Run) else [end.target.run]
    if isinstance(end, Note):
        for version in actor.session.scalars(
            select(NoteVersion).filter_by(note_id=end.id).where(NoteVersion.number > 0)
        ):
            ends += [citation.target.run for citation in version.citations]
    steps = chain(actor, ends)
    return _gather(
        actor, end.project_id, steps, Run.id.in_([step.id for step in steps]), Note.id == end.id, texts
    )


def of_project(actor: Actor, project_id: str) -> Lineage:
    projects.require(actor, project_id)
    steps = actor.session.scalars(select(Run).filter_by(project_id=project_id).order_by(Run.created_at)).all()
    return _gather(
        actor, project_id, steps, Run.project_id == project_id, Note.project_id == project_id, True
    )
