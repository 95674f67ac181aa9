"""Who belongs to a project, and the invites that bring people in."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from topolens.errors import InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.provenance import activity
from topolens.models.schema import now
from topolens.models.team import accounts, passwords, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import ROLES, Invite, Membership, Project, User

INVITE_DAYS = 7


def of_project(actor: Actor, project_id: str) -> list[Membership]:
    query = select(Membership).filter_by(project_id=projects.require(actor, project_id).id).join(User)
    return list(actor.session.scalars(query.order_by(User.name, User.id)))


def _known(role: str) -> str:
    if role not in ROLES:
        raise InputError(_("The roles are: {roles}.").format(roles=", ".join(ROLES)))
    return role


def add(actor: Actor, project_id: str, login: str, role: str) -> Membership:
    projects.require(actor, project_id, "owner", even_archived=True)
    if (user := accounts.with_login(actor.session, login)) is None:
        raise InputError(_("Nobody here has that user name. Send them an invite link instead."))
    if actor.session.get(Membership, (project_id, user.id)):
        raise InputError(_("{name} is already a member.").format(name=user.name))
    activity.record(actor, project_id, "member.add", label=user.name, role=role)
    key = {"project_id": project_id, "user_id": user.id}
    return get_or_insert(actor.session, Membership, key, role=_known(role))


def _leaving_an_owner(actor: Actor, project_id: str, user_id: str, new_role: str | None) -> Membership:
    # The lock keeps two owners from removing each other at once.
    actor.session.execute(update(Project).filter_by(id=project_id).values(name=Project.name))
    owners = select(Membership.user_id).filter_by(project_id=project_id, role="owner")
    if new_role != "owner" and actor.session.scalars(owners).all() == [user_id]:
        raise InputError(_("A project needs an owner. Make someone else an owner first."))
    if (membership := actor.session.get(Membership, (project_id, user_id))) is None:
        raise NotFoundError(_("This person is not a member of the project."))
    if new_role != "owner":
        actor.session.execute(delete(Invite).filter_by(project_id=project_id, author_id=user_id))
    return membership


def set_role(actor: Actor, project_id: str, user_id: str, role: str) -> Membership:
    projects.require(actor, project_id, "owner", even_archived=True)
    membership = _leaving_an_owner(actor, project_id, user_id, _known(role))
    membership.role = role
    activity.record(actor, project_id, "member.role", label=membership.user.name, role=role)
    return membership


def remove(actor: Actor, project_id: str, user_id: str) -> None:
    """Anyone may leave. What the person wrote stays."""
    projects.require(actor, project_id, "viewer" if user_id == actor.user.id else "owner", even_archived=True)
    membership = _leaving_an_owner(actor, project_id, user_id, None)
    activity.record(actor, project_id, "member.remove", label=membership.user.name)
    actor.session.delete(membership)


def invite(actor: Actor, project_id: str, role: str, label: str = "") -> tuple[Invite, str]:
    """The invite and its link's path, which is not stored, so this is the only time that it can be shown."""
    projects.require(actor, project_id, "owner")
    secret = secrets.token_urlsafe(32)
    made = Invite(
        project_id=project_id,
        author=actor.user,
        role=_known(role),
        label=accounts.checked_name(label) if label.strip() else "",
        digest=accounts.digest(secret),
        expires_at=now() + timedelta(days=INVITE_DAYS),
    )
    actor.session.add(made)
    actor.session.flush()
    activity.record(actor, project_id, "member.invite", role=role)
    return made, f"/invite/{secret}"


def invites(actor: Actor, project_id: str) -> list[Invite]:
    projects.require(actor, project_id, "owner", even_archived=True)
    query = select(Invite).filter_by(project_id=project_id).where(Invite.expires_at > now())
    return list(actor.session.scalars(query.order_by(Invite.created_at)))


def revoke(actor: Actor, invite_id: str) -> None:
    found = projects.fetch(actor, Invite, invite_id)
    projects.require(actor, found.project_id, "owner", even_archived=True)
    activity.record(actor, found.project_id, "member.uninvite", role=found.role)
    actor.session.delete(found)


def _gone() -> NotFoundError:
    return NotFoundError(_("This invite has been used, withdrawn or has expired. Ask for a new one."))


def invite_with(session: Session, secret: str) -> Invite:
    query = select(Invite).filter_by(digest=accounts.digest(secret)).where(Invite.expires_at > now())
    if (found := session.scalar(query)) is None or found.author.is_disabled:
        raise _gone()
    return found


def join(actor: Actor, secret: str) -> str:
    """The project's id. A member keeps their role if it is the higher one."""
    found = invite_with(actor.session, secret)
    if not actor.session.scalar(delete(Invite).filter_by(id=found.id).returning(Invite.id)):
        raise _gone()
    key = {"project_id": found.project_id, "user_id": actor.user.id}
    membership = get_or_insert(actor.session, Membership, key, role=found.role)
    membership.role = next(role for role in reversed(ROLES) if role in (membership.role, found.role))
    activity.record(actor, found.project_id, "member.join", label=actor.user.name, role=membership.role)
    return found.project_id


def join_as_new(session: Session, secret: str, login: str, name: str, password: str) -> tuple[User, str]:
    invite_with(session, secret)
    argon2 = passwords.hashed(password)
    user = accounts.register(session, login, name)
    passwords.store(session, user.id, argon2)
    return user, join(Actor(session, user), secret)
