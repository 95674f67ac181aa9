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
    is_stand_in: Mapped[bool] = mapped_column(default=False)  # only a name, from an imported project
    is_disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]


class Password(Base):
    """Apart from the user's row, so that nothing that shows or copies a user can leak it."""

    __tablename__ = "passwords"

    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    argon2: Mapped[str]


class SignInAttempt(Base):
    """A try at a password that has not succeeded."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[Id]
    login: Mapped[str] = mapped_column(index=True)  # a digest, as people type passwords here by mistake
    address: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[Created] = mapped_column(index=True)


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
    archived_at: Mapped[datetime | None]  # an archived project is read-only


class Membership(Base):
    __tablename__ = "memberships"
    __table_args__ = (CheckConstraint(f"role IN {ROLES}", name="known_role"),)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True, index=True)
    role: Mapped[str]

    user: Mapped[User] = relationship()
    project: Mapped[Project] = relationship(lazy="joined", innerjoin=True)  # each permission check needs it


class Invite(Base):
    """A link that lets one person join a project."""

    __tablename__ = "invites"
    __table_args__ = ({"info": {"stays": True}},)

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    author_id: Mapped[UserId]
    role: Mapped[str]
    label: Mapped[str]  # whom it is meant for
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime]

    author: Mapped[User] = relationship()
    project: Mapped[Project] = relationship()


class Landmark(Base):
    """A row that the installation makes once, such as the owner or the example project."""

    __tablename__ = "landmarks"

    name: Mapped[str] = mapped_column(primary_key=True)
    row_id: Mapped[str]  # no foreign key: a deleted example must not come back
