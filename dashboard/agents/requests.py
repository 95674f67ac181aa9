"""The runs that the agents' panels ask for."""

from typing import Any

from sqlalchemy import update

from topolens.analysis.agents.costs import expected_tokens
from topolens.errors import InputError
from topolens.i18n import _, language
from topolens.models.agents import consent
from topolens.models.agents.stored import explanation_of, verification_of
from topolens.models.mapper.elements import element_of
from topolens.models.runs.tables import STOPPED, Run
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers import submit


def may_ask(actor: Actor, project_id: str) -> bool:
    return projects.may(actor, project_id, "annotator")


def ask(actor: Actor, project_id: str, kind: str, **values: Any) -> Run:
    return submit.submit(actor, project_id, kind, {**values, "language": language.get()})


def ask_or_find(
    actor: Actor, project_id: str, kind: str, background: bool = False, **values: Any
) -> Run | None:
    """For what a page asks by itself: a viewer starts nothing, and what failed is not tried again."""
    values["language"] = language.get()
    found = submit.existing(actor, project_id, kind, values)
    if not may_ask(actor, project_id) or (found and found.status in ("done", *STOPPED)):
        return found
    return submit.submit(actor, project_id, kind, values, background)


def setup_of(actor: Actor, project_id: str) -> str:
    if (setup := consent.status(actor, project_id).setup) is None:
        raise InputError(_("The LLM has been turned off for this project."))
    return setup


def selection_of(actor: Actor, names: dict[str, Any]) -> list[Target]:
    """The one or two targets that a run's parameters, or a panel's state, name."""
    return [targets.get(actor, names[name]) for name in ("element", "other") if names[name]]


def cost_of(actor: Actor, selection: list[Target]) -> tuple[int, int]:
    """The tokens that a verified explanation by the LLM will take, and those that the project has left."""
    status = consent.status(actor, selection[0].project_id)
    cost = expected_tokens([element_of(target) for target in selection])
    return cost, max(0, status.token_limit - status.tokens_spent)


def verification_for(actor: Actor, run: Run) -> Run | None:
    """Free text is judged by the LLM, if the project allows it."""
    setup = consent.status(actor, run.project_id).setup if explanation_of(run).has_free_text else None
    finished = verification_of(actor, run)
    if finished and finished.parameters["sample"] and (finished.parameters["llm"] or not setup):
        return finished
    if may_ask(actor, run.project_id):
        # What this person has clicked past should not hold up what they are looking at.
        waiting = {"author_id": actor.user.id, "kind": "verification", "status": "queued"}
        actor.session.execute(update(Run).filter_by(**waiting).values(background=True))
    return ask_or_find(actor, run.project_id, "verification", explanation=run.id, llm=setup) or finished
