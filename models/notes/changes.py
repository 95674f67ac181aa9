"""What pages poll to see others' notes. It is read from the log, whose positions are in commit order."""

from sqlalchemy import bindparam, func, select

from topolens.models.notes.tables import Note
from topolens.models.provenance.tables import Entry
from topolens.models.team import projects
from topolens.models.team.actor import Actor

ACTIONS = ("note.written", "note.edited", "note.conflict", "note.deleted", "note.restored")
MOST_CHANGES = 1000

# One index look-up for each action, however long the log is.
_LATEST = select(
    *(
        select(func.max(Entry.position))
        .filter_by(project_id=bindparam("project"), action=action)
        .scalar_subquery()
        for action in ACTIONS
    )
)


def stamp(actor: Actor, project_id: str) -> int:
    """A number that grows whenever any note of the project changes. Read it before the notes."""
    projects.require(actor, project_id)
    return max(position or 0 for position in actor.session.execute(_LATEST, {"project": project_id}).one())


def since(actor: Actor, project_id: str, earlier: int) -> list[Note]:
    """The notes that have changed after that stamp, deleted ones included."""
    projects.require(actor, project_id)
    changed = (
        select(Entry.facts)
        .filter_by(project_id=project_id)
        .where(Entry.position > earlier, Entry.action.in_(ACTIONS))
        .order_by(Entry.position.desc())
    )
    ids = {facts.get("note") for facts in actor.session.scalars(changed.limit(MOST_CHANGES))}
    found = actor.session.scalars(select(Note).where(Note.id.in_(ids)).order_by(Note.created_at))
    return [note for note in found if note.project_id == project_id]
