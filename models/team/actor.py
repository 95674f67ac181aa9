"""Who is acting, and in which transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from topolens.models.database import transaction
from topolens.models.team.tables import User


@dataclass(frozen=True)
class Actor:
    session: Session
    user: User


@contextmanager
def acting_as(user_id: str) -> Iterator[Actor]:
    with transaction() as session:
        yield Actor(session, session.get_one(User, user_id))
