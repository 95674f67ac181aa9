from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.schema import Base, Created, ProjectId, UserId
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
    origin: Mapped[str] = mapped_column(info={"verbatim": True})  # the project's id at the time
    digest: Mapped[str]  # of this entry and the digest before it
    created_at: Mapped[Created]

    user: Mapped[User] = relationship()
