"""Projects over HTTP."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from topolens.dashboard.http import SignedIn
from topolens.models.team import projects

router = APIRouter(tags=["projects"])


class ProjectIn(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    description: str = Field("", max_length=2000)


class ProjectOut(ProjectIn):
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
