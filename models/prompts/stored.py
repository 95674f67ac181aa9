"""Find the runs that study a prompt, and read their results. Each result is its dataclass, as JSON."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import func, select

from topolens.analysis.attribution.result import Attribution, Contrast
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.functions.result import CausalTest, Placement
from topolens.analysis.influence.result import Influence
from topolens.analysis.narratives.views import Result
from topolens.analysis.prompts.sequence import Token
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor

RESULT_KINDS = ("attribution", "deletion", "influence", "placement", "causal")
_PLAIN: dict[str, type] = {"influence": Influence, "placement": Placement, "causal": CausalTest}
_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Study:
    """A model and a prompt. A run that needs no prompt, such as a causal test, has an empty one."""

    model: str
    prompt: str = ""
    chat: bool = False


def result_of(run: Run) -> Result:
    stored: dict[str, Any] = dict(run.result)
    if run.kind in _PLAIN:
        return _adapter(_PLAIN[run.kind]).validate_python(stored)
    if run.kind == "deletion":
        drops = {method: np.array(values) for method, values in sorted(stored["drops"].items())}
        return DeletionTest(stored["counts"], stored["intact"], drops, np.array(stored["random_drops"]))
    for name in ("scores", "probabilities", "expected_totals", "completeness_error"):
        stored[name] = None if stored[name] is None else np.array(stored[name], np.float32)  # null is NaN
    for name, shape in (
        ("prompt", list[Token]),
        ("continuation", list[Token]),
        ("contrast", Contrast | None),
    ):
        stored[name] = _adapter(shape).validate_python(stored[name])
    del stored["model"]
    return Attribution(**stored)


def study_of(actor: Actor, run: Run) -> Study:
    """From the run's parameters, and those of the runs that it was made from."""
    merged = {
        name: value for step in runs.lineage(actor.session, run) for name, value in step.parameters.items()
    }
    return Study(merged.get("model") or "", merged.get("prompt", ""), merged.get("chat", False))


def latest(actor: Actor, project_id: str, kind: str, study: Study) -> Run | None:
    projects.require(actor, project_id)
    query = select(Run).filter_by(project_id=project_id, kind=kind).order_by(Run.created_at.desc())
    query = query.where(Run.parameters["prompt"].as_string() == study.prompt)
    found = [run for run in actor.session.scalars(query) if study_of(actor, run).model == study.model]
    # Only attribution knows of the chat template, so it is a preference and no condition.
    return min(found, key=lambda run: run.parameters.get("chat", study.chat) != study.chat, default=None)


def recent_studies(actor: Actor, project_id: str, limit: int = 20) -> list[Study]:
    projects.require(actor, project_id)
    named = select(
        Run.parameters["model"].as_string().label("model"),
        Run.parameters["prompt"].as_string().label("prompt"),
        Run.parameters["chat"].as_boolean().label("chat"),
        Run.created_at,
    ).filter_by(project_id=project_id, kind="attribution", status="done")
    rows = named.subquery().c
    study = (rows.model, rows.prompt, rows.chat)
    query = select(*study).group_by(*study).order_by(func.max(rows.created_at).desc()).limit(limit)
    return [Study(model, prompt, bool(chat)) for model, prompt, chat in actor.session.execute(query)]
