"""The side panel's account of a selection: its counts and its sentences.

`assets/mapper-details.js` fetches and builds it, which is several times quicker than a Dash callback.
"""

from typing import Any

import numpy as np
from dash import html

from topolens.analysis.mapper.graph import Element
from topolens.dashboard.mapper import concordance
from topolens.dashboard.mapper.controls import action
from topolens.dashboard.mapper.frequencies import frequencies
from topolens.dashboard.mapper.scene import Scene
from topolens.dashboard.mapper.selection import selected
from topolens.dashboard.mapper.view import DetailsView, View
from topolens.dashboard.widgets import term
from topolens.i18n import _, ngettext, numeral
from topolens.models.mapper.attributes import attributes_of, label_attribute
from topolens.models.mapper.elements import ids_of
from topolens.models.mapper.stored import corpus_of
from topolens.models.team.actor import Actor


def layout() -> html.Div:
    buttons = [
        action(
            _("Compare"), "compare", _("Pick a second element to compare with. Or hold Shift and click it.")
        ),
        action(_("Notes"), "notes"),
        html.Span(id="mapper-pin"),
    ]
    return html.Div(
        [
            html.Header(
                [
                    html.Div(id="mapper-title"),
                    action(
                        "×",
                        "set",
                        _("Clear the selection. Key: Esc"),
                        "btn-link mapper-clear",
                        select="",
                        compare="",
                    ),
                    html.Div(buttons, className="actions"),
                ]
            ),
            html.Section(id="mapper-explanation"),
            html.Section(id="mapper-counts"),
            html.Section([concordance.controls(), html.Div(id="mapper-lines"), concordance.pager()]),
            html.Section(id="mapper-notes"),
        ],
        className="mapper-details",
        hidden=True,
    )


def _name(element: Element, selection: str) -> str:
    if element.kind == "tokens":
        return _("Selected tokens")
    names = {
        "node": _("Node {first}"),
        "edge": _("Edge {first} – {last}"),
        "path": _("Path {first} → {last}"),
        "component": _("Component {number}"),
    }
    return names[element.kind].format(
        first=element.nodes[0], last=element.nodes[-1], number=selection.partition(":")[2]
    )


def _size(element: Element) -> list[Any]:
    graph, count = element.graph, len(element.rows)
    facts: list[Any] = [ngettext("{count:,} token", "{count:,} tokens", count).format(count=count), " · "]
    if element.kind == "node":
        meaning = _("How well the node survives slightly different settings, from 0 to 1.")
        return [
            *facts,
            term(_("stability"), meaning),
            f" {numeral(graph.stability[element.nodes[0]], '.2f')}",
        ]
    if element.kind == "edge":
        meaning = _("The tokens that two nodes share, as a share of the tokens in either.")
        return [*facts, term("Jaccard", meaning), f" {numeral(len(element.parts[1]) / count, '.2f')}"]
    facts.append(
        ngettext("{count:,} node", "{count:,} nodes", len(element.nodes)).format(count=len(element.nodes))
    )
    if element.kind == "tokens" and (noise := int(np.isin(element.rows, graph.noise).sum())):
        facts += [" · ", _("{count:,} noise").format(count=noise)]
    return facts


def _groups(element: Element, other: Element | None) -> dict[str, np.ndarray]:
    if other:
        return {_("First"): element.rows, _("Second"): other.rows}
    if element.kind == "edge":
        a, b = (_("Only {node}").format(node=node) for node in element.nodes)
        return dict(zip((a, _("Shared"), b), element.parts, strict=True))
    if element.kind == "path":
        return {_("Start"): element.parts[0], _("Whole"): element.rows, _("End"): element.parts[-1]}
    return {"": element.rows}


def counts_of(actor: Actor, scene: Scene, view: View, groups: dict[str, np.ndarray]) -> html.Div:
    table = attributes_of(actor, scene.embedding)
    label = label_attribute(table, view.colour)
    charts = [
        frequencies(table[name], list(groups.values()), name == label)
        for name in dict.fromkeys([label, "word"])
    ]
    return html.Div(charts, className="frequency-charts" + " single" * (len(groups) == 1))


def lines_of(actor: Actor, scene: Scene, view: View, rows: np.ndarray) -> concordance.Lines:
    table = attributes_of(actor, scene.embedding)
    labels = table[label_attribute(table, view.colour)].iloc[rows]
    return concordance.Lines(corpus_of(scene.embedding), ids_of(scene.graph)[rows], labels)


def details_of(actor: Actor, scene: Scene, view: DetailsView) -> dict[str, Any]:
    """The content of each region, by its id."""
    if not (element := selected(actor, scene, view.select)):
        absent = _("None of the selected tokens is in this graph.") if view.select else ""
        return {
            "regions": {"mapper-title": absent, "mapper-counts": "", "mapper-lines": "", "lines-count": ""},
            "page": 0,
        }
    other = selected(actor, scene, view.compare)
    groups = _groups(element, other)
    part = view.part
    rows = dict(zip(map(str, range(3)), groups.values(), strict=False)).get(part, element.rows)
    lines = lines_of(actor, scene, view, rows)
    found = lines.found(view.find, view.order)
    page = min(view.page, max(len(found) - 1, 0) // concordance.PAGE_SIZE)
    start, end = page * concordance.PAGE_SIZE, min((page + 1) * concordance.PAGE_SIZE, len(found))
    title = [html.H2(_name(element, view.select)), html.Div(_size(element), className="muted")]
    if other:
        title += [
            html.H2(_name(other, view.compare), className="second"),
            html.Div(_size(other), className="muted"),
        ]
    parts = [
        action(
            f"{name} ({numeral(len(each), ',')})",
            "set",
            _("List only these sentences."),
            "btn-light" + " active" * (str(i) == part),
            part="" if str(i) == part else str(i),
        )
        for i, (name, each) in enumerate(groups.items())
    ]
    regions = {
        "mapper-title": title,
        "mapper-counts": [
            len(groups) > 1 and html.Div(parts, className="btn-group mapper-parts"),
            counts_of(actor, scene, view, groups),
        ],
        "mapper-lines": lines.items(found[start:end], f"/projects/{scene.embedding.project_id}/prompts"),
        "lines-count": _("{first:,}–{last:,} of {total:,}").format(
            first=start + 1, last=end, total=len(found)
        )
        if len(found)
        else _("No match"),
    }
    return {"regions": regions, "page": page}
