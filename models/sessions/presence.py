"""Who has a session open, and the view that a presenter shares."""

import re
from datetime import timedelta
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select, update

from topolens.errors import ConflictError, InputError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.schema import now
from topolens.models.sessions import sessions
from topolens.models.sessions.tables import Presence
from topolens.models.team.actor import Actor

AWAY_AFTER = timedelta(seconds=15)
RENEW_AFTER = timedelta(seconds=4)  # so that polling seldom writes
# A browser wakes a hidden tab only once a minute, and presenters do look at other windows.
PRESENTER_AWAY_AFTER = timedelta(seconds=90)


class View(BaseModel):
    """An address, never its content: each follower loads it with their own rights."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    path: str = Field(max_length=8000)
    load: str = Field("", max_length=40, description="Changes when the presenter's page loads afresh.")
    extent: tuple[float, float, float, float] | None = Field(None, description="Of the graph: x, y, w, h.")


def attend(actor: Actor, session_id: str, item_id: str | None = None) -> Presence:
    key = {"session_id": sessions.get(actor, session_id).id, "user_id": actor.user.id}
    mine = get_or_insert(actor.session, Presence, key)
    if item_id not in (None, mine.item_id) or now() - mine.seen_at > RENEW_AFTER:
        mine.seen_at, mine.item_id = now(), item_id
    return mine


def _recent(actor: Actor, session_id: str, within: timedelta, *conditions: Any) -> list[Presence]:
    query = select(Presence).filter_by(session_id=sessions.get(actor, session_id).id)
    return list(actor.session.scalars(query.where(Presence.seen_at > now() - within, *conditions)))


def present(actor: Actor, session_id: str) -> list[Presence]:
    return _recent(actor, session_id, AWAY_AFTER)


def presenter(actor: Actor, session_id: str) -> Presence | None:
    return next(iter(_recent(actor, session_id, PRESENTER_AWAY_AFTER, Presence.view.is_not(None))), None)


def show(actor: Actor, session_id: str, view: View, take_over: bool = False) -> None:
    session = sessions.get(actor, session_id, "annotator")
    if not re.fullmatch(rf"/projects/{session.project_id}(/[\w-]+)*(\?\S*)?", view.path):
        raise InputError(_("Only pages of the session's project can be presented."))
    if take_over:
        actor.session.execute(update(Presence).filter_by(session_id=session.id).values(view=None))
    mine = attend(actor, session_id)
    if not take_over and mine.view is None:
        raise ConflictError(_("You are no longer presenting."))
    mine.view, mine.seen_at = view.model_dump(), now()


def stop_showing(actor: Actor, session_id: str) -> None:
    attend(actor, session_id).view = None
