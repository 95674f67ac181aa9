"""Store a graph from a Neuronpedia file as a finished run."""

import hashlib

from topolens.analysis.circuits.neuronpedia import import_graph
from topolens.models.circuits import marks
from topolens.models.circuits.stored import summary_of
from topolens.models.runs.files import pack_arrays
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.submit import record


def import_circuit(actor: Actor, project_id: str, name: str, data: bytes) -> Run:
    projects.require(actor, project_id, "editor")
    circuit, markup = import_graph(data)
    values = {"name": name, "sha256": hashlib.sha256(data).hexdigest()}
    files = {"circuit": [pack_arrays(circuit.to_arrays())]}
    run = record(actor, project_id, "imported_circuit", values, summary_of(circuit), {**files})
    actor.session.commit()  # the marks are checked against the stored file
    marks.adopt(actor, run, markup)
    return run
