"""How a target looks away from its own page: on a board, in an annotation queue, beside a finding."""

from collections.abc import Callable
from typing import Any

from dash import html

from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe, page_of

Renderer = Callable[[Actor, Target, dict[str, Any]], Any]

_RENDERERS: dict[str, Renderer] = {}


def tile(*run_kinds: str) -> Callable[[Renderer], Renderer]:
    """Register `render(actor, target, view)` for targets in runs of these kinds.

    `view` holds the display options that were pinned. The result carries its own data and uses no server
    callback, because it is also shown to holders of a link and in exported files.
    """

    def register(render: Renderer) -> Renderer:
        _RENDERERS.update(dict.fromkeys(run_kinds, render))
        return render

    return register


def render_tile(actor: Actor, target: Target, view: dict[str, Any] | None = None) -> Any:
    if render := _RENDERERS.get(target.run.kind):
        return render(actor, target, view or {})
    return html.Div([html.H3(target.label), html.P(describe(target.run), className="muted")])


def target_url(target: Target) -> str:
    """The run's page, which opens on the target."""
    page = page_of(target.run)
    return f"{page}{'&' if '?' in page else '?'}target={target.id}"
