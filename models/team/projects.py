"""Projects, and the permission check that every operation goes through."""

from typing import Any, TypeVar

from sqlalchemy import select

from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.i18n import N_, _
from topolens.models.database import get_or_insert, held
from topolens.models.provenance import activity
from topolens.models.schema import Base, new_id
from topolens.models.team.accounts import checked_name
from topolens.models.team.actor import Actor
from topolens.models.team.tables import ROLES, Landmark, Membership, Project, Role

Row = TypeVar("Row", bound=Base)

MAX_NAME = 200
MAX_DESCRIPTION = 2000
ROLE_NAMES = {
    "viewer": N_("viewer"),
    "annotator": N_("annotator"),
    "editor": N_("editor"),
    "owner": N_("owner"),
}


def _missing() -> NotFoundError:
    return NotFoundError(_("This does not exist, or it belongs to a project that you are not a member of."))


def role_in(actor: Actor, project_id: str) -> str | None:
    membership = held(actor.session, Membership, (project_id, actor.user.id))
    return membership.role if membership else None


def may(actor: Actor, project_id: str, role: Role, even_archived: bool = False) -> bool:
    """Whether the actor has at least this role. In an archived project, everyone is a viewer."""
    if role_in(actor, project_id) not in ROLES[ROLES.index(role) :]:
        return False
    return role == "viewer" or even_archived or not actor.session.get_one(Project, project_id).archived_at


def require(actor: Actor, project_id: str, role: Role = "viewer", even_archived: bool = False) -> Project:
    """The project, if the actor has at least this role in it. Outsiders are not told that it exists."""
    if may(actor, project_id, role, even_archived):
        return actor.session.get_one(Project, project_id)
    if not may(actor, project_id, "viewer"):
        raise _missing()
    if may(actor, project_id, role, even_archived=True):
        raise ForbiddenError(_("The project is archived. An owner can bring it back in its settings."))
    raise ForbiddenError(_("This needs the role {role} in the project.").format(role=_(ROLE_NAMES[role])))


def fetch(actor: Actor, table: type[Row], row_id: str, role: Role = "viewer") -> Row:
    """A row of any table with a `project_id`, if the actor has at least this role in its project."""
    row: Any = held(actor.session, table, row_id)
    if row is None:
        raise _missing()
    require(actor, row.project_id, role)
    return row


def _described(name: str, description: str) -> dict[str, str]:
    if len(description) > MAX_DESCRIPTION:
        raise InputError(_("A description holds up to {limit:,} characters.").format(limit=MAX_DESCRIPTION))
    return {"name": checked_name(name, MAX_NAME), "description": description.strip()}


def describe(actor: Actor, project_id: str, name: str, description: str) -> Project:
    project, described = require(actor, project_id, "owner"), _described(name, description)
    project.name, project.description = described.values()
    activity.record(actor, project_id, "project.edit", label=project.name)
    return project


def create(actor: Actor, name: str, description: str = "", project_id: str | None = None) -> Project:
    project = Project(id=project_id or new_id(), **_described(name, description))
    actor.session.add(Membership(project=project, user_id=actor.user.id, role="owner"))
    actor.session.flush()
    return project


def create_once(actor: Actor, landmark: str, name: str, description: str = "") -> Project | None:
    """A new project, or None if this installation has made it before."""
    proposed = new_id()
    mark = get_or_insert(actor.session, Landmark, {"name": landmark}, row_id=proposed)
    return create(actor, name, description, proposed) if mark.row_id == proposed else None


def personal(actor: Actor) -> Project:
    """Where the command line puts its results when no project is named."""
    mark = get_or_insert(actor.session, Landmark, {"name": f"project of {actor.user.id}"}, row_id=new_id())
    return actor.session.get(Project, mark.row_id) or create(actor, _("My analyses"), project_id=mark.row_id)


def memberships(actor: Actor) -> list[Membership]:
    query = select(Membership).join(Project).where(Membership.user_id == actor.user.id)
    return list(actor.session.scalars(query.order_by(Project.created_at.desc())))
