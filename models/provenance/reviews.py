"""Verdicts on findings. A verdict is on one version, so an edit leaves the finding unreviewed."""

from collections.abc import Sequence
from typing import Literal, get_args

from sqlalchemy import exists, select
from sqlalchemy.orm import joinedload

from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.i18n import _
from topolens.models.notes import notes
from topolens.models.notes.tables import Note
from topolens.models.provenance.activity import record
from topolens.models.provenance.tables import Review
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor

Verdict = Literal["rejected", "changes", "approved"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)  # where reviewers disagree, the earlier in this list stands
MAX_COMMENT = 10_000


def url_of(note: Note) -> str:
    return f"/projects/{note.project_id}/review/findings/{note.id}"


def finding(actor: Actor, note_id: str) -> Note:
    note = notes.get(actor, note_id)
    if note.deleted_at:
        raise InputError(_("This finding has been deleted."))
    if not note.is_finding:
        raise InputError(_("This note makes no claim, so it is not a finding."))
    return note


def runs_of(note: Note) -> list[Run]:
    """The runs that a note is on or cites."""
    cited = [note.target, *(citation.target for citation in note.current.citations)]
    return list(dict.fromkeys(target.run for target in cited))


def wrote(actor: Actor, note: Note) -> bool:
    return any(step.number and step.author_id == actor.user.id for step in notes.history(actor, note.id))


def review(actor: Actor, note_id: str, version: int, verdict: str, comment: str = "") -> Review:
    """`version` is the one that the reviewer has read."""
    note = finding(actor, note_id)
    projects.require(actor, note.project_id, "annotator")
    if wrote(actor, note):
        raise ForbiddenError(_("You wrote or edited this finding, so someone else must review it."))
    if version != note.version:
        raise ConflictError(
            _("The finding has been edited since you opened it. Reload it and read it again.")
        )
    if verdict not in VERDICTS:
        raise InputError(_("A verdict is one of: {verdicts}.").format(verdicts=", ".join(VERDICTS)))
    if verdict != "approved" and not comment.strip():
        raise InputError(_("Say in the comment what is wrong or what should change."))
    if len(comment) > MAX_COMMENT:
        raise InputError(_("A comment may have at most {limit:,} characters.").format(limit=MAX_COMMENT))
    place = {"project_id": note.project_id, "note_id": note.id, "version": version}
    made = Review(author=actor.user, verdict=verdict, comment=comment.strip(), **place)
    actor.session.add(made)
    actor.session.flush()
    facts = {"note": note.id, "version": version, "label": note.current.claim, "url": url_of(note)}
    record(actor, note.project_id, f"review.{verdict}", **facts)
    return made


def of(actor: Actor, note_id: str) -> list[Review]:
    """Oldest first, on every version."""
    query = select(Review).filter_by(note_id=notes.get(actor, note_id).id)
    return list(actor.session.scalars(query.order_by(Review.created_at)))


def findings(actor: Actor, project_id: str, limit: int, offset: int = 0) -> dict[Note, list[Review]]:
    """Each with its reviews. Those that wait for one come first, and then the newest."""
    projects.require(actor, project_id)
    reviewed = exists().where(Review.note_id == Note.id, Review.version == Note.version)
    query = select(Note.id).filter_by(project_id=project_id, is_finding=True, deleted_at=None)
    query = query.order_by(reviewed, Note.created_at.desc()).limit(limit).offset(offset)
    given: dict[str, list[Review]] = {note_id: [] for note_id in actor.session.scalars(query)}
    for each in actor.session.scalars(
        select(Review).where(Review.note_id.in_(given)).order_by(Review.created_at)
    ):
        given[each.note_id].append(each)
    wanted = select(Note).where(Note.id.in_(given)).options(joinedload(Note.target))
    found = {note.id: note for note in actor.session.scalars(wanted)}
    return {found[note_id]: listed for note_id, listed in given.items()}


def standing(note: Note, given: Sequence[Review]) -> list[Review]:
    """Each reviewer's last word on the present version."""
    return list({each.author_id: each for each in given if each.version == note.version}.values())


def status(note: Note, given: Sequence[Review]) -> str:
    """A verdict, "open" if nobody has reviewed it, or "edited" if all verdicts are on earlier versions."""
    verdicts = {each.verdict for each in standing(note, given)}
    return next((verdict for verdict in VERDICTS if verdict in verdicts), "edited" if given else "open")
