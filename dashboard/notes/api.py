"""Notes over HTTP."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from topolens.dashboard.http import SignedIn
from topolens.models.notes import carrying, changes, notes
from topolens.models.notes.content import Content
from topolens.models.notes.tables import Note
from topolens.models.runs import runs

router = APIRouter(tags=["notes"])


class Written(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field("", description="Markdown.")
    tags: list[str] = []
    keywords: list[str] = []
    claim: str = Field("", description="A note with a claim is a finding.")
    counter_examples: str = ""
    evidence: list[str] = Field([], description="Ids of targets that support the claim.")
    counter_evidence: list[str] = Field([], description="Ids of targets that speak against it.")


class NewNote(Written):
    parent_id: str | None = Field(None, description="The note that this one answers.")


class NoteEdit(Written):
    version: int = Field(ge=1, lt=2**31 - 1, description="The version that this edit is based on.")


class Step(Written):
    change: str
    version: int | None
    author: str
    created_at: datetime


class NoteOut(Written):
    id: str
    url: str
    project_id: str
    target_id: str
    target: str
    run_id: str
    parent_id: str | None
    author_id: str
    author: str
    quote: dict[str, Any] | None = Field(description="An agent's words; all the rest is by people.")
    version: int
    created_at: datetime
    deleted_at: datetime | None

    @classmethod
    def of(cls, note: Note) -> "NoteOut":
        target = note.target
        known = asdict(Content.of(note.current))
        known |= {
            "url": notes.url_of(note),
            "author": note.author.name,
            "target": target.label,
            "run_id": target.run_id,
        }
        return cls(**known, **{name: getattr(note, name) for name in cls.model_fields.keys() - known})


class PlacedNote(BaseModel):
    note: NoteOut
    place: carrying.Place


class GraphNotes(BaseModel):
    stamp: int = Field(description="Pass it as `since` to get only what has changed, deleted notes too.")
    notes: list[PlacedNote]


@router.get("/projects/{project_id}/notes")
def search_notes(
    actor: SignedIn,
    project_id: str,
    q: str = "",
    tag: Annotated[list[str] | None, Query()] = None,
    findings: bool = False,
    deleted: bool = False,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[NoteOut]:
    """Newest first."""
    found = notes.search(actor, project_id, q, tag or [], findings, deleted, limit, offset)
    return [NoteOut.of(note) for note in found]


@router.get("/graphs/{run_id}/notes")
def notes_on_graph(
    actor: SignedIn, run_id: str, since: Annotated[int | None, Query(ge=0, lt=2**31)] = None
) -> GraphNotes:
    """Up to 1,000 notes: the graph's, and those of other graphs whose tokens sit together in this one."""
    run = runs.finished(actor, run_id, "graph")
    if (stamp := changes.stamp(actor, run.project_id)) == since:
        found = []
    elif since is None:
        found = carrying.graph_notes(actor, run)
    else:
        found = carrying.placed(actor, run, changes.since(actor, run.project_id, since))
    return GraphNotes(stamp=stamp, notes=[PlacedNote(note=NoteOut.of(note), place=at) for note, at in found])


@router.get("/targets/{target_id}/notes")
def list_notes(actor: SignedIn, target_id: str) -> list[NoteOut]:
    return [NoteOut.of(note) for note in notes.on_target(actor, target_id) if not note.deleted_at]


@router.post("/targets/{target_id}/notes", status_code=201)
def write_note(actor: SignedIn, target_id: str, body: NewNote) -> NoteOut:
    content = Content(**body.model_dump(exclude={"parent_id"}))
    return NoteOut.of(notes.write(actor, target_id, content, body.parent_id))


@router.get("/notes/{note_id}")
def get_note(actor: SignedIn, note_id: str) -> NoteOut:
    return NoteOut.of(notes.get(actor, note_id))


@router.patch("/notes/{note_id}")
def edit_note(actor: SignedIn, note_id: str, body: NoteEdit) -> NoteOut:
    """Fields that are left out stay. An outdated `version` gets 409, and the history keeps its text."""
    given = body.model_dump(exclude={"version"}, exclude_unset=True)
    content = replace(Content.of(notes.get(actor, note_id).current), **given)
    return NoteOut.of(notes.edit(actor, note_id, body.version, content))


@router.delete("/notes/{note_id}")
def delete_note(actor: SignedIn, note_id: str) -> NoteOut:
    return NoteOut.of(notes.delete(actor, note_id))


@router.post("/notes/{note_id}/restore")
def restore_note(actor: SignedIn, note_id: str) -> NoteOut:
    return NoteOut.of(notes.restore(actor, note_id))


@router.get("/notes/{note_id}/history")
def note_history(actor: SignedIn, note_id: str) -> list[Step]:
    return [
        Step(
            **asdict(Content.of(step)),
            change=step.change,
            version=step.number,
            author=step.author.name,
            created_at=step.created_at,
        )
        for step in notes.history(actor, note_id)
    ]
