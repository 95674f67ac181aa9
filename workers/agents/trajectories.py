"""Follow a trajectory through a stored graph."""

from dataclasses import asdict
from typing import Any

from topolens.analysis.agents.trajectories import place_name, trajectory
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper.elements import ids_of, rows_of
from topolens.models.mapper.stored import load_graph
from topolens.workers.agents.resources import in_its_language, prompter_for, store_for
from topolens.workers.job import Job


@in_its_language
def follow(job: Job) -> dict[str, Any]:
    asked, graph = job.parameters, load_graph(job.inputs["graph"])
    ends = []
    for token in (asked.source, asked.target):
        if not len(rows := rows_of(graph, [token])):
            raise InputError(_("Token {token} is not one of this graph's.").format(token=token))
        ends.append(int(rows[0]))
    job.step(_("Writing and placing the steps"))
    options = {
        "llm": prompter_for(job),
        "seed": asked.seed,
        "store": store_for(job),
        "progress": job.progress,
    }
    found = trajectory(graph, ends[0], ends[1], asked.steps, **options)
    steps = [
        asdict(step)
        | {
            "place": place_name(step.nodes),
            "token": None if step.row is None else int(ids_of(graph)[step.row]),
        }
        for step in found.steps
    ]
    return asdict(found) | {"steps": steps}
