"""Answering. Until a session closes, nothing here gives anyone a value that is not their own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Select, delete, select

from topolens.errors import ForbiddenError, InputError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.schema import now
from topolens.models.sessions import presence, sessions
from topolens.models.sessions.questions import ACCEPT, MAX_ANSWER
from topolens.models.sessions.tables import AnnotationSession, Answer, Draft, Item
from topolens.models.team import projects
from topolens.models.team.actor import Actor

COLUMNS = (
    "session item target_id target run_id annotator_id annotator question prompt kind value correction "
    "explanation explanation_writer submitted_at"
)


@dataclass(frozen=True)
class Progress:
    items: int
    complete: int  # items that have all the answers that they need
    given: int  # answers, not counting any beyond an item's need
    needed: int
    answered: Counter[str]  # by user id
    skipped: Counter[str]


def _handled(session: AnnotationSession) -> Select[str, str, bool]:
    """Who answered or skipped which item, without the values."""
    return select(Answer.item_id, Answer.user_id, Answer.skipped).join(Item).filter_by(session_id=session.id)


def progress(actor: Actor, session_id: str) -> Progress:
    session = sessions.get(actor, session_id)
    rows, need = actor.session.execute(_handled(session)).all(), session.answers_needed
    counts = Counter(row.item_id for row in rows if not row.skipped).values()
    items = len(actor.session.scalars(select(Item.id).filter_by(session_id=session.id)).all())
    return Progress(
        items=items,
        complete=sum(count >= need for count in counts),
        given=sum(min(count, need) for count in counts),
        needed=items * need,
        answered=Counter(row.user_id for row in rows if not row.skipped),
        skipped=Counter(row.user_id for row in rows if row.skipped),
    )


def seated(actor: Actor, session_id: str) -> AnnotationSession:
    session = sessions.get(actor, session_id, "annotator")
    if not sessions.is_seated(actor, session):
        raise ForbiddenError(_("You were not asked to answer in this session. An editor can add you."))
    return session


def item_for(actor: Actor, item_id: str) -> tuple[AnnotationSession, Item]:
    item = projects.fetch(actor, Item, item_id)
    return seated(actor, item.session_id), item


def waiting(actor: Actor, session_id: str) -> list[str]:
    """The ids of the items that the actor should still answer, the next one first."""
    session = seated(actor, session_id)
    rows = actor.session.execute(_handled(session)).all()
    mine = {row.item_id for row in rows if row.user_id == actor.user.id}
    counts = Counter(row.item_id for row in rows if not row.skipped)
    busy = Counter(each.item_id for each in presence.present(actor, session.id) if each.user != actor.user)
    ids = actor.session.scalars(select(Item.id).filter_by(session_id=session.id).order_by(Item.position))
    left = [each for each in ids if each not in mine and counts[each] < session.answers_needed]
    # What others are about to complete comes last, so that nobody's work is wasted.
    return (
        [] if session.closed_at else sorted(left, key=lambda i: counts[i] + busy[i] >= session.answers_needed)
    )


def handled_by_me(actor: Actor, session_id: str) -> dict[str, bool]:
    """Whether each item was skipped, in the order in which the actor first handled them."""
    query = _handled(seated(actor, session_id)).where(Answer.user_id == actor.user.id)
    return {row.item_id: row.skipped for row in actor.session.execute(query.order_by(Answer.created_at))}


def own_values(actor: Actor, item_id: str) -> list[str] | None:
    """The actor's draft, or else their answer."""
    key = (item_for(actor, item_id)[1].id, actor.user.id)
    kept = actor.session.get(Draft, key) or actor.session.get(Answer, key)
    return kept.values if kept else None


def _writable(actor: Actor, item_id: str, values: Sequence[str] | None) -> tuple[AnnotationSession, Item]:
    session, item = item_for(actor, item_id)
    if values is not None and len(values) != len(session.questions):
        raise InputError(
            _("Give {count} values, one for each question.").format(count=len(session.questions))
        )
    sessions.hold_open(actor, session)
    return session, item


def save_draft(actor: Actor, item_id: str, values: Sequence[str]) -> None:
    _writable(actor, item_id, values)
    if any(len(value) > MAX_ANSWER for value in values):
        raise InputError(_("An answer holds up to {limit:,} characters.").format(limit=MAX_ANSWER))
    key = {"item_id": item_id, "user_id": actor.user.id}
    get_or_insert(actor.session, Draft, key, values=[]).values = list(values)


def submit(actor: Actor, item_id: str, values: Sequence[str]) -> None:
    """It replaces the actor's earlier answer."""
    session, item = _writable(actor, item_id, values)
    asked = zip(sessions.questions_of(session), values, strict=True)
    accepted = [question.accepted(value, item.explanation) for question, value in asked]
    key = {"item_id": item.id, "user_id": actor.user.id}
    answer = get_or_insert(actor.session, Answer, key)
    answer.values, answer.skipped, answer.submitted_at = accepted, False, now()
    actor.session.execute(delete(Draft).filter_by(**key))
    sessions.log(actor, session, "answer", item=item.position + 1)


def skip(actor: Actor, item_id: str) -> None:
    """Leave the item to others. An answer that the actor gave before stays."""
    _writable(actor, item_id, None)
    get_or_insert(actor.session, Answer, {"item_id": item_id, "user_id": actor.user.id}, skipped=True)


def revealed(actor: Actor, session_id: str) -> list[Answer]:
    """Everyone's answers. This is the only way to them."""
    session = sessions.get(actor, session_id)
    if not session.closed_at:
        raise ForbiddenError(_("Answers stay hidden until the session is closed."))
    query = select(Answer).filter_by(skipped=False).join(Item).filter_by(session_id=session.id)
    return list(actor.session.scalars(query.order_by(Item.position, Answer.submitted_at)))


def table(actor: Actor, session_id: str) -> pd.DataFrame:
    """One row for each item, person and question of a closed session."""
    session, rows = sessions.get(actor, session_id), []
    items, questions = {item.id: item for item in session.items}, sessions.questions_of(session)
    for answer in revealed(actor, session_id):
        item = items[answer.item_id]
        about = [session.name, item.position + 1, item.target_id, item.target.label, item.target.run_id]
        about += [answer.user_id, answer.user.name]
        for number, (question, value) in enumerate(zip(questions, answer.values or [], strict=True), 1):
            said: list[str | None] = [value, None, None, None]
            if question.kind == "explanation" and (words := item.explanation):
                verdict = [ACCEPT, None] if value == ACCEPT else ["correct", value]
                said = [*verdict, words["text"], words["writer_model"] or words["writer"]]
            when = answer.submitted_at and answer.submitted_at.isoformat()
            rows.append([*about, number, question.prompt, question.kind, *said, when])
    return pd.DataFrame(rows, columns=COLUMNS.split())
