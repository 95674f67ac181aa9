"""Selections as the page writes them, such as `node:3`, and the elements that they stand for."""

import itertools
import re

from topolens.analysis.mapper.graph import Element, Graph
from topolens.dashboard.mapper.scene import Scene
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.mapper import elements
from topolens.models.mapper.stored import root_corpus
from topolens.models.targets import targets
from topolens.models.targets.tables import TOKEN_KINDS, Target
from topolens.models.team.actor import Actor

_NUMBERED = re.compile(r"(node|component):\d{1,9}|edge:\d{1,9}-\d{1,9}|path:\d{1,9}(-\d{1,9})+")


def selected(actor: Actor, scene: Scene, selection: str) -> Element | None:
    """None if nothing is selected, or if this graph has none of the selected tokens."""
    kind, _colon, rest = selection.partition(":")
    if kind == "tokens":
        target = targets.get(actor, rest)
        ids = elements.tokens_of(target)
        if root_corpus(target.run).id != root_corpus(scene.embedding).id:
            raise InputError(_("The selected tokens are from another corpus."))
        rows = elements.rows_of(scene.graph, ids)
        return scene.graph.tokens(rows) if len(rows) else None
    if not selection:
        return None
    if not _NUMBERED.fullmatch(selection):
        raise InputError(_("“{text}” is not a selection.").format(text=selection[:80]))
    numbers = [int(number) for number in rest.split("-")]
    return _path(scene.graph, numbers) if kind == "path" else getattr(scene.graph, kind)(*numbers)


def _path(graph: Graph, nodes: list[int]) -> Element:
    for a, b in itertools.pairwise(nodes):
        graph.edge(a, b)
    return Element(graph, "path", tuple(nodes), tuple(graph.nodes[node] for node in nodes))


def written(graph: Graph, kind: str, nodes: tuple[int, ...], target_id: str) -> str:
    if kind == "tokens":
        return f"tokens:{target_id}"
    if kind == "component":
        return f"component:{graph.components.index(list(nodes))}"
    return f"{kind}:{'-'.join(map(str, nodes))}"


def selection_of(target: Target) -> str:
    if target.kind not in TOKEN_KINDS:
        return ""
    if target.run.kind != "graph":
        return f"tokens:{target.id}"
    element = elements.element_of(target)
    return written(element.graph, element.kind, element.nodes, target.id)
