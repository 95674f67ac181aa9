from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.schema import Base, Created, Id, ProjectId, UserId
from topolens.models.targets.tables import Target
from topolens.models.team.tables import User


class Citation(Base):
    """A target that a finding names as evidence or as a counter-example."""

    __tablename__ = "citations"

    version_id: Mapped[str] = mapped_column(
        ForeignKey("note_versions.id", ondelete="CASCADE"), primary_key=True
    )
    # Checked at commit, so that a whole project can go at once while a cited run cannot go alone.
    target_id: Mapped[str] = mapped_column(
        ForeignKey("targets.id", deferrable=True, initially="DEFERRED"), primary_key=True, index=True
    )
    supports: Mapped[bool]

    target: Mapped[Target] = relationship()


class NoteVersion(Base):
    """One step in a note's history. It never changes."""

    __tablename__ = "note_versions"
    __table_args__ = (UniqueConstraint("note_id", "number"),)

    id: Mapped[Id]
    note_id: Mapped[str] = mapped_column(ForeignKey("notes.id", ondelete="CASCADE"))
    change: Mapped[str]  # written, edited, deleted, restored, or conflict for a text that came too late
    number: Mapped[int | None]  # only what was written or edited has one
    author_id: Mapped[UserId]
    text: Mapped[str] = mapped_column(default="")  # Markdown
    tags: Mapped[list[Any]] = mapped_column(default=list)
    keywords: Mapped[list[Any]] = mapped_column(default=list)
    claim: Mapped[str] = mapped_column(default="")  # a note with a claim is a finding
    counter_examples: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]

    author: Mapped[User] = relationship()
    citations: Mapped[list[Citation]] = relationship(order_by=Citation.target_id)


class Note(Base):
    __tablename__ = "notes"
    __table_args__ = (
        Index(None, "project_id", "is_finding", "created_at"),
        Index(None, "project_id", "created_at"),
        Index(None, "target_id", "created_at"),
    )

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    target_id: Mapped[str] = mapped_column(ForeignKey("targets.id", deferrable=True, initially="DEFERRED"))
    parent_id: Mapped[str | None] = mapped_column(
        ForeignKey("notes.id", deferrable=True, initially="DEFERRED"), index=True
    )
    author_id: Mapped[UserId]
    # An agent's words (`text`, `writer`, `writer_model`), kept apart from people's and never edited.
    quote: Mapped[dict[str, Any] | None]
    version: Mapped[int] = mapped_column(default=1)  # the number of the current version
    changes: Mapped[int] = mapped_column(default=1)  # grows with each step, so that pages notice
    is_finding: Mapped[bool] = mapped_column(default=False)
    search_text: Mapped[str] = mapped_column(deferred=True)  # folded here, as SQLite only folds ASCII
    created_at: Mapped[Created]
    deleted_at: Mapped[datetime | None]

    author: Mapped[User] = relationship()
    target: Mapped[Target] = relationship()
    current: Mapped[NoteVersion] = relationship(
        primaryjoin="and_(Note.id == foreign(NoteVersion.note_id), Note.version == NoteVersion.number)",
        viewonly=True,
        lazy="joined",
    )
