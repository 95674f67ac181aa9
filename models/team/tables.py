from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import CheckConstraint, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.schema import Base, Created, Id, ProjectId, UserId

Role = Literal["viewer", "annotator", "editor", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    login: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    is_admin: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]


class Credential(Base):
    """A secret that stands for a user: a one-time link, a browser session or an API token."""

    __tablename__ = "credentials"

    id: Mapped[Id]
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    digest: Mapped[str] = mapped_column(unique=True)  # so that a copy of the database signs nobody in
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Id]
    name: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]


class Membership(Base):
    __tablename__ = "memberships"
    __table_args__ = (CheckConstraint(f"role IN {ROLES}", name="known_role"),)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True, index=True)
    role: Mapped[str]

    user: Mapped[User] = relationship()
    project: Mapped[Project] = relationship()


class Landmark(Base):
    """A row that the installation makes once, such as the owner or the example project."""

    __tablename__ = "landmarks"

    name: Mapped[str] = mapped_column(primary_key=True)
    row_id: Mapped[str]  # no foreign key: a deleted example must not come back
