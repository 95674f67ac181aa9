"""Start, staff and close annotation sessions."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import delete, select, update

from topolens.errors import ConflictError, InputError
from topolens.i18n import _
from topolens.models.provenance import activity
from topolens.models.runs.tables import Run
from topolens.models.schema import now
from topolens.models.sessions.questions import Question
from topolens.models.sessions.tables import AnnotationSession, Item, Seat
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Membership, Role

MAX_ITEMS = 1000
MAX_QUESTIONS = 10
MAX_MEMBERS = 200


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    instructions: str = Field("", max_length=10_000, description="Markdown.")
    questions: list[Question] = Field(min_length=1, max_length=MAX_QUESTIONS)
    members: list[str] = Field(min_length=1, max_length=MAX_MEMBERS, description="User ids.")
    answers_needed: int = Field(2, ge=1, le=MAX_MEMBERS)


def get(actor: Actor, session_id: str, role: Role = "viewer") -> AnnotationSession:
    return projects.fetch(actor, AnnotationSession, session_id, role)


def of_project(actor: Actor, project_id: str) -> list[AnnotationSession]:
    query = select(AnnotationSession).filter_by(project_id=projects.require(actor, project_id).id)
    return list(actor.session.scalars(query.order_by(AnnotationSession.created_at.desc())))


def questions_of(session: AnnotationSession) -> list[Question]:
    return [Question(**question) for question in session.questions]


def url_of(session: AnnotationSession) -> str:
    return f"/projects/{session.project_id}/sessions/{session.id}"


def log(actor: Actor, session: AnnotationSession, verb: str, **facts: Any) -> None:
    """Every member reads the log, so no value of an open session may be among the facts."""
    about = {"session": session.id, "label": session.name, "url": url_of(session)}
    activity.record(actor, session.project_id, f"session.{verb}", **about, **facts)


def is_seated(actor: Actor, session: AnnotationSession) -> bool:
    seated = any(seat.user_id == actor.user.id for seat in session.seats)
    return seated and projects.may(actor, session.project_id, "annotator")


def _check_members(actor: Actor, project_id: str, members: Sequence[str]) -> None:
    able = select(Membership.user_id).filter_by(project_id=project_id).where(Membership.role != "viewer")
    if not set(members) <= set(actor.session.scalars(able)):
        raise InputError(_("Only the project's annotators, editors and owners can be asked to answer."))


def check(actor: Actor, project_id: str, plan: Plan, targets: Sequence[Target]) -> None:
    projects.require(actor, project_id, "editor")
    _check_members(actor, project_id, plan.members)
    if len(set(plan.members)) < plan.answers_needed:
        message = _("Each target needs {needed} answers, so choose at least {needed} people.")
        raise InputError(message.format(needed=plan.answers_needed))
    if not 0 < len(targets) <= MAX_ITEMS:
        raise InputError(_("A session holds 1 to {limit:,} targets.").format(limit=MAX_ITEMS))
    if any(target.project_id != project_id for target in targets):
        raise InputError(_("A session can only use results from its own project."))


def create(actor: Actor, project_id: str, plan: Plan, items: dict[Target, Run | None]) -> AnnotationSession:
    """`items` gives each target the explanation to judge, if the plan asks about one."""
    check(actor, project_id, plan, list(items))
    session = AnnotationSession(
        project_id=project_id,
        author=actor.user,
        **plan.model_dump(include=set(Plan.model_fields) - {"members"}),
        seats=[Seat(user_id=user_id) for user_id in dict.fromkeys(plan.members)],
        items=[
            Item(project_id=project_id, position=position, target=target, explanation_run=explanation)
            for position, (target, explanation) in enumerate(items.items())
        ],
    )
    actor.session.add(session)
    actor.session.flush()
    log(actor, session, "start", targets=len(items))
    return session


def hold_open(actor: Actor, session: AnnotationSession) -> None:
    """Keep the session from closing during this transaction, so that no answer comes after others show."""
    still_open = update(AnnotationSession).filter_by(id=session.id, closed_at=None).values(closed_at=None)
    if actor.session.connection().scalar(still_open.returning(AnnotationSession.id)) is None:
        raise ConflictError(_("The session is closed, so it takes no more changes."))


def set_members(actor: Actor, session_id: str, members: Sequence[str]) -> AnnotationSession:
    """The answers of those who leave still count."""
    session = get(actor, session_id, "editor")
    hold_open(actor, session)
    _check_members(actor, session.project_id, members)
    actor.session.execute(delete(Seat).filter_by(session_id=session.id))
    actor.session.add_all(Seat(session_id=session.id, user_id=user_id) for user_id in set(members))
    actor.session.flush()
    actor.session.expire(session)
    log(actor, session, "members", people=len(set(members)))
    return session


def close(actor: Actor, session_id: str) -> AnnotationSession:
    """For good: once people have seen each other's answers, new ones would not be independent."""
    session = get(actor, session_id, "editor")
    hold_open(actor, session)
    session.closed_at = now()
    log(actor, session, "close")
    return session
