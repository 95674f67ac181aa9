"""Projects, members, one's own account and administration over HTTP."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict

from topolens.dashboard.guard import COOKIE
from topolens.dashboard.http import SignedIn
from topolens.dashboard.team.secret_box import full_link
from topolens.models.runs import approved_models
from topolens.models.team import accounts, admin, members, passwords, projects
from topolens.models.team.tables import Role

router = APIRouter(tags=["projects and people"])


class Body(BaseModel):
    model_config = ConfigDict(from_attributes=True, extra="forbid")


class Named(Body):
    name: str


class ProjectIn(Named):
    description: str = ""


class ProjectChange(Body):
    name: str | None = None
    description: str | None = None


class ProjectOut(ProjectIn):
    id: str
    created_at: datetime
    archived_at: datetime | None


class Person(Named):
    id: str
    login: str


class Account(Person):
    is_admin: bool
    is_disabled: bool


class AccountChange(Body):
    is_admin: bool | None = None
    is_disabled: bool | None = None


class RoleIn(Body):
    role: Role


class MemberIn(RoleIn):
    login: str


class MemberOut(RoleIn):
    user: Person


class InviteIn(RoleIn):
    label: str = ""


class InviteOut(InviteIn):
    id: str
    expires_at: datetime


class NewInvite(InviteOut):
    url: str


class PasswordChange(Body):
    current: str = ""
    new: str


class TokenOut(Named):
    id: str
    created_at: datetime


@router.get("/projects")
def list_projects(actor: SignedIn) -> list[ProjectOut]:
    return [ProjectOut.model_validate(each.project) for each in projects.memberships(actor)]


@router.post("/projects", status_code=201)
def create_project(actor: SignedIn, body: ProjectIn) -> ProjectOut:
    return ProjectOut.model_validate(projects.create(actor, body.name, body.description))


@router.get("/projects/{project_id}")
def get_project(actor: SignedIn, project_id: str) -> ProjectOut:
    return ProjectOut.model_validate(projects.require(actor, project_id))


@router.patch("/projects/{project_id}")
def change_project(actor: SignedIn, project_id: str, body: ProjectChange) -> ProjectOut:
    project = projects.require(actor, project_id)
    values = {"name": project.name, "description": project.description} | body.model_dump(exclude_none=True)
    return ProjectOut.model_validate(projects.describe(actor, project_id, **values))


@router.get("/projects/{project_id}/members")
def list_members(actor: SignedIn, project_id: str) -> list[MemberOut]:
    return [MemberOut.model_validate(each) for each in members.of_project(actor, project_id)]


@router.post("/projects/{project_id}/members", status_code=201)
def add_member(actor: SignedIn, project_id: str, body: MemberIn) -> MemberOut:
    return MemberOut.model_validate(members.add(actor, project_id, body.login, body.role))


@router.patch("/projects/{project_id}/members/{user_id}")
def set_role(actor: SignedIn, project_id: str, user_id: str, body: RoleIn) -> MemberOut:
    return MemberOut.model_validate(members.set_role(actor, project_id, user_id, body.role))


@router.delete("/projects/{project_id}/members/{user_id}", status_code=204)
def remove_member(actor: SignedIn, project_id: str, user_id: str) -> None:
    members.remove(actor, project_id, user_id)


@router.get("/projects/{project_id}/invites")
def list_invites(actor: SignedIn, project_id: str) -> list[InviteOut]:
    return [InviteOut.model_validate(each) for each in members.invites(actor, project_id)]


@router.post("/projects/{project_id}/invites", status_code=201)
def create_invite(actor: SignedIn, request: Request, project_id: str, body: InviteIn) -> NewInvite:
    """The link works once, and is shown only here."""
    invite, path = members.invite(actor, project_id, body.role, body.label)
    return NewInvite(**dict(InviteOut.model_validate(invite)), url=full_link(str(request.base_url), path))


@router.delete("/invites/{invite_id}", status_code=204)
def revoke_invite(actor: SignedIn, invite_id: str) -> None:
    members.revoke(actor, invite_id)


@router.get("/me")
def get_account(actor: SignedIn) -> Account:
    return Account.model_validate(actor.user)


@router.patch("/me")
def rename_account(actor: SignedIn, body: Named) -> Account:
    accounts.rename(actor, body.name)
    return Account.model_validate(actor.user)


@router.put("/me/password", status_code=204)
def change_password(actor: SignedIn, request: Request, body: PasswordChange) -> None:
    passwords.change(actor, body.current, body.new, request.cookies.get(COOKIE, ""))


@router.get("/me/tokens")
def list_tokens(actor: SignedIn) -> list[TokenOut]:
    return [TokenOut.model_validate(each) for each in accounts.tokens(actor)]


@router.post("/me/tokens", status_code=201)
def create_token(actor: SignedIn, body: Named) -> dict[str, str]:
    """The `token` is shown only here."""
    return {"token": accounts.new_token(actor, body.name)}


@router.delete("/me/tokens/{token_id}", status_code=204)
def revoke_token(actor: SignedIn, token_id: str) -> None:
    accounts.revoke_token(actor, token_id)


@router.get("/admin/users")
def list_users(actor: SignedIn) -> list[Account]:
    return [Account.model_validate(each) for each in admin.users(actor)]


@router.patch("/admin/users/{user_id}")
def change_user(actor: SignedIn, user_id: str, body: AccountChange) -> Account:
    return Account.model_validate(admin.update_user(actor, user_id, body.is_admin, body.is_disabled))


@router.post("/admin/users/{user_id}/reset-link", status_code=201)
def create_reset_link(actor: SignedIn, request: Request, user_id: str) -> dict[str, str]:
    return {"url": full_link(str(request.base_url), admin.reset_link(actor, user_id))}


@router.get("/models")
def list_models(actor: SignedIn) -> list[str]:
    """The models that every editor may use."""
    return approved_models.names(actor)


@router.post("/admin/models", status_code=204)
def add_model(actor: SignedIn, body: Named) -> None:
    admin.add_model(actor, body.name)


@router.delete("/admin/models", status_code=204)
def remove_model(actor: SignedIn, name: str) -> None:
    admin.remove_model(actor, name)
