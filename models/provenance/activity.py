"""Write the activity log: append-only, with each entry hashed together with the one before it."""

import json
from typing import Any

from pydantic_core import to_json
from sqlalchemy import event, insert, select, update
from sqlalchemy.orm import Session, SessionTransaction

from topolens.models.keeping.ids import moved
from topolens.models.provenance.tables import Entry
from topolens.models.schema import fingerprint, now
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project

VIEW = "view"
MAX_FACT = 2000
_PENDING = "activity"


def record(actor: Actor, project_id: str, action: str, /, **facts: Any) -> None:
    """Log what the actor did, when their transaction commits. The caller has checked that they may do it.

    Every member can read the log, so facts must hold nothing secret. `label` names the thing in a few words,
    and `url` is where it can be seen.
    """
    facts = {name: fact[:MAX_FACT] if isinstance(fact, str) else fact for name, fact in facts.items()}
    as_stored = json.loads(to_json(facts, inf_nan_mode="null", fallback=lambda array: array.tolist()))
    actor.session.connection()  # begins the transaction whose end clears the list
    pending = actor.session.info.setdefault(_PENDING, {}).setdefault(project_id, [])
    pending.append({"user_id": actor.user.id, "action": action, "facts": as_stored})


def digest_of(entry: Any, previous: str) -> str:
    author = moved(entry.user_id, entry.project_id, entry.origin)
    time = entry.created_at.isoformat(timespec="microseconds")
    return fingerprint([previous, entry.position, time, entry.origin, author, entry.action, entry.facts])


@event.listens_for(Session, "before_commit")
def _append(session: Session) -> None:
    """The chain's lock is the last that a transaction takes, so it is held briefly and cannot deadlock."""
    if session.in_nested_transaction() or not (pending := session.info.pop(_PENDING, None)):
        return
    session.flush()
    for project_id in sorted(pending):
        lock = update(Project).filter_by(id=project_id).values(name=Project.name).returning(Project.id)
        if session.connection().scalar(lock) is None:
            continue  # deleted meanwhile
        last = select(Entry.position, Entry.digest).filter_by(project_id=project_id)
        position, digest = session.execute(last.order_by(Entry.position.desc()).limit(1)).first() or (0, "")
        for values in pending[project_id]:
            position += 1
            values |= {
                "project_id": project_id,
                "origin": project_id,
                "position": position,
                "created_at": now(),
            }
            digest = values["digest"] = digest_of(Entry(**values), digest)
        session.execute(insert(Entry), pending[project_id])


@event.listens_for(Session, "after_transaction_end")
def _forget(session: Session, ended: SessionTransaction) -> None:
    if ended.parent is None:
        session.info.pop(_PENDING, None)
