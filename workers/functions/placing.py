from dataclasses import asdict
from typing import Any

from topolens.analysis.functions.causal import causal_test
from topolens.analysis.functions.placing import last_states, place_prompt
from topolens.analysis.functions.prompt_set import built_in
from topolens.i18n import _
from topolens.models.runs import files
from topolens.workers.job import Job
from topolens.workers.prompts.subject import load_subject


def span(job: Job) -> dict[str, Any]:
    model = load_subject(job)
    job.step(_("Reading the example tasks, once for this model"))
    states = last_states(model, built_in(job.parameters.language), progress=job.progress)[:, 0]
    job.write_rows("states", states)
    return {"model": model.name, "shape": states.shape}


def place(job: Job) -> dict[str, Any]:
    asked, space = job.parameters, job.inputs["space"]
    placement = place_prompt(
        load_subject(job, space),
        asked.prompt,
        language=space.parameters["language"],
        metric=asked.metric,
        own=dict(sorted(asked.own.items())),
        states=files.read_matrix(space, "states", tuple(space.result["shape"])),
    )
    return {**asdict(placement), "types": placement.types}


def test(job: Job) -> dict[str, Any]:
    asked = job.parameters
    task = asked.task if asked.pairs is None else dict(sorted(asked.pairs.items()))
    return asdict(causal_test(load_subject(job), task, asked.heads, asked.seed, job.progress))
