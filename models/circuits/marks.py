"""Pin nodes of a circuit, and group them into named supernodes."""

from sqlalchemy import delete, select

from topolens.analysis.circuits.neuronpedia import Markup
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.circuits.stored import load_circuit
from topolens.models.circuits.tables import CircuitMark
from topolens.models.database import get_or_insert
from topolens.models.provenance import activity
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor

MAX_NAME = 60


def markup_of(actor: Actor, run: Run) -> Markup:
    projects.require(actor, run.project_id)
    query = select(CircuitMark).filter_by(run_id=run.id).order_by(CircuitMark.created_at, CircuitMark.name)
    marks = actor.session.scalars(query).all()
    groups = {mark.name: mark.nodes for mark in marks if mark.is_group}
    return Markup([mark.name for mark in marks if not mark.is_group], groups)


def _add(actor: Actor, run: Run, is_group: bool, name: str, nodes: list[str]) -> CircuitMark:
    projects.require(actor, run.project_id, "annotator")
    known = [load_circuit(run).node(id).id for id in dict.fromkeys(nodes)]
    key = {"run_id": run.id, "is_group": is_group, "name": name}
    return get_or_insert(
        actor.session, CircuitMark, key, project_id=run.project_id, author_id=actor.user.id, nodes=known
    )


def pin(actor: Actor, run: Run, node: str) -> None:
    _add(actor, run, False, node, [node])
    activity.record(actor, run.project_id, "circuit.pin", label=node, run=run.id)


def group(actor: Actor, run: Run, name: str, nodes: list[str]) -> str:
    """Add nodes to the supernode of this name, and give the name as stored. A node joins one at most."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not nodes:
        raise InputError(
            _("A supernode needs a node, and a name of 1 to {most} characters.").format(most=MAX_NAME)
        )
    for other, members in markup_of(actor, run).groups.items():
        if other != name and set(members) & set(nodes):
            raise InputError(
                _("One of these nodes is in the supernode “{name}”. Ungroup that first.").format(name=other)
            )
    mark = _add(actor, run, True, name, nodes)
    mark.nodes = list(dict.fromkeys([*mark.nodes, *(load_circuit(run).node(id).id for id in nodes)]))
    activity.record(actor, run.project_id, "circuit.group", label=name, run=run.id, nodes=nodes)
    return name


def remove(actor: Actor, run: Run, name: str, is_group: bool) -> None:
    projects.require(actor, run.project_id, "annotator")
    actor.session.execute(delete(CircuitMark).filter_by(run_id=run.id, is_group=is_group, name=name))
    action = "circuit.ungroup" if is_group else "circuit.unpin"
    activity.record(actor, run.project_id, action, label=name, run=run.id)


def adopt(actor: Actor, run: Run, markup: Markup) -> None:
    """Take over the marks of an imported graph."""
    for node in markup.pinned:
        _add(actor, run, False, node, [node])
    for name, nodes in markup.groups.items():
        _add(actor, run, True, name[:200], nodes)
