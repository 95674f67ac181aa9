from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.schema import Base, Created, Id, ProjectId, UserId
from topolens.models.team.tables import User

ACTIVE = ("queued", "running")
STOPPED = ("failed", "cancelled")
LASTING = 0  # chunks with this attempt number outlive attempts, so that training can resume


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("project_id", "key"),
        CheckConstraint(f"status IN {(*ACTIVE, 'done', *STOPPED)}", name="known_status"),
        Index(None, "status", "lane"),
        Index(None, "project_id", "kind", "created_at"),
    )

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    author_id: Mapped[UserId]
    kind: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    key: Mapped[str]  # equal for requests that must give the same result
    reproduces: Mapped[str | None] = mapped_column(index=True)  # the run that this one repeats, as a check
    seed: Mapped[int | None]
    model: Mapped[str | None]
    model_revision: Mapped[str | None]
    versions: Mapped[dict[str, Any]] = mapped_column(default=dict)

    lane: Mapped[str]
    background: Mapped[bool] = mapped_column(default=False)  # nobody is waiting for it
    status: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="")  # the present step, or why it failed
    attempt: Mapped[int] = mapped_column(default=0)  # only this attempt may write
    crashes: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)

    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    author: Mapped[User] = relationship()


class RunInput(Base):
    __tablename__ = "run_inputs"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    # Checked at commit, so that a whole project can go at once while a cited run cannot go alone.
    input_id: Mapped[str] = mapped_column(
        ForeignKey("runs.id", deferrable=True, initially="DEFERRED"), index=True
    )


class Chunk(Base):
    """A piece of a file that a run made."""

    __tablename__ = "chunks"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    attempt: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes] = mapped_column(LargeBinary)


class ApprovedModel(Base):
    """A model that an admin has added, so that every editor may use it."""

    __tablename__ = "approved_models"

    name: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[Created]
