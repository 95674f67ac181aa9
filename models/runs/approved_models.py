"""Which models a person may name. A name can be a folder on the server, so only admins bring new ones."""

from pathlib import Path

from sqlalchemy import select

from topolens.analysis.influence.result import MULTILINGUAL_ENCODER
from topolens.analysis.model_names import DEFAULT_CAUSAL, DEFAULT_ENCODER, MINILM, is_folder
from topolens.analysis.tuning.names import is_tuned
from topolens.errors import ForbiddenError
from topolens.i18n import _
from topolens.models.database import get_or_insert
from topolens.models.runs.tables import ApprovedModel
from topolens.models.team.actor import Actor
from topolens.models.tuning import checkpoints

BUILT_IN = (DEFAULT_ENCODER, DEFAULT_CAUSAL, MINILM, MULTILINGUAL_ENCODER)


def names(actor: Actor) -> list[str]:
    added = actor.session.scalars(select(ApprovedModel.name).order_by(ApprovedModel.created_at))
    return list(dict.fromkeys([*BUILT_IN, *added]))


def resolve(actor: Actor, name: str) -> str:
    """The name as workers should get it."""
    if is_tuned(name):
        return checkpoints.resolve(actor, name)
    if actor.user.is_admin:
        return str(Path(name).expanduser().resolve()) if is_folder(name) else name
    if name not in names(actor):
        raise ForbiddenError(_("Only an admin can add the model “{name}”.").format(name=name))
    return name


def approve(actor: Actor, name: str) -> None:
    """Called when a run that names the model has succeeded, so that mistyped names are never offered."""
    if actor.user.is_admin and not is_tuned(name):
        get_or_insert(actor.session, ApprovedModel, {"name": name})
