"""Passwords, and the throttle on guessing them."""

import unicodedata
from datetime import timedelta
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.schema import new_id, now
from topolens.models.team import accounts
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Password, SignInAttempt, User

MIN_LENGTH, MAX_LENGTH = 10, 1000
WINDOW_MINUTES = 15
# Failures within the window. The first is low, so that a stranger elsewhere cannot easily lock someone out.
MAX_FOR_BOTH, MAX_FOR_LOGIN, MAX_FOR_ADDRESS = 5, 50, 50

_hasher = PasswordHasher()
_hashing = BoundedSemaphore(4)  # each hash takes 64 MB


class ThrottledError(ForbiddenError):
    """Too many wrong passwords."""


def _hash(password: str) -> str:
    with _hashing:
        return _hasher.hash(unicodedata.normalize("NFKC", password))


@cache
def _decoy() -> str:
    """Checked for unknown names, so that they take as long as known ones."""
    return _hash(new_id())


def _matches(stored: Password | None, password: str) -> bool:
    hashed = stored.argon2 if stored else _decoy()
    try:
        with _hashing:
            return _hasher.verify(hashed, unicodedata.normalize("NFKC", password)) and stored is not None
    except VerificationError:
        return False


def hashed(password: str) -> str:
    """Slow, so call it before the transaction writes anything."""
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        message = _("A password has {least} to {most:,} characters. A few words make a good one.")
        raise InputError(message.format(least=MIN_LENGTH, most=MAX_LENGTH))
    return _hash(password)


def store(session: Session, user_id: str, argon2: str) -> None:
    get_or_insert(session, Password, {"user_id": user_id}, argon2=argon2).argon2 = argon2


def has_password(session: Session, user_id: str) -> bool:
    return session.get(Password, user_id) is not None


def _count_attempt(session: Session, login: str, address: str) -> None:
    """Committed before the password is looked at, so that guesses sent all at once count too."""
    session.execute(
        delete(SignInAttempt).where(SignInAttempt.created_at < now() - timedelta(minutes=WINDOW_MINUTES))
    )
    session.add(attempt := SignInAttempt(login=login, address=address))
    session.commit()
    related = (SignInAttempt.login == login) | (SignInAttempt.address == address)
    recent = session.execute(select(SignInAttempt.login, SignInAttempt.address).where(related)).all()
    if (
        sum(tuple(each) == (login, address) for each in recent) > MAX_FOR_BOTH
        or sum(each.login == login for each in recent) > MAX_FOR_LOGIN
        or sum(each.address == address for each in recent) > MAX_FOR_ADDRESS
    ):
        session.delete(attempt)  # or knocking would keep the door shut for ever
        session.commit()
        message = _("Too many wrong passwords. Wait {minutes} minutes, or ask an admin for a reset link.")
        raise ThrottledError(message.format(minutes=WINDOW_MINUTES))


def _key(login: str) -> str:
    return accounts.digest(accounts.as_login(login))


def authenticate(session: Session, login: str, password: str, address: str) -> User | None:
    """Whose password this is. It commits."""
    _count_attempt(session, _key(login), address)
    user = accounts.with_login(session, login)
    if not _matches(session.get(Password, user.id) if user else None, password):
        return None
    session.execute(delete(SignInAttempt).filter_by(login=_key(login), address=address))
    session.commit()
    return user


def change(actor: Actor, current: str, new: str, this_session: str = "") -> None:
    """Signs out every other browser."""
    argon2, user = hashed(new), actor.user
    if has_password(actor.session, user.id) and not authenticate(actor.session, user.login, current, user.id):
        raise InputError(_("The current password is wrong."))
    store(actor.session, user.id, argon2)
    accounts.revoke_all(actor.session, user.id, "session", "link", "reset", keep=this_session)


def awaiting_reset(session: Session, secret: str) -> User:
    if not (user_id := accounts.identify(session, secret, "reset")):
        raise NotFoundError(_("This link has been used or has expired. Ask an admin for a new one."))
    return session.get_one(User, user_id)


def reset(session: Session, secret: str, new: str) -> User:
    """Someone else may have had the account, so its browser sessions and API tokens all end."""
    user, argon2 = awaiting_reset(session, secret), hashed(new)
    if not accounts.spend(session, secret, "reset"):
        raise NotFoundError(_("This link has just been used."))
    store(session, user.id, argon2)
    accounts.revoke_all(session, user.id)
    session.execute(delete(SignInAttempt).filter_by(login=_key(user.login)))
    return user
