"""The activity log, reviews, reproductions and exports over HTTP."""

from dataclasses import asdict
from datetime import date, datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from topolens.analysis.corpus.spreadsheet import to_csv
from topolens.dashboard.http import SignedIn, attachment, download
from topolens.dashboard.team.secret_box import full_link
from topolens.dashboard.tiles import target_url
from topolens.models.keeping import deleting
from topolens.models.notes.tables import Note
from topolens.models.provenance import lineage, log, reproductions, reviews, web_annotations
from topolens.models.provenance.differences import between
from topolens.models.provenance.prov_json import prov_json
from topolens.models.provenance.tables import Reproduction, Review
from topolens.models.runs import runs
from topolens.models.sessions import answers
from topolens.workers.provenance.reproducing import reproduce

router = APIRouter(tags=["provenance"])

MAX_DIFFERENCES = 1000


class EntryOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    position: int
    created_at: datetime
    user_id: str
    action: str
    facts: dict[str, Any]
    origin: str
    digest: str
    url: str | None = None


class ViewIn(BaseModel):
    url: str
    label: str = Field("", max_length=300)


class ReviewIn(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    version: int = Field(description="The version of the finding that was read.")
    verdict: reviews.Verdict
    comment: str = ""


class ReviewOut(ReviewIn):
    id: str
    author_id: str
    created_at: datetime


class FindingOut(BaseModel):
    id: str
    version: int
    claim: str
    status: str = Field(description="approved, rejected, changes, open, or edited since its reviews.")
    reviews: list[ReviewOut]

    @classmethod
    def of(cls, note: Note, given: list[Review]) -> "FindingOut":
        listed = [ReviewOut.model_validate(each) for each in given]
        return cls(
            id=note.id,
            version=note.version,
            claim=note.current.claim,
            status=reviews.status(note, given),
            reviews=listed,
        )


class StepOut(BaseModel):
    original_id: str
    rerun_id: str
    outcome: str
    message: str
    comparison: dict[str, Any]


class ReproductionOut(BaseModel):
    id: str
    subject_id: str
    url: str
    outcome: str = Field(description="running, identical, close, different or failed.")
    steps: list[StepOut]

    @classmethod
    def of(cls, made: Reproduction) -> "ReproductionOut":
        steps = [
            StepOut(
                original_id=step.original_id,
                rerun_id=step.rerun_id,
                outcome=reproductions.step_outcome(step),
                message=step.comparison.message,
                comparison=step.comparison.result,
            )
            for step in made.steps
        ]
        return cls(
            id=made.id,
            subject_id=made.subject_id,
            url=reproductions.url_of(made),
            outcome=reproductions.outcome(made),
            steps=steps,
        )


@router.get("/projects/{project_id}/activity")
def list_activity(
    actor: SignedIn,
    project_id: str,
    user_id: str | None = None,
    action: Annotated[
        str | None, Query(description="As `note.edited`, or `note`; `view` is the trail.")
    ] = None,
    since: date | None = None,
    until: date | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**31, description="A position, for paging.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[EntryOut]:
    """Newest first."""
    found = log.search(actor, project_id, user_id, action, True, since, until, before, limit)
    return [EntryOut.model_validate(entry).model_copy(update={"url": log.url_of(entry)}) for entry in found]


@router.get("/projects/{project_id}/activity/check")
def check_activity(actor: SignedIn, project_id: str) -> log.Check:
    """Follow the hash chain from its first entry."""
    return log.verify(actor, project_id)


@router.post("/projects/{project_id}/activity/views", status_code=204)
def add_view(actor: SignedIn, project_id: str, body: ViewIn) -> None:
    """Add a page of the project to your own exploration trail."""
    log.record_view(actor, project_id, body.url, body.label)


@router.get("/projects/{project_id}/findings")
def list_findings(
    actor: SignedIn,
    project_id: str,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[FindingOut]:
    """Those that wait for a review come first, and then the newest."""
    return [FindingOut.of(*each) for each in reviews.findings(actor, project_id, limit, offset).items()]


@router.get("/findings/{note_id}")
def get_finding(actor: SignedIn, note_id: str) -> FindingOut:
    return FindingOut.of(reviews.finding(actor, note_id), reviews.of(actor, note_id))


@router.post("/findings/{note_id}/reviews", status_code=201)
def review_finding(actor: SignedIn, note_id: str, body: ReviewIn) -> FindingOut:
    reviews.review(actor, note_id, body.version, body.verdict, body.comment)
    return get_finding(actor, note_id)


@router.post("/provenance/{subject_id}/reproductions", status_code=201)
def start_reproduction(actor: SignedIn, subject_id: str) -> ReproductionOut:
    """Run the chain behind a run or a finding again, bypassing every cache."""
    return ReproductionOut.of(reproduce(actor, lineage.subject(actor, subject_id)))


@router.get("/projects/{project_id}/reproductions")
def list_reproductions(
    actor: SignedIn, project_id: str, subject_id: str | None = None
) -> list[ReproductionOut]:
    """The latest 50."""
    return [ReproductionOut.of(each) for each in reproductions.search(actor, project_id, subject_id)]


@router.get("/reproductions/{reproduction_id}")
def get_reproduction(actor: SignedIn, reproduction_id: str) -> ReproductionOut:
    return ReproductionOut.of(reproductions.get(actor, reproduction_id))


@router.delete("/reproductions/{reproduction_id}", status_code=204)
def delete_reproduction(actor: SignedIn, reproduction_id: str) -> None:
    deleting.delete_reproduction(actor, reproduction_id)


@router.get("/runs/{run_id}/diff/{other_id}")
def diff_runs(actor: SignedIn, run_id: str, other_id: str) -> dict[str, list[dict[str, Any]]]:
    """Up to 1,000 differences in each part. A `comparison` run compares the files too."""
    found = between(runs.get(actor, run_id), runs.get(actor, other_id))
    return {
        part: [asdict(each) for each in islice(listed, MAX_DIFFERENCES)] for part, listed in found.items()
    }


@router.get("/provenance/{subject_id}/prov.json")
def export_lineage(actor: SignedIn, subject_id: str) -> Response:
    """The lineage of a run or a finding, as W3C PROV-JSON."""
    found = lineage.of(actor, lineage.subject(actor, subject_id), texts=True)
    return JSONResponse(prov_json(found), headers=attachment(f"{subject_id}.prov.json"))


@router.get("/projects/{project_id}/prov.json")
def export_provenance(actor: SignedIn, project_id: str) -> Response:
    """All runs, notes and reviews, as W3C PROV-JSON."""
    return JSONResponse(
        prov_json(lineage.of_project(actor, project_id)), headers=attachment(f"{project_id}.prov.json")
    )


@router.get("/projects/{project_id}/annotations")
def export_notes(request: Request, actor: SignedIn, project_id: str) -> Response:
    """The notes, as a W3C Web Annotation collection."""
    collection = web_annotations.web_annotations(
        actor, project_id, full_link(str(request.base_url), ""), target_url
    )
    return JSONResponse(collection, headers=attachment("notes.jsonld"), media_type=web_annotations.MEDIA_TYPE)


@router.get("/sessions/{session_id}/answers.csv")
def export_answers_csv(actor: SignedIn, session_id: str) -> Response:
    """One row for each item, person and question. Refused until the session is closed."""
    return download(to_csv(answers.table(actor, session_id)), "answers.csv", "text/csv")


@router.get("/sessions/{session_id}/answers.jsonl")
def export_answers_jsonl(actor: SignedIn, session_id: str) -> Response:
    """The same rows as the CSV."""
    rows = answers.table(actor, session_id)
    lines = rows.to_json(orient="records", lines=True) if len(rows) else ""
    return download(lines.encode(), "answers.jsonl", "application/jsonl")
