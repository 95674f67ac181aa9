"""Read and check the activity log, and keep each person's trail of views."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.keeping.ids import ID, moved
from topolens.models.provenance.activity import MAX_FACT, VIEW, digest_of, record
from topolens.models.provenance.tables import Entry
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User


@dataclass(frozen=True)
class Check:
    entries: int  # how many are in order, from the first
    digest: str  # of the last of those; keep it elsewhere to notice later if the log is cut or rewritten
    intact: bool


def search(
    actor: Actor,
    project_id: str,
    user_id: str | None = None,
    action: str | None = None,
    views: bool = True,
    since: date | None = None,
    until: date | None = None,
    before: int | None = None,
    limit: int = 100,
) -> list[Entry]:
    """Newest first. `action` is a name such as "note.edited", or its first part; `before` is a position."""
    projects.require(actor, project_id)
    query = select(Entry).filter_by(project_id=project_id).options(joinedload(Entry.user))
    if user_id:
        query = query.filter_by(user_id=user_id)
    if action:
        named = [each for each in actions(actor, project_id) if action in (each, each.partition(".")[0])]
        query = query.where(Entry.action.in_(named))
    elif not views:
        query = query.where(Entry.action != VIEW)
    # Days become positions, or the database would read back to them entry by entry.
    edge = select(Entry.position).filter_by(project_id=project_id).limit(1)
    if since:
        first = edge.where(Entry.created_at >= datetime.combine(since, time.min, UTC))
        if (position := actor.session.scalar(first.order_by(Entry.created_at, Entry.position))) is None:
            return []
        query = query.where(Entry.position >= position)
    if until:
        last = edge.where(Entry.created_at <= datetime.combine(until, time.max, UTC))
        position = actor.session.scalar(last.order_by(Entry.created_at.desc(), Entry.position.desc()))
        query = query.where(Entry.position <= (position or 0))
    if before is not None:
        query = query.where(Entry.position < before)
    return list(actor.session.scalars(query.order_by(Entry.position.desc()).limit(limit)))


def _distinct(actor: Actor, project_id: str, column: Any) -> list[str]:
    """One index look-up for each value, where DISTINCT would read the whole log."""
    projects.require(actor, project_id)
    found, least = [""], select(func.min(column)).where(Entry.project_id == project_id)
    while value := actor.session.scalar(least.where(column > found[-1])):
        found.append(value)
    return found[1:]


def actions(actor: Actor, project_id: str) -> list[str]:
    return _distinct(actor, project_id, Entry.action)


def people(actor: Actor, project_id: str) -> list[User]:
    """Everyone in the log, including those who have left."""
    query = select(User).where(User.id.in_(_distinct(actor, project_id, Entry.user_id)))
    return list(actor.session.scalars(query.order_by(User.name)))


def _is_page_of(project_id: str, url: Any) -> bool:
    return isinstance(url, str) and f"{url.partition('?')[0]}/".startswith(f"/projects/{project_id}/")


def url_of(entry: Entry) -> str | None:
    """Where the entry's subject is now, which differs from what it says if the project is a copy."""
    if not _is_page_of(entry.origin, url := entry.facts.get("url")):
        return None
    return ID.sub(lambda found: moved(found[0], entry.origin, entry.project_id), str(url))


def record_view(actor: Actor, project_id: str, url: str, label: str) -> None:
    """Add to the actor's trail, unless this is where it already ends or the project is archived."""
    project = projects.require(actor, project_id)
    if not _is_page_of(project_id, url) or len(url) > MAX_FACT:
        message = _("A view is an address of up to {limit:,} characters that starts with /projects/{id}.")
        raise InputError(message.format(limit=MAX_FACT, id=project_id))
    mine = select(Entry).filter_by(project_id=project_id, user_id=actor.user.id)
    last = actor.session.scalar(mine.order_by(Entry.position.desc()).limit(1))
    if not project.archived_at and not (last and last.action == VIEW and url_of(last) == url):
        record(actor, project_id, VIEW, url=url, label=label)


def check(session: Session, project_id: str) -> Check:
    query = select(Entry.__table__).filter_by(project_id=project_id).order_by(Entry.position)
    count, digest = 0, ""
    with session.execute(query, execution_options={"yield_per": 5000}) as entries:
        for entry in entries:
            if entry.position != count + 1 or entry.digest != digest_of(entry, digest):
                return Check(count, digest, False)
            count, digest = count + 1, entry.digest
    return Check(count, digest, True)


def verify(actor: Actor, project_id: str) -> Check:
    return check(actor.session, projects.require(actor, project_id).id)
