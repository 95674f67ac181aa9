"""A project's versions of the LLM's prompts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from topolens.analysis.agents.prompts import TEMPLATES
from topolens.errors import ConflictError, InputError
from topolens.i18n import _
from topolens.models.agents.tables import PromptVersion
from topolens.models.database import get_or_insert
from topolens.models.provenance import activity
from topolens.models.team import projects
from topolens.models.team.actor import Actor

MOST_CHARACTERS = 8000


def version(session: Session, project_id: str, number: int | None = None) -> PromptVersion:
    """By default the latest."""
    query = select(PromptVersion).filter_by(project_id=project_id).order_by(PromptVersion.version.desc())
    found = session.scalar((query if number is None else query.filter_by(version=number)).limit(1))
    if found is None and number:
        raise InputError(_("The project has no version {number} of the prompts.").format(number=number))
    return found or PromptVersion(project_id=project_id, version=0, templates={}, labels=False)


def history(actor: Actor, project_id: str) -> list[PromptVersion]:
    projects.require(actor, project_id)
    query = select(PromptVersion).filter_by(project_id=project_id).order_by(PromptVersion.version.desc())
    return list(actor.session.scalars(query))


def revise(
    actor: Actor, project_id: str, templates: dict[str, str], labels: bool | None = None
) -> PromptVersion:
    """A new version with these changes. An empty template goes back to its default."""
    projects.require(actor, project_id, "editor")
    if unknown := sorted(templates.keys() - TEMPLATES.keys()):
        message = _("There is no prompt “{name}”. The prompts are: {known}.")
        raise InputError(message.format(name=unknown[0][:50], known=", ".join(TEMPLATES)))
    if any(len(text) > MOST_CHARACTERS for text in templates.values()):
        raise InputError(_("A prompt can have at most {most:,} characters.").format(most=MOST_CHARACTERS))
    last = version(actor.session, project_id)
    merged = {name: text.strip() for name, text in (last.templates | templates).items()}
    merged = {name: text for name, text in merged.items() if text not in ("", TEMPLATES[name])}
    labels = last.labels if labels is None else labels
    if (merged, labels) == (last.templates, last.labels):
        return last
    key = {"project_id": project_id, "version": last.version + 1}
    new = get_or_insert(
        actor.session, PromptVersion, key, templates=merged, labels=labels, author_id=actor.user.id
    )
    if (new.templates, new.labels) != (merged, labels):
        raise ConflictError(_("Someone else has just changed the prompts. Save again to add your change."))
    activity.record(actor, project_id, "llm.prompts", version=new.version)
    return new
