from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.notes.tables import Note
from topolens.models.schema import Base, Created, Id, ProjectId, UserId, now
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.targets.tables import Target
from topolens.models.team.tables import User


class Board(Base):
    __tablename__ = "boards"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    author_id: Mapped[UserId]
    title: Mapped[str]
    shared: Mapped[bool] = mapped_column(default=False)  # else only its author and the owners see it
    created_at: Mapped[Created]

    author: Mapped[User] = relationship()
    tiles: Mapped[list["Tile"]] = relationship(
        back_populates="board",
        order_by="(Tile.position, Tile.created_at)",
        cascade="all, delete-orphan",
        passive_deletes=True,
    )
    links: Mapped[list["ShareLink"]] = relationship(
        back_populates="board",
        order_by="ShareLink.created_at",
        cascade="all, delete-orphan",
        passive_deletes=True,
    )

    @property
    def live_links(self) -> list["ShareLink"]:
        return [link for link in self.links if link.expires_at is None or link.expires_at > now()]


class Tile(Base):
    """A pinned target, finding or session, or plain text when it has none of them."""

    __tablename__ = "tiles"

    id: Mapped[Id]
    board_id: Mapped[str] = mapped_column(ForeignKey("boards.id", ondelete="CASCADE"), index=True)
    target_id: Mapped[str | None] = mapped_column(ForeignKey("targets.id", ondelete="CASCADE"), index=True)
    note_id: Mapped[str | None] = mapped_column(ForeignKey("notes.id", ondelete="CASCADE"), index=True)
    session_id: Mapped[str | None] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), index=True)
    view: Mapped[dict[str, Any]] = mapped_column(default=dict)
    caption: Mapped[str] = mapped_column(default="")
    position: Mapped[int]
    width: Mapped[int]  # in twelfths of the board
    height: Mapped[int]  # in pixels; 0 fits the content
    created_at: Mapped[Created]

    board: Mapped[Board] = relationship(back_populates="tiles")
    target: Mapped[Target | None] = relationship()
    note: Mapped[Note | None] = relationship()
    session: Mapped[AnnotationSession | None] = relationship()


class ShareLink(Base):
    """Lets whoever holds its secret see one board."""

    __tablename__ = "share_links"
    __table_args__ = ({"info": {"stays": True}},)

    id: Mapped[Id]
    board_id: Mapped[str] = mapped_column(ForeignKey("boards.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UserId]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]

    board: Mapped[Board] = relationship(back_populates="links")
    author: Mapped[User] = relationship()
