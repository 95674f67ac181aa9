"""The mapper page's controls. Each is named for a part of the view; `mapper.js` keeps them in step."""

import json
from pathlib import Path
from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.analysis.mapper.projection import METHOD_NAMES
from topolens.analysis.mapper.settings import (
    LENSES,
    MOST_INTERVALS,
    MOST_MIN_POINTS,
    MOST_OVERLAP,
    MapperSettings,
)
from topolens.dashboard.mapper.colours import colour_options
from topolens.dashboard.widgets import field, options_of, term
from topolens.i18n import _
from topolens.models.mapper.attributes import attributes_of, numeric_attributes
from topolens.models.mapper.stored import EMBEDDING_KINDS, root_corpus
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.tuning.checkpoints import name_for_people

SLIDER_STEPS = 200


def _choice(name: str, options: dict[str, str]) -> dbc.Select:
    listed = options_of(options)
    return dbc.Select(listed, id={"view": name}, size="sm")


def _typed(name: str, **options: Any) -> dbc.Input:
    return dbc.Input(id={"view": name}, size="sm", debounce=True, **options)


def _setting(name: str, label: str, control: Any) -> html.Label:
    return field(label, control, _(MapperSettings.model_fields[name].description or ""))


def unlabelled(label: str, control: Any, css: str = "") -> html.Label:
    """For a control whose purpose is plain to the eye."""
    return html.Label([html.Span(label, className="visually-hidden"), control], className=css)


def action(label: Any, name: str, meaning: str = "", css: str = "btn-light", **data: Any) -> html.Button:
    """A button that calls the action of this name in `mapper.js`."""
    marks = {"data-action": name, "data-with": json.dumps(data)} | (
        {"data-meaning": meaning} if meaning else {}
    )
    return html.Button(label, className=f"btn btn-sm {css}", **marks)


def embedding_name(actor: Actor, embedding: Run) -> str:
    model = embedding.parameters.get("model")
    model = Path(name_for_people(actor, model)).name if model else _("ready-made vectors")
    where = embedding.parameters.get("where")
    return " · ".join(filter(None, [root_corpus(embedding).parameters["name"], model, where]))


def embeddings_of(actor: Actor, project_id: str) -> list[Run]:
    return runs.search(actor, project_id, EMBEDDING_KINDS, ["done"], limit=200)


def toolbar(actor: Actor, embedding: Run, others: list[Run]) -> html.Div:
    modes = {
        "node": (_("Node"), _("A cluster of similar tokens. Key: N")),
        "edge": (_("Edge"), _("Two nodes that share tokens. Key: E")),
        "path": (_("Path"), _("The shortest way between two nodes: click one, then the other. Key: P")),
        "component": (_("Component"), _("All nodes that are joined to each other. Key: C")),
    }
    files = {
        "svg": _("Figure as SVG"),
        "pdf": _("Figure as PDF"),
        "png": _("Figure as PNG"),
        "graphml": _("Graph as GraphML"),
        "json": _("Graph as JSON"),
        "csv": _("Members as CSV"),
    }
    exports = [action(label, "export", css="dropdown-item", type=name) for name, label in files.items()]
    search = _typed("search", type="search", placeholder=_("Word or label"), maxLength=1000)
    return html.Div(
        [
            action(_("Settings"), "settings"),
            html.Div(
                [action(label, "mode", meaning, mode=mode) for mode, (label, meaning) in modes.items()],
                className="btn-group",
            ),
            unlabelled(_("Search"), search, "mapper-search"),
            html.Span(className="flex-fill"),
            unlabelled(
                _("Embedding"),
                _choice("embedding", {each.id: embedding_name(actor, each) for each in others}),
                "mapper-embedding",
            ),
            action(
                _("Projection"), "projection", _("The same tokens as a scatter plot, linked to the graph.")
            ),
            dbc.DropdownMenu(exports, label=_("Export"), color="light", size="sm", align_end=True),
        ],
        className="mapper-toolbar",
    )


def search_bar() -> html.Div:
    only = dbc.Checkbox(id={"view": "only"}, label=_("Only these nodes"), className="m-0")
    return html.Div([action("", "matches"), only], className="mapper-matches", hidden=True)


def eps_bar(may_keep: bool) -> html.Div:
    slider = dbc.Input(id={"view": "slider"}, type="range", min=0, max=SLIDER_STEPS, className="form-range")
    meaning = _("Tokens this close count as neighbours. Lower splits the graph; higher joins it up.")
    keep = action(
        _("Keep this graph"),
        "keep",
        _("Store these settings, to explain and annotate the graph."),
        "btn-primary",
    )
    return html.Div(
        [
            html.Label([term("eps", meaning), slider], className="mapper-slider"),
            unlabelled(_("eps as a number"), _typed("eps"), "mapper-eps"),
            action(_("Auto"), "set", _("Choose eps from the data, without labels."), eps="auto"),
            html.Span(
                [html.Span(_("Draft"), className="tag warn"), may_keep and keep],
                className="mapper-draft",
                hidden=True,
            ),
            html.Span(className="flex-fill"),
            action(
                "",
                "noise",
                _("Tokens with too few neighbours to be in any node. Click to select them."),
                "btn-link",
            ),
        ],
        className="mapper-eps-bar",
    )


def settings(actor: Actor, embedding: Run, others: list[Run]) -> html.Aside:
    numeric = {name: name for name in numeric_attributes(attributes_of(actor, embedding))}
    lenses = {"auto": _("automatic")} | {name: _(label) for name, label in LENSES.items()} | numeric
    covers = {"auto": _("automatic"), "uniform": _("uniform"), "quantile": _("quantile")}
    classical = [
        _setting("lens", _("Lens"), _choice("lens", lenses)),
        _setting("cover", _("Cover"), _choice("cover", covers)),
        _setting("intervals", _("Intervals"), _typed("intervals", type="number", min=1, max=MOST_INTERVALS)),
        _setting(
            "overlap", _("Overlap"), _typed("overlap", type="number", min=0, max=MOST_OVERLAP, step="any")
        ),
        _setting("min_points", "minPts", _typed("min_points", type="number", min=1, max=MOST_MIN_POINTS)),
    ]
    jaccard = _("The tokens that two nodes share, as a share of the tokens in either.")
    curve = _("Each token's distance to its minPts-th neighbour, in rising order. The line marks eps.")
    beside = {"none": _("nothing")} | {
        f"{each.id}:{layer}": _("Layer {layer}").format(layer=layer)
        + ("" if each is embedding else f" · {embedding_name(actor, each)}")
        for each in others
        if root_corpus(each).id == root_corpus(embedding).id
        for layer in each.result["layers"]
    }
    return html.Aside(
        [
            html.H2(_("Graph")),
            _setting("kind", _("Method"), _choice("kind", {"classical": _("classical"), "ball": _("ball")})),
            _setting(
                "metric",
                _("Distance"),
                _choice("metric", {"euclidean": _("Euclidean"), "cosine": _("cosine")}),
            ),
            html.Div(classical, className="mapper-classical"),
            html.Div(
                [html.Span(term(_("k-distance curve"), curve)), html.Canvas(className="mapper-curve")],
                className="field whole",
            ),
            html.Div(
                action(
                    _("Use the elbow"), "set", _("The paper's rule: eps at the curve's knee."), eps="elbow"
                ),
                className="whole",
            ),
            html.H2(_("Appearance")),
            field(_("Colour"), _choice("colour", colour_options(actor, embedding))),
            field(
                _("Layout"),
                _choice("layout", {"force": _("force"), "anchored": _("anchored")}),
                _("Force spreads nodes along their edges; anchored follows the projection."),
            ),
            field(_("Node size"), _choice("size", {"count": _("by count"), "constant": _("constant")})),
            field(
                _("Edge width"),
                _choice("width", {"jaccard": _("by Jaccard"), "constant": _("constant")}),
                jaccard,
            ),
            field(_("Least Jaccard"), _typed("jaccard", type="number", min=0, max=1, step="any"), jaccard),
            field(_("Beside it"), _choice("beside", beside), _("A second graph that shares the selection.")),
            html.Div(
                action(_("Undo dragging"), "undrag", _("Put every node back where the layout had it.")),
                className="whole",
            ),
        ],
        className="mapper-settings",
        hidden=True,
        **{"aria-label": _("Settings")},
    )


def projection_bar() -> html.Div:
    tools = {"lasso": _("Lasso"), "box": _("Box")}
    return html.Div(
        [
            unlabelled(_("Projection method"), _choice("projection", METHOD_NAMES)),
            html.Div(
                [action(label, "tool", tool=tool) for tool, label in tools.items()], className="btn-group"
            ),
        ],
        className="pane-tools",
    )
