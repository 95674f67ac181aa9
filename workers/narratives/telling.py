from typing import Any

from topolens.analysis.attribution.result import METHOD_NAMES
from topolens.analysis.narratives.narrating import narrate
from topolens.analysis.narratives.views import VIEW_NAMES
from topolens.models.narratives.stored import narrative_result
from topolens.models.prompts.stored import result_of
from topolens.workers.agents.resources import in_its_language, prompter_for
from topolens.workers.job import Job


@in_its_language
def tell(job: Job) -> dict[str, Any]:
    asked, source, prompter = job.parameters, job.inputs["result"], prompter_for(job)
    llm = prompter.llm if prompter else None
    story = narrate(
        result_of(source), asked.view, llm=llm, unit=asked.unit, output=asked.output, progress=job.progress
    )
    title = (
        METHOD_NAMES[source.result["method"]]
        if source.kind == "attribution"
        else VIEW_NAMES[story.evidence["view"]]
    )
    return narrative_result(story, title)
