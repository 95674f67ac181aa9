"""Read-only links to a board. Their holders have no account, so they can reach nothing else."""

import secrets
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from topolens.errors import InputError, NotFoundError
from topolens.i18n import _
from topolens.models.boards import boards
from topolens.models.boards.tables import ShareLink
from topolens.models.schema import now
from topolens.models.team import projects
from topolens.models.team.accounts import digest
from topolens.models.team.actor import Actor

DEFAULT_DAYS, MAX_DAYS = 30, 3650


def create(actor: Actor, board_id: str, days: float | None = DEFAULT_DAYS) -> tuple[ShareLink, str]:
    """The link and its secret, which is not stored. With None for `days` it lasts until it is revoked."""
    board = boards.get(actor, board_id)
    projects.require(actor, board.project_id, "editor")
    if days is not None and not 0 < days <= MAX_DAYS:
        raise InputError(
            _("A link can last up to {limit:,} days, or until it is revoked.").format(limit=MAX_DAYS)
        )
    secret = secrets.token_urlsafe(32)
    expires_at = None if days is None else now() + timedelta(days=days)
    link = ShareLink(author_id=actor.user.id, digest=digest(secret), expires_at=expires_at)
    board.links.append(link)
    actor.session.flush()
    boards.log(actor, board, "board.link", link=link.id, expires_at=expires_at)
    return link, secret


def may_manage(actor: Actor, project_id: str) -> bool:
    return projects.may(actor, project_id, "editor", even_archived=True)


def live(actor: Actor, board_id: str) -> list[ShareLink]:
    board = boards.get(actor, board_id)
    projects.require(actor, board.project_id, "editor", even_archived=True)
    return board.live_links


def revoke(actor: Actor, board_id: str, link_id: str) -> None:
    link = next((link for link in live(actor, board_id) if link.id == link_id), None)
    if link is None:
        raise NotFoundError(_("This link has expired or has been revoked."))
    boards.log(actor, link.board, "board.revoke", link=link.id)
    link.board.links.remove(link)


def follow(session: Session, secret: str) -> ShareLink:
    """A link works only while its author could still make it."""
    link = session.scalar(select(ShareLink).filter_by(digest=digest(secret)))
    if link and link in link.board.live_links and not link.author.is_disabled:
        author = Actor(session, link.author)
        if may_manage(author, link.board.project_id) and link.board in boards.visible(
            author, link.board.project_id
        ):
            return link
    raise NotFoundError(_("This link has expired or has been revoked."))
