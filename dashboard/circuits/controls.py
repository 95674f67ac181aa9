"""Buttons of a circuit's page. `assets/circuits.js` passes their clicks on."""

import json
from typing import Any

from dash import html

from topolens.analysis.circuits.circuit import Node
from topolens.dashboard.circuits.scene import Scene


def _button(label: Any, marks: dict[str, str], meaning: str, css: str) -> html.Button:
    return html.Button(
        label, className=f"btn btn-sm {css}", **marks, **({"data-meaning": meaning} if meaning else {})
    )


def show(
    label: Any, meaning: str = "", active: bool = False, css: str = "btn-light", **changes: Any
) -> html.Button:
    """Changes the view."""
    return _button(label, {"data-show": json.dumps(changes)}, meaning, css + " active" * active)


def do(label: Any, action: str, meaning: str = "", css: str = "btn-light", **values: Any) -> html.Button:
    """Calls the function of this name in `actions.py`."""
    return _button(label, {"data-ask": json.dumps({"do": action, "with": values})}, meaning, css)


def node_link(scene: Scene, node: Node) -> html.Button:
    caption = scene.caption(node)
    label = [scene.circuit.name(node), html.Span(f" {caption}", className="muted") if caption else None]
    return show(label, css="btn-link node-link", node=node.id, group="")
