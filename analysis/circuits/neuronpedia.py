"""Circuits as Neuronpedia's graph JSON, which circuit-tracer writes too.

There, `influence` is cumulative: the share of all influence held by this node and the stronger ones. What
the format has no place for stands under the key `topolens` of the metadata and of each node.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.sparse import csr_array
from typing_extensions import TypedDict

from topolens.analysis.circuits import pruning
from topolens.analysis.circuits.circuit import Circuit, Node, NodeKind
from topolens.errors import InputError
from topolens.i18n import _

MAX_NODES, MAX_BYTES = 10_000, 300 * 2**20
_TYPES: dict[NodeKind, str] = {
    "token": "embedding",
    "feature": "cross layer transcoder",
    "error": "mlp reconstruction error",
    "logit": "logit",
}
Size = Annotated[float, Field(allow_inf_nan=False, ge=-1e30, le=1e30)]


@dataclass(frozen=True)
class Markup:
    """What people have added to a circuit, by node id."""

    pinned: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)  # supernodes, by name
    labels: dict[str, str] = field(default_factory=dict)


def export_graph(circuit: Circuit, markup: Markup | None = None) -> dict[str, Any]:
    markup, ids = markup or Markup(), [node.id for node in circuit.nodes]
    ranked = sorted(
        (node for node in circuit.nodes if node.kind != "logit"), key=lambda node: -node.influence
    )
    sums = np.cumsum([node.influence for node in ranked])
    sums *= (circuit.node_threshold or 1) / max(sums[-1], 1e-30)
    cumulative = {node.id: share for node, share in zip(ranked, sums.tolist(), strict=True)}
    edges, model = circuit.edges.tocoo(), circuit.model.partition("@")[0].rpartition("/")[2]
    own = {"basis": circuit.basis, "scores": vars(circuit.scores), "counts": circuit.counts}
    return {
        "metadata": {
            "slug": "-".join(re.findall(r"[a-z0-9]+", f"{model} {circuit.prompt}".lower()))[:60],
            "scan": model,
            "transcoder_list": [],
            "prompt_tokens": circuit.tokens,
            "prompt": circuit.prompt,
            "node_threshold": circuit.node_threshold,
            "schema_version": 1,
            "topolens": own,
        },
        "qParams": {
            "pinnedIds": markup.pinned,
            "supernodes": [[name, *members] for name, members in markup.groups.items()],
            "linkType": "both",
            "clickedId": "",
            "sg_pos": "",
        },
        "nodes": [
            _exported(node, node is circuit.top_logit, cumulative.get(node.id), markup.labels.get(node.id))
            for node in circuit.nodes
        ],
        "links": [
            {"source": ids[source], "target": ids[target], "weight": weight}
            for target, source, weight in zip(
                edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True
            )
        ],
    }


def _exported(node: Node, top: bool, cumulative: float | None, label: str | None) -> dict[str, Any]:
    both = node.layer + node.index
    layer, feature, shared_id, text = {
        "token": ("E", node.position, f"E_{node.index}-{node.position}", ""),
        "feature": (
            node.layer,
            both * (both + 1) // 2 + node.index,
            f"{node.layer}_{node.index}-0",
            node.text,
        ),
        "error": (node.layer, -1, f"error_{node.layer}_{node.position}-0", ""),
        "logit": (
            node.layer + 1,
            node.index,
            f"L_{node.index}-{node.position}",
            f'Output "{node.text}" (p={node.probability:.3f})',
        ),
    }[node.kind]
    return {
        "node_id": node.id,
        "feature": feature,
        "layer": str(layer),
        "ctx_idx": node.position,
        "feature_type": _TYPES[node.kind],
        "token_prob": node.probability,
        "is_target_logit": top,
        "run_idx": 0,
        "reverse_ctx_idx": 0,
        "jsNodeId": shared_id,
        "clerp": text if node.kind == "logit" else label or text,
        "influence": cumulative,
        "activation": node.activation if node.kind == "feature" else None,
        "topolens": {"influence": node.influence, "unexplained": node.unexplained},
    } | ({"effect": node.effect} if node.kind == "feature" else {})


class _Form(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _OwnNode(_Form):
    influence: Size
    unexplained: Size | None = None


class _Node(_Form):
    node_id: str
    layer: str
    ctx_idx: int = Field(ge=0)
    feature_type: str
    token_prob: float | None = Field(None, ge=0, le=1)
    clerp: str | None = None
    activation: Size | None = None
    effect: Size | None = None
    topolens: _OwnNode | None = None


class _Link(TypedDict):
    source: str
    target: str
    weight: Size


class _Own(_Form):
    basis: Literal["neurons", "transcoder"]
    scores: pruning.Scores
    counts: dict[str, int]


class _Metadata(_Form):
    scan: str = ""
    prompt: str
    prompt_tokens: list[str] = Field(min_length=1)
    node_threshold: float | None = None
    topolens: _Own | None = None


class _View(_Form):
    pinnedIds: list[str] | str = []
    supernodes: list[list[str]] = []


class _Graph(_Form):
    metadata: _Metadata
    qParams: _View = _View()
    nodes: list[_Node] = Field(max_length=MAX_NODES)
    links: list[_Link]


def import_graph(data: bytes) -> tuple[Circuit, Markup]:
    if len(data) > MAX_BYTES:
        raise InputError(_("The file is larger than {limit} MB.").format(limit=MAX_BYTES >> 20))
    try:
        graph = _Graph.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
        raise InputError(_("This is not a Neuronpedia graph. {cause}").format(cause=cause)) from None
    metadata, own = graph.metadata, graph.metadata.topolens
    nodes = [_imported(node, metadata.prompt_tokens) for node in graph.nodes]
    ids = {theirs.node_id: ours.id for theirs, ours in zip(graph.nodes, nodes, strict=True)}
    if len(set(ids.values())) < len(nodes):
        raise InputError(_("Two nodes of the graph have the same id."))
    kinds, start = np.array([node.kind for node in nodes]), np.array([node.probability for node in nodes])
    if not (start.any() and "token" in kinds):
        raise InputError(_("The graph needs an embedding node, and a logit node with a probability."))
    edges = _edges(graph.links, {id: at for at, id in enumerate(ids)}, nodes)
    shared = pruning.shares(edges)
    reached = pruning.influence(shared, start)
    if not own:
        nodes = [
            replace(node, influence=float(size)) for node, size in zip(nodes, reached + start, strict=True)
        ]
    circuit = Circuit(
        metadata.scan,
        metadata.prompt,
        metadata.prompt_tokens,
        own.basis if own else "transcoder",
        nodes,
        edges,
        own.scores if own else pruning.scores(shared, reached, start, kinds),
        own.counts if own else {},
        metadata.node_threshold,
        [] if own else [_("The scores of this imported graph count only the nodes and edges in its file.")],
    )
    pinned = graph.qParams.pinnedIds
    groups: dict[str, list[str]] = {}
    for name, *members in filter(None, graph.qParams.supernodes):
        groups.setdefault(name, []).extend(ids[id] for id in members if id in ids)
    pinned = [ids[id] for id in (pinned.split(",") if isinstance(pinned, str) else pinned) if id in ids]
    return circuit, Markup(pinned, {name: members for name, members in groups.items() if members})


def _imported(node: _Node, tokens: list[str]) -> Node:
    kind: NodeKind = next((kind for kind, name in _TYPES.items() if name == node.feature_type), "feature")
    parts = re.fullmatch(r"[^_]+_(\d{1,9})_\d+", node.node_id)
    has_layer = kind == "token" or re.fullmatch(r"[0-9]{1,4}", node.layer)
    if not has_layer or node.ctx_idx >= len(tokens) or not (parts or kind == "error"):
        message = _("The node “{id}” has no valid id, layer or position. An id is layer_feature_position.")
        raise InputError(message.format(id=node.node_id[:100]))
    text = tokens[node.ctx_idx] if kind == "token" else node.clerp or ""
    if kind == "logit" and (quoted := re.search(r'"(.*)"', text, re.S)):
        text = quoted[1]
    return Node(
        kind,
        -1 if kind == "token" else int(node.layer) - (kind == "logit"),
        node.ctx_idx,
        int(parts[1]) if parts and kind != "error" else -1,
        activation=node.activation,
        effect=node.effect if kind == "feature" else None,
        probability=(node.token_prob or 0) if kind == "logit" else 0,
        text=text,
        **(node.topolens.model_dump() if node.topolens else {}),
    )


def _edges(links: list[_Link], numbers: dict[str, int], nodes: list[Node]) -> csr_array:
    try:
        ends = np.array([(numbers[link["target"]], numbers[link["source"]]) for link in links], np.int32)
    except KeyError as error:
        raise InputError(
            _("A link names the node “{id}”, which the graph lacks.").format(id=error.args[0])
        ) from None
    targets, sources = ends.reshape(-1, 2).T
    layers = np.array([np.inf if node.kind == "logit" else node.layer for node in nodes])
    if len(backward := np.flatnonzero(layers[targets] <= layers[sources])):
        message = _("The link from “{source}” to “{target}” does not lead to a later layer.")
        raise InputError(message.format(**links[backward[0]]))
    weights = np.array([link["weight"] for link in links], np.float32)
    edges = csr_array((weights, (targets, sources)), (len(nodes), len(nodes)))
    edges.eliminate_zeros()
    return edges
