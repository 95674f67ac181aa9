"""What admins do for the whole server. Being one gives no role in any project."""

from sqlalchemy import delete, select

from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.i18n import _
from topolens.models.runs import approved_models
from topolens.models.runs.tables import ApprovedModel
from topolens.models.team import accounts
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User

MAX_MODEL_NAME = 1000


def require(actor: Actor) -> None:
    if not actor.user.is_admin:
        raise ForbiddenError(_("Only an admin can do this."))


def users(actor: Actor) -> list[User]:
    require(actor)
    return list(actor.session.scalars(select(User).filter_by(is_stand_in=False).order_by(User.created_at)))


def _user(actor: Actor, user_id: str) -> User:
    require(actor)
    if (user := actor.session.get(User, user_id)) is None or user.is_stand_in:
        raise NotFoundError(_("There is no such person."))
    return user


def is_protected(actor: Actor, user: User) -> bool:
    """So that the server is never left without an admin."""
    return user in (actor.user, accounts.owner(actor.session))


def update_user(actor: Actor, user_id: str, is_admin: bool | None, is_disabled: bool | None) -> User:
    user = _user(actor, user_id)
    if is_protected(actor, user):
        raise InputError(_("Your own account and the server's first account cannot be changed here."))
    user.is_admin = user.is_admin if is_admin is None else is_admin
    user.is_disabled = user.is_disabled if is_disabled is None else is_disabled
    if user.is_disabled:
        accounts.revoke_all(actor.session, user.id)
    return user


def reset_link(actor: Actor, user_id: str) -> str:
    """The path of a one-time link at which the person chooses a new password. It replaces any earlier one."""
    if (user := _user(actor, user_id)).is_disabled:
        raise InputError(_("Enable the account first."))
    accounts.revoke_all(actor.session, user.id, "reset")
    return f"/sign-in/reset/{accounts.issue(actor.session, user.id, 'reset')}"


def add_model(actor: Actor, name: str) -> None:
    require(actor)
    if not 0 < len(name := name.strip()) <= MAX_MODEL_NAME:
        raise InputError(_("Give the model's name on the Hugging Face Hub, or its folder on the server."))
    approved_models.approve(actor, approved_models.resolve(actor, name))


def remove_model(actor: Actor, name: str) -> None:
    require(actor)
    if name in approved_models.BUILT_IN:
        raise InputError(_("The built-in models cannot be removed."))
    if not actor.session.scalar(delete(ApprovedModel).filter_by(name=name).returning(ApprovedModel.name)):
        raise NotFoundError(_("This model is not in the list."))
