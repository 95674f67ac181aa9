"""Write, verify and rank explanations of stored graphs."""

from dataclasses import asdict, replace
from typing import Any

from topolens.analysis.agents.candidates import candidates
from topolens.analysis.agents.explaining import explain, hypothesis
from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.keywords import graph_keywords
from topolens.analysis.agents.material import elements_of
from topolens.analysis.agents.verifying import Verification, verify
from topolens.analysis.mapper.graph import Element
from topolens.i18n import _
from topolens.models.agents.stored import explanation_of
from topolens.models.database import transaction
from topolens.models.mapper.elements import element_of
from topolens.models.mapper.stored import load_graph
from topolens.models.runs.tables import Run
from topolens.models.targets.tables import Target
from topolens.workers.agents.resources import in_its_language, prompter_for, store_for
from topolens.workers.job import Job


@in_its_language
def write(job: Job) -> dict[str, Any]:
    asked, prompter = job.parameters, prompter_for(job)
    if prompter:
        job.step(_("Asking {model}").format(model=prompter.llm.model))
    options = {"aspects": asked.aspects, "seed": asked.seed}
    return {
        "explanation": asdict(explain(*_selection(job.run), llm=prompter, store=store_for(job), **options))
    }


@in_its_language
def adopt(job: Job) -> dict[str, Any]:
    """A person's rule, free text or edit."""
    asked, selection = job.parameters, _selection(job.run)
    if asked.rule:
        return {"explanation": asdict(hypothesis(asked.text, *selection))}
    original = explanation_of(job.inputs["original"]) if asked.original else Explanation("", [])
    edited = replace(original, text=asked.text, keywords=asked.keywords, writer="person", writer_model=None)
    return {"explanation": asdict(replace(edited, claims=edited.standing_claims))}


@in_its_language
def test(job: Job) -> dict[str, Any]:
    asked, run = job.parameters, job.inputs["explanation"]
    job.step(_("Testing on held-out and perturbed sentences"))
    options = {"sample": asked.sample, "seed": asked.seed, "progress": job.progress}
    result = verify(
        explanation_of(run), *_selection(run), llm=prompter_for(job), store=store_for(job), **options
    )
    return _stored(result)


@in_its_language
def rank(job: Job) -> dict[str, Any]:
    job.step(_("Writing and verifying"))
    found = candidates(
        *_selection(job.run), llm=prompter_for(job), store=store_for(job), progress=job.progress
    )
    return {
        "candidates": [
            {
                "angle": each.angle,
                "explanation": asdict(each.explanation),
                "verdict": each.verification.verdict,
                "score": each.verification.score,
            }
            for each in found
        ]
    }


@in_its_language
def label(job: Job) -> dict[str, Any]:
    found = graph_keywords(load_graph(job.inputs["graph"]), job.parameters.verified, job.progress)
    return {"keywords": [asdict(each) for each in found]}


def _selection(run: Run) -> tuple[Element, Element | None]:
    with transaction() as session:
        element, other = (
            element_of(session.get_one(Target, target)) if (target := run.parameters[name]) else None
            for name in ("element", "other")
        )
    assert element is not None
    elements_of(element, other)
    return element, other


def _stored(result: Verification) -> dict[str, Any]:
    return asdict(result) | {name: getattr(result, name) for name in ("score", "consistency", "share_kept")}
