"""Build the graph or the projection of one stored layer."""

from typing import Any

from topolens.analysis.mapper import projection
from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.layout import force_layout
from topolens.analysis.mapper.summary import summarise
from topolens.i18n import _
from topolens.models.mapper.stored import load_cloud
from topolens.workers.job import Job


def build(job: Job) -> dict[str, Any]:
    asked = job.parameters
    job.step(_("Clustering"))
    mapper = Mapper(load_cloud(job.inputs["embedding"], asked.layer))
    graph = mapper.graph(asked.settings(), job.progress)
    job.step(_("Laying out"))
    job.write_arrays("graph", graph.to_arrays())
    job.write_arrays("layout", {"positions": force_layout(graph, asked.seed)})
    return summarise(mapper, graph)


def project(job: Job) -> dict[str, Any]:
    asked = job.parameters
    job.step(_("Projecting"))
    vectors = load_cloud(job.inputs["embedding"], asked.layer).vectors
    coordinates, shown = projection.project(vectors, asked.method, asked.seed, job.progress)
    job.write_arrays("projection", {"coordinates": coordinates, "shown": shown})
    return {"tokens": len(coordinates), "shown": len(shown)}
