"""The runs that put a circuit into words. They need no model."""

from dataclasses import asdict
from typing import Any

from topolens.analysis.circuits.labels import llm_labels
from topolens.analysis.circuits.stories import VIEW_NAMES, facts_of, narrate_circuit
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.circuits.stored import load_circuit, load_survey
from topolens.models.narratives.stored import narrative_result
from topolens.workers.agents.resources import in_its_language, prompter_for
from topolens.workers.job import Job


@in_its_language
def label(job: Job) -> dict[str, Any]:
    survey, units, prompter = load_survey(job.inputs["survey"]), job.parameters.units, prompter_for(job)
    if prompter is None:
        raise InputError(_("Name the LLM in llm. Built-in labels come with the survey."))
    if unknown := [unit for unit in units if unit not in survey.profiles]:
        raise InputError(_("The survey has no feature “{name}”.").format(name=unknown[0]))
    labels = llm_labels(survey, units, prompter.llm, job.progress)
    return {"labels": {unit: asdict(found) for unit, found in labels.items()}}


@in_its_language
def narrate(job: Job) -> dict[str, Any]:
    asked, survey, prompter = job.parameters, job.inputs.get("survey"), prompter_for(job)
    circuit, profiles = load_circuit(job.inputs["circuit"]), load_survey(survey) if survey else None
    facts = facts_of(circuit, asked.view, asked.node, asked.direction, asked.depth, profiles)
    story = narrate_circuit(facts, prompter.llm if prompter else None, job.progress)
    return narrative_result(story, VIEW_NAMES[asked.view])
