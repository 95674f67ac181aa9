"""Accounts, and the secrets that sign people in."""

import hashlib
import re
import secrets
import unicodedata
from datetime import timedelta
from typing import Literal

from sqlalchemy import and_, bindparam, delete, or_, select
from sqlalchemy.orm import Session

from topolens.errors import InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.schema import new_id, now
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Credential, Landmark, User

CredentialKind = Literal["link", "reset", "session", "token"]
LIFETIMES = {"link": timedelta(days=1), "reset": timedelta(days=1), "session": timedelta(days=30)}
MAX_NAME = 100


def owner(session: Session) -> User:
    """The first account, which belongs to whoever runs the server."""
    mark = get_or_insert(session, Landmark, {"name": "owner"}, row_id=new_id())
    return get_or_insert(session, User, {"id": mark.row_id}, login="owner", name="Owner", is_admin=True)


def checked_name(name: str, limit: int = MAX_NAME) -> str:
    if not 0 < len(name := " ".join(name.split())) <= limit:
        raise InputError(_("Give a name of 1 to {limit} characters.").format(limit=limit))
    return name


def as_login(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).strip().lower()


def with_login(session: Session, typed: str) -> User | None:
    """The person, if they can sign in at all."""
    query = select(User).filter_by(login=as_login(typed), is_disabled=False, is_stand_in=False)
    return session.scalar(query)


def register(session: Session, login: str, name: str) -> User:
    login, proposed = as_login(login), new_id()
    if not re.fullmatch(r"[\w.@+-]{1,100}", login):
        raise InputError(_("A user name has up to 100 letters, digits and . @ + - _, without spaces."))
    user = get_or_insert(session, User, {"login": login}, id=proposed, name=checked_name(name))
    if user.id != proposed:
        raise InputError(_("The user name “{login}” is taken. Choose another.").format(login=login))
    return user


def rename(actor: Actor, name: str) -> None:
    actor.user.name = checked_name(name)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(session: Session, user_id: str, kind: CredentialKind, name: str = "") -> str:
    """A new secret. It is not stored, so this is the only time that it can be shown."""
    secret = secrets.token_urlsafe(32)
    expires_at = now() + LIFETIMES[kind] if kind in LIFETIMES else None
    session.add(
        Credential(user_id=user_id, kind=kind, name=name, digest=digest(secret), expires_at=expires_at)
    )
    return secret


# Built once, as every request needs it.
_VALID = and_(
    Credential.digest == bindparam("sent"),
    Credential.kind == bindparam("wanted"),
    or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now", callable_=now)),
)
_HOLDER = select(Credential.user_id).where(_VALID)


def identify(session: Session, secret: str, kind: CredentialKind) -> str | None:
    return session.connection().scalar(_HOLDER, {"sent": digest(secret), "wanted": kind})


def spend(session: Session, secret: str, kind: CredentialKind) -> str | None:
    """Whose secret this was; it works no longer."""
    spending = delete(Credential).where(_VALID).returning(Credential.user_id)
    return session.connection().scalar(spending, {"sent": digest(secret), "wanted": kind})


def revoke_all(session: Session, user_id: str, *kinds: CredentialKind, keep: str = "") -> None:
    """End the user's secrets of these kinds, or of all, except the secret `keep`."""
    theirs = delete(Credential).filter_by(user_id=user_id).where(Credential.digest != digest(keep))
    session.execute(theirs.where(Credential.kind.in_(kinds)) if kinds else theirs)


def new_token(actor: Actor, name: str) -> str:
    return issue(actor.session, actor.user.id, "token", checked_name(name))


def tokens(actor: Actor) -> list[Credential]:
    query = select(Credential).filter_by(user_id=actor.user.id, kind="token")
    return list(actor.session.scalars(query.order_by(Credential.created_at)))


def revoke_token(actor: Actor, token_id: str) -> None:
    mine = delete(Credential).filter_by(id=token_id, user_id=actor.user.id, kind="token")
    if actor.session.scalar(mine.returning(Credential.id)) is None:
        raise NotFoundError(_("There is no such token."))
