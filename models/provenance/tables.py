from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.runs.tables import Run
from topolens.models.schema import Base, Created, Id, ProjectId, UserId
from topolens.models.team.tables import User


class Entry(Base):
    """A line of a project's activity log. A trigger refuses to change it."""

    __tablename__ = "activity"
    __table_args__ = (
        Index(None, "project_id", "user_id", "position"),
        Index(None, "project_id", "action", "position"),
        Index(None, "project_id", "created_at"),
    )

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)  # from 1, without gaps
    user_id: Mapped[UserId]
    action: Mapped[str]
    # Hashed as written, so a copy of the project must not renumber the ids in them.
    facts: Mapped[dict[str, Any]] = mapped_column(info={"verbatim": True})
    origin: Mapped[str] = mapped_column(
        info={"verbatim": True, "is_id": True}
    )  # the project's id at the time
    digest: Mapped[str]  # of this entry and the digest before it
    created_at: Mapped[Created]

    user: Mapped[User] = relationship()


class Review(Base):
    """A verdict on one version of a finding."""

    __tablename__ = "reviews"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    note_id: Mapped[str] = mapped_column(ForeignKey("notes.id", ondelete="CASCADE"), index=True)
    version: Mapped[int]
    author_id: Mapped[UserId]
    verdict: Mapped[str]
    comment: Mapped[str]
    created_at: Mapped[Created]

    author: Mapped[User] = relationship()


class Step(Base):
    """One run of a chain that was reproduced."""

    __tablename__ = "reproduction_steps"

    reproduction_id: Mapped[str] = mapped_column(
        ForeignKey("reproductions.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    original_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    # The original itself if it cannot be run again, as with an uploaded file.
    rerun_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    comparison_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)

    original: Mapped[Run] = relationship(foreign_keys=[original_id])
    rerun: Mapped[Run] = relationship(foreign_keys=[rerun_id])
    comparison: Mapped[Run] = relationship(foreign_keys=[comparison_id])


class Reproduction(Base):
    __tablename__ = "reproductions"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    subject_id: Mapped[str] = mapped_column(index=True)  # the run or finding whose chain it is
    author_id: Mapped[UserId]
    created_at: Mapped[Created]

    author: Mapped[User] = relationship()
    steps: Mapped[list[Step]] = relationship(
        order_by=Step.position, cascade="all, delete-orphan", passive_deletes=True
    )
