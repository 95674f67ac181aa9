"""Whether a project's text may go to the LLM, and how much it may spend."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from topolens.analysis.agents.llm import LLM
from topolens.errors import ForbiddenError, InputError
from topolens.i18n import _
from topolens.models.agents import exchanges, prompts
from topolens.models.agents.tables import LLMConsent
from topolens.models.database import get_or_insert
from topolens.models.provenance import activity
from topolens.models.team import projects
from topolens.models.team.actor import Actor

DEFAULT_TOKEN_LIMIT, MOST_TOKEN_LIMIT = 1_000_000, 10**12


@dataclass(frozen=True)
class LLMStatus:
    model: str | None  # None if the server has no LLM
    host: str | None
    enabled: bool
    token_limit: int
    tokens_spent: int
    setup: str | None  # while it is enabled: the model and version of the prompts, as runs take them in `llm`


def status(actor: Actor, project_id: str) -> LLMStatus:
    projects.require(actor, project_id)
    llm, consent = LLM.from_environment(), actor.session.get(LLMConsent, project_id)
    limit = consent.token_limit if consent else DEFAULT_TOKEN_LIMIT
    if llm is None:
        return LLMStatus(None, None, False, limit, 0, None)
    enabled = consent is not None and consent.host == llm.host
    setup = f"{llm.model}#{prompts.version(actor.session, project_id).version}" if enabled else None
    return LLMStatus(llm.model, llm.host, enabled, limit, exchanges.spent(actor.session, project_id), setup)


def decide(actor: Actor, project_id: str, enabled: bool, token_limit: int | None = None) -> LLMStatus:
    """Consent is to the present host, and lapses if the server is pointed at another."""
    projects.require(actor, project_id, "owner")
    if token_limit is not None and not 0 <= token_limit <= MOST_TOKEN_LIMIT:
        raise InputError(_("The limit must be 0 to {most:,} tokens.").format(most=MOST_TOKEN_LIMIT))
    host = _configured().host if enabled else None
    key = {"project_id": project_id}
    consent = get_or_insert(actor.session, LLMConsent, key, token_limit=DEFAULT_TOKEN_LIMIT)
    consent.host = host
    consent.token_limit = consent.token_limit if token_limit is None else token_limit
    action = "llm.on" if enabled else "llm.off"
    activity.record(actor, project_id, action, label=host or "", token_limit=consent.token_limit)
    return status(actor, project_id)


def permitted(session: Session, project_id: str) -> LLM:
    """The project's LLM, with its limit. This is the only way in which a run gets one."""
    llm, consent = _configured(), session.get(LLMConsent, project_id)
    if consent is None or consent.host != llm.host:
        message = _("The project's owner has not allowed its text to be sent to {host}. See Settings.")
        raise ForbiddenError(message.format(host=llm.host))
    llm.token_limit = consent.token_limit
    return llm


def _configured() -> LLM:
    if (llm := LLM.from_environment()) is None:
        raise InputError(_("No LLM is set up. Start the server and its workers with TOPOLENS_LLM_MODEL set."))
    return llm
