from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.runs.tables import Run
from topolens.models.schema import Base, Created, Id, ProjectId, UserId
from topolens.models.targets.tables import Target
from topolens.models.team.tables import User


class Seat(Base):
    """A person who was asked to answer."""

    __tablename__ = "session_seats"

    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)

    user: Mapped[User] = relationship()


class Item(Base):
    """A target in a session's queue."""

    __tablename__ = "session_items"
    __table_args__ = (UniqueConstraint("session_id", "position"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"))
    position: Mapped[int]
    # Checked at commit, so that a whole project can go at once while an annotated run cannot go alone.
    target_id: Mapped[str] = mapped_column(
        ForeignKey("targets.id", deferrable=True, initially="DEFERRED"), index=True
    )
    # Fixed when the session starts, so that everyone judges the same words.
    explanation_id: Mapped[str | None] = mapped_column(
        ForeignKey("runs.id", deferrable=True, initially="DEFERRED"), index=True
    )
    note_id: Mapped[str | None] = mapped_column(ForeignKey("notes.id", deferrable=True, initially="DEFERRED"))

    target: Mapped[Target] = relationship(lazy="joined")
    explanation_run: Mapped[Run | None] = relationship()

    @property
    def explanation(self) -> dict[str, Any] | None:
        """The words to judge and who wrote them, once they are written."""
        if not (run := self.explanation_run) or run.status != "done":
            return None
        return {name: run.result["explanation"][name] for name in ("text", "writer", "writer_model")}


class AnnotationSession(Base):
    __tablename__ = "sessions"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    author_id: Mapped[UserId]
    name: Mapped[str]
    instructions: Mapped[str]
    questions: Mapped[list[Any]]
    answers_needed: Mapped[int]
    created_at: Mapped[Created]
    closed_at: Mapped[datetime | None]  # until then, each answer is its author's secret

    author: Mapped[User] = relationship()
    seats: Mapped[list[Seat]] = relationship(cascade="all, delete-orphan", passive_deletes=True)
    items: Mapped[list[Item]] = relationship(order_by=Item.position, passive_deletes="all")


class Answer(Base):
    """One person's values for one item, in the order of the questions."""

    __tablename__ = "session_answers"

    item_id: Mapped[str] = mapped_column(ForeignKey("session_items.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    skipped: Mapped[bool] = mapped_column(default=False)
    values: Mapped[list[Any] | None]  # None if it was skipped
    created_at: Mapped[Created]
    submitted_at: Mapped[datetime | None]  # of the latest values

    user: Mapped[User] = relationship()


class Draft(Base):
    """What a person has typed and not submitted. Nobody else ever sees it."""

    __tablename__ = "session_drafts"
    __table_args__ = ({"info": {"stays": True}},)

    item_id: Mapped[str] = mapped_column(ForeignKey("session_items.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    values: Mapped[list[Any]]


class Decision(Base):
    """What an adjudicator settled on for one question of one item."""

    __tablename__ = "session_decisions"

    item_id: Mapped[str] = mapped_column(ForeignKey("session_items.id", ondelete="CASCADE"), primary_key=True)
    question: Mapped[int] = mapped_column(primary_key=True)
    value: Mapped[str]
    author_id: Mapped[UserId]
    decided_at: Mapped[Created]

    author: Mapped[User] = relationship()


class Presence(Base):
    """When a person last had the session open, and what they show if they present."""

    __tablename__ = "session_presences"
    __table_args__ = ({"info": {"stays": True}},)

    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    seen_at: Mapped[Created]
    item_id: Mapped[str | None]  # the item that they are answering, so that others are sent elsewhere
    view: Mapped[dict[str, Any] | None]

    user: Mapped[User] = relationship()
