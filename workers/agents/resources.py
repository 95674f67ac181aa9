"""What a run of the agents may use: the project's LLM and prompts, and its cache."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from sqlalchemy.orm import Session

from topolens.analysis.agents.llm import LLM
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import MemoryStore, Store
from topolens.errors import InputError
from topolens.i18n import _, speaking
from topolens.models.agents import consent, prompts
from topolens.models.agents.exchanges import RunLedger
from topolens.models.agents.token_work import ProjectStore
from topolens.models.database import transaction
from topolens.workers.job import Abandoned, Job

Execute = Callable[[Job], dict[str, Any]]


def llm_for(job: Job) -> LLM:
    """The project's LLM, recording into this run. Consent is checked again before every request."""

    def check() -> LLM:
        if job.abandoned:
            raise Abandoned
        with transaction() as session:
            return consent.permitted(session, job.run.project_id)

    return replace(check(), ledger=RunLedger(job.run, reuse=not _is_rerun(job)), guard=check)


def prompter_for(job: Job) -> Prompter | None:
    if job.parameters.llm is None:
        return None
    with transaction() as session:
        prompter = prompter_in(session, job.run.project_id, job.parameters.llm)
    job.columns["model"] = prompter.llm.model
    return replace(prompter, llm=llm_for(job))


def prompter_in(session: Session, project_id: str, setup: str) -> Prompter:
    model, _hash, number = setup.rpartition("#")
    llm, version = consent.permitted(session, project_id), prompts.version(session, project_id, int(number))
    if model != llm.model:
        raise InputError(
            _("This asks for the LLM {asked}, but {set} is set up.").format(asked=model, set=llm.model)
        )
    if version.labels and not prompts.version(session, project_id).labels:
        raise InputError(_("That version of the prompts shows labels, which the project now hides."))
    return Prompter(llm, version.templates, version.labels)


def store_for(job: Job) -> Store:
    return MemoryStore() if _is_rerun(job) else ProjectStore(job.run.project_id)


def in_its_language(execute: Execute) -> Execute:
    @wraps(execute)
    def wrapped(job: Job) -> dict[str, Any]:
        with speaking(job.parameters.language):
            return execute(job)

    return wrapped


def _is_rerun(job: Job) -> bool:
    """A reproduction proves nothing if it reads the original's caches."""
    return getattr(job.run, "reproduces", None) is not None
