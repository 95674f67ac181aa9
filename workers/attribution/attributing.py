from dataclasses import asdict
from typing import Any, cast

from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.attribution.deletion import deletion_test
from topolens.analysis.attribution.result import Attribution
from topolens.models.prompts.stored import result_of
from topolens.workers.job import Job
from topolens.workers.prompts.subject import load_subject


def score(job: Job) -> dict[str, Any]:
    model = load_subject(job)
    result = attribute(model, **job.parameters.model_dump(exclude={"model"}), progress=job.progress)
    return {**asdict(result), "model": model.name}


def test(job: Job) -> dict[str, Any]:
    sources = [run for _name, run in sorted(job.inputs.items())]
    attributions = [cast(Attribution, result_of(run)) for run in sources]
    outcome = deletion_test(load_subject(job, sources[0]), attributions, job.parameters.seed, job.progress)
    return {**asdict(outcome), "trusted": outcome.trusted}
