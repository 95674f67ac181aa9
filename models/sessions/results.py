"""What a closed session yields: agreement, adjudicated values, and notes on its targets."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from sqlalchemy import select, update

from topolens.analysis.sessions.agreement import alpha, kappa
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.notes import notes
from topolens.models.notes.content import MAX_TEXT, Content, folded
from topolens.models.notes.tables import Note
from topolens.models.schema import now
from topolens.models.sessions import answers, sessions
from topolens.models.sessions.questions import ACCEPT, Question
from topolens.models.sessions.tables import AnnotationSession, Decision, Item
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User

Status = Literal["agreed", "adjudicated", "disputed", "too few", "comments"]
UNSETTLED = ("disputed", "too few")


@dataclass(frozen=True)
class Outcome:
    """One question of one item."""

    item: Item
    number: int  # of the question, from 0
    question: Question
    given: list[tuple[User, str]]
    status: Status
    value: str | None = None
    adjudicator: User | None = None


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    items: int
    kappa: float | None


@dataclass(frozen=True)
class Agreement:
    question: int
    prompt: str
    items: int  # with two or more answers
    unanimous: int
    alpha: float | None
    pairs: list[Pair]


def _standing(question: Question, values: list[str], needed: int) -> tuple[Status, str | None]:
    if question.kind == "text":
        return "comments", None
    if len(set(map(folded, values))) > 1:
        return "disputed", None
    return ("too few", None) if len(values) < needed else ("agreed", values[0])


def outcomes(actor: Actor, session_id: str) -> list[Outcome]:
    session, by_item = sessions.get(actor, session_id), defaultdict(list)
    for answer in answers.revealed(actor, session_id):
        by_item[answer.item_id].append((answer.user, answer.values or []))
    query = select(Decision).join(Item).filter_by(session_id=session.id)
    decisions = {(each.item_id, each.question): each for each in actor.session.scalars(query)}
    found, questions = [], sessions.questions_of(session)
    spellings: dict[str, str] = {}  # typed labels that differ only in case are one label
    for item in session.items:
        for number, question in enumerate(questions):
            given = [(user, values[number]) for user, values in by_item[item.id] if values[number]]
            status, value = _standing(question, [each for _user, each in given], session.answers_needed)
            if decision := decisions.get((item.id, number)):
                status, value = "adjudicated", decision.value
            if value and question.kind == "label" and not question.options:
                value = spellings.setdefault(folded(value), value)
            adjudicator = decision.author if decision else None
            found.append(Outcome(item, number, question, given, status, value, adjudicator))
    return found


def _agreement(number: int, question: Question, found: list[Outcome]) -> Agreement:
    rated = question.kind == "rating"
    units = [{user: question.category(value) for user, value in each.given} for each in found]
    units = [unit for unit in units if len(unit) > 1]
    shared: dict[tuple[User, User], list[tuple[Any, Any]]] = defaultdict(list)
    for unit in units:
        for a, b in combinations(sorted(unit, key=lambda user: (user.name, user.id)), 2):
            shared[a, b].append((unit[a], unit[b]))
    pairs = [
        Pair(a.name, b.name, len(both), kappa([x for x, _y in both], [y for _x, y in both], rated))
        for (a, b), both in shared.items()
    ]
    values = [list(unit.values()) for unit in units]
    unanimous = sum(len(set(unit)) == 1 for unit in values)
    return Agreement(number, question.prompt, len(units), unanimous, alpha(values, rated), pairs)


def agreement(actor: Actor, session_id: str) -> list[Agreement]:
    """Of the answers as they were given, whatever was decided afterwards."""
    found, questions = outcomes(actor, session_id), sessions.questions_of(sessions.get(actor, session_id))
    return [
        _agreement(number, question, found[number :: len(questions)])
        for number, question in enumerate(questions)
        if question.kind != "text"
    ]


def question_numbered(session: AnnotationSession, number: int) -> Question:
    questions = sessions.questions_of(session)
    if not 0 <= number < len(questions):
        raise InputError(_("The questions are numbered from 0 to {last}.").format(last=len(questions) - 1))
    return questions[number]


def decide(actor: Actor, item_id: str, number: int, value: str) -> None:
    item = projects.fetch(actor, Item, item_id, "editor")
    session = sessions.get(actor, item.session_id)
    if not session.closed_at:
        raise InputError(_("Close the session before adjudicating."))
    if (question := question_numbered(session, number)).kind == "text":
        raise InputError(_("Free text is kept as it was written, and needs no decision."))
    value = question.accepted(value, item.explanation)
    key = {"item_id": item.id, "question": number}
    decision = get_or_insert(actor.session, Decision, key, value=value, author_id=actor.user.id)
    decision.value, decision.author, decision.decided_at = value, actor.user, now()
    sessions.log(actor, session, "decide", item=item.position + 1, question=question.prompt, value=value)


def worded(question: Question, value: str) -> str:
    if question.kind == "explanation":
        return _("accepted") if value == ACCEPT else _("corrected to “{text}”").format(text=value)
    return f"{value} / {question.scale}" if question.kind == "rating" else value


def _note_content(session: AnnotationSession, found: list[Outcome]) -> Content:
    lines = [_("From the session “{name}”:").format(name=session.name)]
    for each in found:
        if each.value is None:
            lines += [f"- {each.question.prompt} {value} ({user.name})" for user, value in each.given]
            continue
        source = _("adjudicated by {names}") if each.adjudicator else _("answered by {names}")
        people = [each.adjudicator] if each.adjudicator else [user for user, _value in each.given]
        names = source.format(names=", ".join(user.name for user in people))
        lines.append(f"- {each.question.prompt} **{worded(each.question, each.value)}** ({names})")
    labels = [each.value for each in found if each.value and each.question.kind == "label"]
    text = "\n".join(" ".join(line.split()) for line in lines)
    return Content(text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…", ["session"], labels)


def publish(actor: Actor, session_id: str) -> list[Note]:
    """A note on each settled target, whose keywords are its labels. Doing it again brings them up to date."""
    session, by_item = sessions.get(actor, session_id, "editor"), defaultdict(list)
    # Two editors at once take turns, and the second finds the notes of the first.
    actor.session.execute(update(AnnotationSession).filter_by(id=session.id).values(name=session.name))
    for each in outcomes(actor, session_id):
        by_item[each.item].append(each)
    published = []
    for item, found in by_item.items():
        if any(each.status in UNSETTLED for each in found) or not any(e.given or e.value for e in found):
            continue
        content = _note_content(session, found)
        if item.note_id is None:
            item.note_id = notes.write(actor, item.target_id, content, quote=item.explanation).id
        note = notes.get(actor, item.note_id)
        if not note.deleted_at:
            published.append(notes.edit(actor, note.id, note.version, content))
    if not published:
        raise InputError(_("No target is settled yet. Adjudicate the open questions first."))
    sessions.log(actor, session, "publish", notes=len(published))
    return published
