"""The graph as a file."""

import io
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic_core import to_json

from topolens.analysis.corpus.spreadsheet import to_csv
from topolens.analysis.mapper.flow import NOISE, component_of_rows
from topolens.analysis.mapper.projection import METHOD_NAMES
from topolens.analysis.mapper.settings import LENSES
from topolens.dashboard.mapper.drawing import Drawing, draw
from topolens.dashboard.mapper.scene import Scene
from topolens.dashboard.mapper.selection import selected
from topolens.dashboard.mapper.view import View
from topolens.i18n import _
from topolens.models.mapper.attributes import attributes_of
from topolens.models.mapper.elements import ids_of
from topolens.models.mapper.stored import corpus_of, root_corpus
from topolens.models.team.actor import Actor

FileType = Literal["svg", "pdf", "png", "graphml", "json", "csv"]
MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
    "graphml": "application/xml",
    "json": "application/json",
    "csv": "text/csv",
}


def export(actor: Actor, scene: Scene, view: View, file_type: FileType) -> bytes:
    element = selected(actor, scene, view.select)
    if file_type == "csv":
        return to_csv(_members(actor, scene, element.rows if element else None))
    drawing = draw(actor, scene, view)
    text = caption(scene, view, drawing, element is not None)
    if file_type in ("json", "graphml"):
        data = _data(scene, drawing) | {"caption": text}
        return to_json(data) if file_type == "json" else _graphml(data)
    from topolens.dashboard.mapper.figure import render  # matplotlib is slow to import

    return render(drawing, element.nodes if element else (), text, file_type)


def caption(scene: Scene, view: View, drawing: Drawing, has_selection: bool) -> str:
    settings, embedding = scene.graph.settings, scene.embedding
    facts = scene.summary | settings.model_dump() | {"layer": scene.asked.layer, "tokens": scene.graph.size}
    facts |= {
        "corpus": root_corpus(embedding).parameters["name"],
        "model": embedding.model,
        "revision": (embedding.model_revision or "")[:8],
        "pooling": embedding.result["pooling"],
        "lens": _(LENSES.get(settings.lens, settings.lens)),
        "colour": drawing.colouring.name,
        "jaccard": view.jaccard,
        "search": view.search,
        "seed": scene.asked.seed,
        "method": METHOD_NAMES[view.projection or "pca"],
    }
    sentences = [
        _("Mapper graph of {tokens:,} tokens from {corpus}."),
        _("Vectors: layer {layer} of {model} (revision {revision}), {pooling} pooling.")
        if embedding.model
        else _("The vectors came ready-made."),
        _("Ball mapper with radius {eps:.4g}, {metric} distance.")
        if settings.kind == "ball"
        else _(
            "Lens: {lens}; {intervals} {cover} intervals with {overlap:.0%} overlap; "
            "DBSCAN with eps {eps:.4g} and minPts {min_points}, {metric} distance."
        ),
        scene.asked.eps == "auto" and _("Eps was chosen automatically, without labels."),
        scene.asked.eps == "elbow" and _("Eps was chosen by the elbow rule."),
        _("{nodes:,} nodes, {edges:,} edges and {components:,} components; coverage {coverage:.0%}."),
        _("Colour: {colour}."),
        view.size == "count" and _("Node size grows with the number of tokens."),
        view.width == "jaccard" and _("Edge width shows the Jaccard index."),
        view.jaccard > 0 and _("Edges with a Jaccard index below {jaccard:g} are left out."),
        drawing.matches is not None
        and (
            _("Nodes without “{search}” are left out.")
            if view.only
            else _("Nodes without “{search}” are faint.")
        ),
        has_selection and _("Rings mark the selection."),
        _("Force-directed layout, seed {seed}.")
        if view.layout == "force"
        else _("Nodes lie at their centroids in a {method} projection."),
    ]
    return " ".join([*(sentence.format(**facts) for sentence in sentences if sentence), *drawing.notices])


def _data(scene: Scene, drawing: Drawing) -> dict[str, Any]:
    """The whole graph, whatever the view leaves out."""
    graph, ids = scene.graph, ids_of(scene.graph)
    components = component_of_rows(graph)
    nodes = [
        {
            "id": node,
            "component": int(components[rows[0]]),
            "size": len(rows),
            "stability": float(graph.stability[node]),
            "x": float(drawing.positions[node, 0]),
            "y": float(drawing.positions[node, 1]),
            "tokens": ids[rows].tolist(),
        }
        for node, rows in enumerate(graph.nodes)
    ]
    edges = [
        {"source": a, "target": b, "jaccard": share}
        for (a, b), share in zip(graph.edges, graph.jaccard.tolist(), strict=True)
    ]
    about = {"run": scene.run and scene.run.id, "layer": scene.asked.layer, "settings": graph.settings}
    return about | {"nodes": nodes, "edges": edges, "noise": ids[graph.noise].tolist()}


def _graphml(data: dict[str, Any]) -> bytes:
    import networkx

    nodes = [node | {"tokens": " ".join(map(str, node["tokens"]))} for node in data["nodes"]]
    linked = {"graph": {"caption": data["caption"]}, "nodes": nodes, "edges": data["edges"]}
    buffer = io.BytesIO()
    networkx.write_graphml(networkx.node_link_graph(linked, multigraph=False, edges="edges"), buffer)
    return buffer.getvalue()


def _members(actor: Actor, scene: Scene, chosen: np.ndarray | None) -> pd.DataFrame:
    """A row for each token in each of its nodes, and one with no node for each noise point."""
    graph, corpus = scene.graph, corpus_of(scene.embedding)
    nodes, rows = graph.membership.nonzero()
    nodes, rows = np.append(nodes, np.full(len(graph.noise), NOISE)), np.append(rows, graph.noise)
    if chosen is not None:
        nodes, rows = nodes[np.isin(rows, chosen)], rows[np.isin(rows, chosen)]
    ids = ids_of(graph)[rows]
    places = pd.DataFrame({"node": nodes, "component": component_of_rows(graph)[rows]}, dtype="Int64")
    tokens = corpus.tokens.iloc[ids][["sentence_id", "position", "word"]].reset_index(drop=True)
    attributes = attributes_of(actor, scene.embedding).drop(columns="word").iloc[rows].reset_index(drop=True)
    sentences = pd.Series(["{}[{}]{}".format(*corpus.context(token)) for token in ids], name="sentence")
    return pd.concat([places.mask(places == NOISE).assign(token=ids), tokens, attributes, sentences], axis=1)
