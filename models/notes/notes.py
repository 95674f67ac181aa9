"""Write, edit, delete and find notes."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import joinedload, selectinload

from topolens.errors import ConflictError, InputError
from topolens.i18n import _
from topolens.models.notes.content import Content, folded
from topolens.models.notes.tables import Citation, Note, NoteVersion
from topolens.models.provenance import activity
from topolens.models.schema import fingerprint, new_id, now
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor

MAX_QUERY_WORDS = 20


def get(actor: Actor, note_id: str) -> Note:
    return projects.fetch(actor, Note, note_id)


def url_of(note: Note) -> str:
    return f"/projects/{note.project_id}/notes/{note.id}"


def may_change(actor: Actor, note: Note) -> bool:
    return projects.may(actor, note.project_id, "annotator" if note.author_id == actor.user.id else "editor")


def _changeable(actor: Actor, note_id: str) -> Note:
    mine = get(actor, note_id).author_id == actor.user.id
    return projects.fetch(actor, Note, note_id, "annotator" if mine else "editor")


def _checked(actor: Actor, note: Note, content: Content) -> Content:
    content = content.cleaned()
    if not (content.text or content.claim or content.keywords or note.quote):
        raise InputError(_("The note is empty. Write something first."))
    if content.claim and note.parent_id:
        raise InputError(_("A reply cannot be a finding. Write the claim in a note of its own."))
    if not content.claim and (content.counter_examples or content.evidence or content.counter_evidence):
        raise InputError(_("Evidence and counter-examples belong to a claim. State the claim too."))
    for target_id in (*content.evidence, *content.counter_evidence):
        if targets.get(actor, target_id).project_id != note.project_id:
            raise InputError(_("A finding can only cite results from its own project."))
    return content


def _searchable(note: Note, content: Content) -> dict[str, Any]:
    quoted = note.quote["text"] if note.quote else ""
    texts = [content.claim, content.text, content.counter_examples, quoted, *content.keywords]
    # Folding leaves no line break in the text, so a line that starts with # is always a tag.
    lines = [
        folded(" ".join([*texts, note.author.name, note.target.label])),
        *(f"#{t}" for t in content.tags),
    ]
    return {"search_text": "\n".join([*lines, ""]), "is_finding": bool(content.claim)}


def _add_step(actor: Actor, note: Note, change: str, content: Content, number: int | None = None) -> None:
    cited = dict.fromkeys(content.evidence, True) | dict.fromkeys(content.counter_evidence, False)
    written = ("text", "tags", "keywords", "claim", "counter_examples")
    step = NoteVersion(note_id=note.id, change=change, number=number, author_id=actor.user.id)
    for name in written:
        setattr(step, name, getattr(content, name))
    step.citations = [Citation(target_id=each, supports=supports) for each, supports in cited.items()]
    actor.session.add(step)
    actor.session.flush()
    actor.session.expire(note)
    facts = {"note": note.id, "version": note.version, "label": note.target.label, "url": url_of(note)}
    activity.record(actor, note.project_id, f"note.{change}", **facts)


def _change(actor: Actor, note: Note, *conditions: Any, **values: Any) -> bool:
    """One statement, so that of two changes at once only one meets its conditions."""
    matching = update(Note).where(Note.id == note.id, *conditions).values(changes=Note.changes + 1, **values)
    options = {"synchronize_session": False}
    return actor.session.scalar(matching.returning(Note.id), execution_options=options) is not None


def write(
    actor: Actor,
    target_id: str,
    content: Content,
    parent_id: str | None = None,
    quote: dict[str, Any] | None = None,
    note_id: str | None = None,
) -> Note:
    """`quote` holds an agent's words: `text`, `writer` ("built-in" or "llm") and `writer_model`."""
    target = targets.get(actor, target_id, "annotator")
    if parent_id:
        parent = get(actor, parent_id)
        if parent.target_id != target.id:
            raise InputError(_("A reply must be on the same target as the note that it answers."))
        parent_id = parent.parent_id or parent.id
    note = Note(id=note_id or new_id(), project_id=target.project_id, parent_id=parent_id, quote=quote)
    content = _checked(actor, note, content)
    note.target, note.author = target, actor.user
    for name, value in _searchable(note, content).items():
        setattr(note, name, value)
    actor.session.add(note)
    actor.session.flush()
    _add_step(actor, note, "written", content, 1)
    return note


def write_once(actor: Actor, form: str, target_id: str, content: Content, parent_id: str | None) -> Note:
    """A form that is sent again, by a double click or after a lost reply, stays one note."""
    target = targets.get(actor, target_id, "annotator")
    actor.session.execute(update(Target).filter_by(id=target.id).values(kind=target.kind))  # a lock
    note_id = fingerprint([form, actor.user.id, target.id, vars(content)])[:16]
    return actor.session.get(Note, note_id) or write(actor, target.id, content, parent_id, note_id=note_id)


def edit(actor: Actor, note_id: str, version: int, content: Content) -> Note:
    """Replace that version. If another has replaced it, the text is committed to the history alone."""
    note = _changeable(actor, note_id)
    content = _checked(actor, note, content)
    if not note.deleted_at and content == Content.of(note.current):
        return note
    unchanged = (Note.version == version, Note.deleted_at.is_(None))
    if _change(actor, note, *unchanged, version=version + 1, **_searchable(note, content)):
        _add_step(actor, note, "edited", content, version + 1)
        return note
    _change(actor, note)
    _add_step(actor, note, "conflict", content)
    actor.session.commit()
    if note.deleted_at:
        raise ConflictError(
            _("The note was deleted while you were editing. Your text is kept in its history.")
        )
    message = _("{name} changed the note while you were editing. Both texts are kept in its history.")
    raise ConflictError(message.format(name=note.current.author.name))


def delete(actor: Actor, note_id: str) -> Note:
    note = _changeable(actor, note_id)
    if _change(actor, note, Note.deleted_at.is_(None), deleted_at=now()):
        _add_step(actor, note, "deleted", Content())
    return note


def restore(actor: Actor, note_id: str) -> Note:
    note = _changeable(actor, note_id)
    if _change(actor, note, Note.deleted_at.is_not(None), deleted_at=None):
        _add_step(actor, note, "restored", Content())
    return note


def history(actor: Actor, note_id: str) -> list[NoteVersion]:
    """Oldest first."""
    query = select(NoteVersion).filter_by(note_id=get(actor, note_id).id)
    return list(actor.session.scalars(query.order_by(NoteVersion.created_at, NoteVersion.number)))


def on_target(
    actor: Actor, target_id: str, threads: int | None = None, only: str | None = None
) -> list[Note]:
    """Oldest first, with replies and deleted notes: of the latest `threads`, or of the one thread `only`."""
    here = select(Note).filter_by(target_id=targets.get(actor, target_id).id)
    here = here.options(selectinload(Note.author))
    latest = here.filter_by(**{"id": only} if only else {"parent_id": None}).order_by(Note.created_at.desc())
    if not (firsts := actor.session.scalars(latest.limit(threads)).all()):
        return []
    replies = here.where(Note.parent_id.in_([note.id for note in firsts]))
    return sorted([*firsts, *actor.session.scalars(replies)], key=lambda note: note.created_at)


def search(
    actor: Actor,
    project_id: str,
    words: str = "",
    tags: Sequence[str] = (),
    findings: bool = False,
    deleted: bool = False,
    limit: int | None = 100,
    offset: int = 0,
) -> list[Note]:
    """Newest first. Each word must occur in the note, its tags, its author's name or its target's."""
    projects.require(actor, project_id)
    wanted = [*folded(words).split(), *(f"\n#{folded(tag)}\n" for tag in tags)]
    if len(wanted) > MAX_QUERY_WORDS:
        raise InputError(_("Search for up to {limit} words.").format(limit=MAX_QUERY_WORDS))
    query = select(Note).filter_by(project_id=project_id).options(joinedload(Note.target))
    query = query.where(Note.deleted_at.is_not(None) if deleted else Note.deleted_at.is_(None))
    query = query.where(*(Note.search_text.contains(word, autoescape=True) for word in wanted))
    if findings:
        query = query.where(Note.is_finding)
    return list(actor.session.scalars(query.order_by(Note.created_at.desc()).limit(limit).offset(offset)))


def citable(actor: Actor, note: Note, limit: int = 100) -> list[Target]:
    """The latest targets of the note's project, other than its own."""
    query = select(Target).filter_by(project_id=projects.require(actor, note.project_id).id)
    query = query.where(Target.id != note.target_id).order_by(Target.created_at.desc())
    return list(actor.session.scalars(query.limit(limit)))
