"""Annotation sessions over HTTP."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from topolens.dashboard.http import SignedIn
from topolens.dashboard.notes.api import NoteOut
from topolens.dashboard.runs.api import RunOut
from topolens.i18n import _
from topolens.models.sessions import answers, presence, results, sessions
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.team.actor import Actor
from topolens.workers.sessions import steps

router = APIRouter(tags=["annotation sessions"])


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class NewSession(sessions.Plan):
    pick: steps.Pick | None = Field(None, description="Take targets from a graph.")
    targets: list[str] = Field([], max_length=sessions.MAX_ITEMS, description="Ids of further targets.")


class SessionOut(BaseModel):
    id: str
    url: str
    name: str
    instructions: str
    questions: list[Any]
    members: list[str]
    answers_needed: int
    created_at: datetime
    closed_at: datetime | None
    progress: answers.Progress
    present: list[str]

    @classmethod
    def of(cls, actor: Actor, session: AnnotationSession) -> "SessionOut":
        known: dict[str, Any] = {
            "url": sessions.url_of(session),
            "members": [seat.user_id for seat in session.seats],
            "progress": answers.progress(actor, session.id),
            "present": [each.user_id for each in presence.present(actor, session.id)],
        }
        return cls(**known, **{name: getattr(session, name) for name in cls.model_fields.keys() - known})


class ItemOut(BaseModel):
    id: str
    target_id: str
    target: str
    explanation: dict[str, Any] | None


class Members(Body):
    members: list[str] = Field(min_length=1, max_length=sessions.MAX_MEMBERS)


class Values(Body):
    values: list[str] = Field(
        description='One for each question. For an explanation, "accept" or a correction.'
    )


class Value(Body):
    value: str


class NewAttribute(Body):
    question: int = Field(description="From 0.")
    name: str


class Attending(Body):
    item_id: Annotated[str, Field(max_length=32)] | None = None


class OutcomeOut(BaseModel):
    item_id: str
    target_id: str
    question: int
    answers: dict[str, str] = Field(description="By user id.")
    status: results.Status
    value: str | None


class Presentation(BaseModel):
    presenter: str | None
    mine: bool
    view: presence.View | None
    caption: str
    stop: str


@router.get("/projects/{project_id}/sessions")
def list_sessions(actor: SignedIn, project_id: str) -> list[SessionOut]:
    return [SessionOut.of(actor, each) for each in sessions.of_project(actor, project_id)]


@router.post("/projects/{project_id}/sessions", status_code=201)
def start_session(actor: SignedIn, project_id: str, body: NewSession) -> SessionOut:
    return SessionOut.of(actor, steps.start(actor, project_id, body, body.pick, body.targets))


@router.get("/sessions/{session_id}")
def get_session(actor: SignedIn, session_id: str) -> SessionOut:
    return SessionOut.of(actor, sessions.get(actor, session_id))


@router.put("/sessions/{session_id}/members")
def set_members(actor: SignedIn, session_id: str, body: Members) -> SessionOut:
    return SessionOut.of(actor, sessions.set_members(actor, session_id, body.members))


@router.post("/sessions/{session_id}/close")
def close_session(actor: SignedIn, session_id: str) -> SessionOut:
    """Shows everyone's answers, and cannot be undone."""
    return SessionOut.of(actor, sessions.close(actor, session_id))


@router.get("/sessions/{session_id}/items")
def list_items(actor: SignedIn, session_id: str) -> list[ItemOut]:
    return [
        ItemOut(id=item.id, target_id=item.target_id, target=item.target.label, explanation=item.explanation)
        for item in sessions.get(actor, session_id).items
    ]


@router.get("/sessions/{session_id}/queue")
def get_queue(actor: SignedIn, session_id: str) -> list[str]:
    """The ids of the items that you should still answer, the next one first."""
    return answers.waiting(actor, session_id)


@router.get("/items/{item_id}/answer")
def get_own_answer(actor: SignedIn, item_id: str) -> list[str] | None:
    """Your draft, or else your answer."""
    return answers.own_values(actor, item_id)


@router.put("/items/{item_id}/answer", status_code=204)
def submit_answer(actor: SignedIn, item_id: str, body: Values) -> None:
    answers.submit(actor, item_id, body.values)


@router.put("/items/{item_id}/draft", status_code=204)
def save_draft(actor: SignedIn, item_id: str, body: Values) -> None:
    answers.save_draft(actor, item_id, body.values)


@router.post("/items/{item_id}/skip", status_code=204)
def skip_item(actor: SignedIn, item_id: str) -> None:
    answers.skip(actor, item_id)


@router.get("/sessions/{session_id}/agreement")
def get_agreement(actor: SignedIn, session_id: str) -> list[results.Agreement]:
    """Once the session is closed."""
    return results.agreement(actor, session_id)


@router.get("/sessions/{session_id}/results")
def get_results(actor: SignedIn, session_id: str) -> list[OutcomeOut]:
    """Once the session is closed: each question of each item, with its answers and how it stands."""
    return [
        OutcomeOut(
            item_id=each.item.id,
            target_id=each.item.target_id,
            question=each.number,
            answers={user.id: value for user, value in each.given},
            status=each.status,
            value=each.value,
        )
        for each in results.outcomes(actor, session_id)
    ]


@router.put("/items/{item_id}/decisions/{question}", status_code=204)
def adjudicate(actor: SignedIn, item_id: str, question: int, body: Value) -> None:
    results.decide(actor, item_id, question, body.value)


@router.post("/sessions/{session_id}/annotations")
def publish_annotations(actor: SignedIn, session_id: str) -> list[NoteOut]:
    """Write the result of each settled target as a note on it."""
    return [NoteOut.of(note) for note in results.publish(actor, session_id)]


@router.post("/sessions/{session_id}/attribute")
def make_attribute(actor: SignedIn, session_id: str, body: NewAttribute) -> RunOut:
    return RunOut.of(steps.make_attribute(actor, session_id, body.question, body.name))


@router.post("/sessions/{session_id}/presence")
def attend(actor: SignedIn, session_id: str, body: Attending) -> Presentation:
    """Say that you are here, and learn what is being presented."""
    presence.attend(actor, session_id, body.item_id)
    if (found := presence.presenter(actor, session_id)) is None:
        return Presentation(
            presenter=None, mine=False, view=None, caption=_("Nobody is presenting now."), stop=_("Close")
        )
    mine = found.user_id == actor.user.id
    caption = _("You are presenting") if mine else _("Following {name}").format(name=found.user.name)
    view = presence.View.model_validate(found.view)
    return Presentation(presenter=found.user.name, mine=mine, view=view, caption=caption, stop=_("Stop"))


@router.put("/sessions/{session_id}/presentation", status_code=204)
def present(actor: SignedIn, session_id: str, view: presence.View, take_over: bool = False) -> None:
    """Start with `take_over`. Without it, the answer is 409 if someone else has taken over since."""
    presence.show(actor, session_id, view, take_over)


@router.delete("/sessions/{session_id}/presentation", status_code=204)
def stop_presenting(actor: SignedIn, session_id: str) -> None:
    presence.stop_showing(actor, session_id)
