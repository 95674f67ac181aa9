"""Runs over HTTP. Each kind gets a typed route from the table of kinds."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from topolens.dashboard.http import SignedIn, attachment
from topolens.i18n import reworded
from topolens.models.keeping import deleting
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run
from topolens.workers import submit
from topolens.workers.kind import Kind, describe, kinds, page_of

router = APIRouter(tags=["runs"])


class RunOut(BaseModel):
    id: str
    project_id: str
    author_id: str
    kind: str
    title: str
    url: str
    parameters: dict[str, Any]
    status: str
    progress: float
    message: str
    seed: int | None
    reproduces: str | None
    model: str | None
    model_revision: str | None
    versions: dict[str, str]
    result: dict[str, Any]
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, run: Run) -> "RunOut":
        derived: dict[str, Any] = {
            "title": describe(run),
            "url": page_of(run),
            "message": reworded(run.message),
        }
        return cls(**{name: derived.get(name) or getattr(run, name) for name in cls.model_fields})


@router.get("/projects/{project_id}/runs")
def list_runs(
    actor: SignedIn,
    project_id: str,
    kind: Annotated[list[str] | None, Query()] = None,
    status: Annotated[list[str] | None, Query()] = None,
    made_from: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[RunOut]:
    """Newest first."""
    return [
        RunOut.of(run)
        for run in runs.search(actor, project_id, kind or [], status or [], made_from, limit, offset)
    ]


@router.get("/runs/{run_id}")
def get_run(actor: SignedIn, run_id: str) -> RunOut:
    return RunOut.of(runs.get(actor, run_id))


@router.get("/runs/{run_id}/lineage")
def get_lineage(actor: SignedIn, run_id: str) -> list[RunOut]:
    """The run and all that it was made from, each after its inputs."""
    return [RunOut.of(run) for run in runs.lineage(actor.session, runs.get(actor, run_id))]


@router.get("/runs/{run_id}/files/{name}")
def get_file(actor: SignedIn, run_id: str, name: str) -> StreamingResponse:
    """One of the run's stored files, such as `file` of an upload or `layer-12` of an embedding."""
    parts = files.stream(runs.finished(actor, run_id), name)
    return StreamingResponse(parts, headers=attachment(name), media_type="application/octet-stream")


@router.delete("/runs/{run_id}")
def delete_run(actor: SignedIn, run_id: str, with_dependents: bool = False) -> list[str]:
    """Refused if a note, session, board or reproduction cites it. Gives the ids of the deleted runs."""
    return deleting.delete_run(actor, run_id, describe(runs.get(actor, run_id)), with_dependents)


@router.post("/runs/{run_id}/cancel")
def cancel_run(actor: SignedIn, run_id: str) -> RunOut:
    return RunOut.of(submit.cancel(actor, run_id))


@router.post("/runs/{run_id}/retry")
def retry_run(actor: SignedIn, run_id: str) -> RunOut:
    return RunOut.of(submit.retry(actor, run_id))


def _add_route(kind: Kind) -> None:
    def request_run(actor: SignedIn, project_id: str, parameters: BaseModel) -> RunOut:
        return RunOut.of(submit.submit(actor, project_id, kind.name, parameters.model_dump()))

    request_run.__annotations__["parameters"] = kind.parameters
    summary = f"Ask for a run: {kind.title}"
    router.post(f"/projects/{{project_id}}/runs/{kind.name}", name=f"request_{kind.name}", summary=summary)(
        request_run
    )


for _kind in kinds().values():
    if _kind.execute:
        _add_route(_kind)
