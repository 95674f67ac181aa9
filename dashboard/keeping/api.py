"""Bundles, storage, archiving and deleting over HTTP."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from topolens import settings
from topolens.dashboard.http import SignedIn, attachment
from topolens.dashboard.team.api import ProjectOut
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.keeping import bundle, deleting, exporting, manifest, storage
from topolens.models.team import projects
from topolens.workers.keeping import importing

router = APIRouter(tags=["keeping"])

_BUNDLE_BODY = {
    "required": True,
    "content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}},
}


class UsageOut(BaseModel):
    total: int
    files: dict[str, int]
    records: int


class ArchiveIn(BaseModel):
    archived: bool


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(1 << 20):
            yield piece


@router.get("/projects/{project_id}/bundle")
def export_project(actor: SignedIn, project_id: str) -> StreamingResponse:
    """The whole project as one file, for its owners."""
    with ExitStack() as unless_sent:
        # Written in full first, so that a slow download does not hold the database's snapshot open.
        file = unless_sent.enter_context(tempfile.TemporaryFile(dir=settings.home()))
        exporting.export_project(actor, project_id, file)
        unless_sent.pop_all()
    headers = attachment(projects.require(actor, project_id).name + manifest.SUFFIX) | {
        "Content-Length": str(file.tell())
    }
    return StreamingResponse(_drained(file), headers=headers, media_type="application/zip")


def _check_size(size: int) -> None:
    if size > bundle.MAX_BYTES:
        raise InputError(_("A bundle may have at most {limit} GB.").format(limit=bundle.MAX_BYTES >> 30))


@router.post("/bundles", status_code=201, openapi_extra={"requestBody": _BUNDLE_BODY})
async def import_project(request: Request, actor: SignedIn, allow_models: bool = False) -> ProjectOut:
    """Make a new project from the bundle that is the body, as in `curl -X POST -T FILE`."""
    _check_size(int(request.headers.get("content-length") or 0))
    await run_in_threadpool(actor.session.commit)  # no transaction stays open while a slow client sends
    with tempfile.TemporaryFile(dir=settings.home()) as file:
        async for piece in request.stream():
            _check_size(file.tell() + len(piece))
            await run_in_threadpool(file.write, piece)
        return ProjectOut.model_validate(
            await run_in_threadpool(importing.import_project, actor, file, allow_models)
        )


@router.get("/projects/{project_id}/storage")
def get_storage(actor: SignedIn, project_id: str) -> UsageOut:
    """Bytes: of files by kind of run, and roughly of all other records."""
    return UsageOut.model_validate(storage.usage(actor, project_id), from_attributes=True)


@router.put("/projects/{project_id}/archive")
def archive_project(actor: SignedIn, project_id: str, body: ArchiveIn) -> ArchiveIn:
    """An archived project is read-only, and its unfinished runs are cancelled."""
    return ArchiveIn(archived=bool(deleting.archive(actor, project_id, body.archived).archived_at))


@router.delete("/projects/{project_id}", status_code=204)
def delete_project(actor: SignedIn, project_id: str, name: str) -> None:
    """For good. `name` must be the project's name."""
    deleting.delete_project(actor, project_id, name)
