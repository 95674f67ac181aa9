"""Mapper elements as targets.

The anchor is `{"parts": [[token id, …], …]}`, never a node number. A node, component or set of tokens has one
part, an edge has three (only A, shared, only B), and a path has one for each node.
"""

import numpy as np

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.mapper.graph import Element, Graph
from topolens.errors import InputError
from topolens.i18n import _, ngettext, speaking
from topolens.models.mapper.stored import corpus_of, load_graph
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.targets.tables import TOKEN_KINDS, Target
from topolens.models.team.actor import Actor


def ids_of(graph: Graph) -> np.ndarray:
    """The corpus's token id of each row."""
    assert graph.cloud.token_ids is not None
    return graph.cloud.token_ids


def rows_of(graph: Graph, token_ids: np.ndarray | list[int]) -> np.ndarray:
    """The graph's rows for these tokens, leaving out those that it does not have."""
    return np.flatnonzero(np.isin(ids_of(graph), token_ids))


def _label(corpus: Corpus, kind: str, token_ids: np.ndarray) -> str:
    words = corpus.tokens["word"].iloc[token_ids].str.lower().value_counts().index[:3]
    count = len(token_ids)
    with speaking("en"):  # each reader gets it reworded
        label = ngettext(
            "{element} of {count:,} token: {words}", "{element} of {count:,} tokens: {words}", count
        )
    return label.format(element=TOKEN_KINDS[kind], count=count, words=", ".join(word[:30] for word in words))


def target_of(actor: Actor, graph_run: Run, element: Element) -> Target:
    ids, corpus = ids_of(element.graph), element.graph.cloud.corpus
    assert corpus is not None
    anchor = {"parts": [ids[part].tolist() for part in element.parts]}
    return targets.point_at(
        actor, graph_run, element.kind, anchor, _label(corpus, element.kind, ids[element.rows])
    )


def token_set(actor: Actor, embedding: Run, token_ids: list[int]) -> Target:
    """Tokens apart from any one graph, so that a selection can follow them to the next."""
    corpus, chosen = corpus_of(embedding), np.unique(token_ids)
    if not len(chosen) or chosen[0] < 0 or chosen[-1] >= len(corpus.tokens):
        raise InputError(_("Choose at least one token of the corpus."))
    return targets.point_at(
        actor, embedding, "tokens", {"parts": [chosen.tolist()]}, _label(corpus, "tokens", chosen)
    )


def tokens_of(target: Target) -> np.ndarray:
    if target.kind not in TOKEN_KINDS or "parts" not in target.anchor:
        raise InputError(_("“{label}” is not a set of tokens.").format(label=target.label))
    return np.unique(np.concatenate(target.anchor["parts"])).astype(np.int64)


def element_of(target: Target) -> Element:
    """The element on the graph where the target was made. The target's session must be open."""
    if target.kind not in TOKEN_KINDS or target.run.kind != "graph":
        raise InputError(_("“{label}” is not part of a mapper graph.").format(label=target.label))
    graph = load_graph(target.run)
    parts = [rows_of(graph, part) for part in target.anchor["parts"]]
    if target.kind == "tokens":
        return graph.tokens(parts[0])
    if target.kind == "component":
        first = graph.nodes_of(parts[0][:1])[0]
        return graph.component(next(i for i, nodes in enumerate(graph.components) if first in nodes))
    if target.kind == "edge":
        return graph.edge(*(_node_with(graph, np.union1d(side, parts[1])) for side in parts[::2]))
    nodes = tuple(_node_with(graph, part) for part in parts)
    return graph.node(nodes[0]) if target.kind == "node" else Element(graph, "path", nodes, tuple(parts))


def _node_with(graph: Graph, rows: np.ndarray) -> int:
    return next(node for node in graph.nodes_of(rows[:1]) if np.array_equal(graph.nodes[node], rows))
