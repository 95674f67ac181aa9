"""The function space as bars, a sunburst and a map that turns; the layers; and the causal test."""

import math
from itertools import groupby
from typing import Any

import numpy as np
from dash import html

from topolens.analysis.functions.prompt_set import OWN, name_of
from topolens.analysis.functions.result import CausalTest, Placement
from topolens.analysis.narratives.facts import Facts, Series
from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.agents.display import fold
from topolens.dashboard.narratives.bars import bars, columns, extremes, item
from topolens.dashboard.widgets import table, term
from topolens.i18n import _

HUB, RING = 0.12, 0.42  # the radii of the sunburst's ring of types, as shares of the whole


def placement_picture(placed: Placement, facts: Facts) -> list[Any]:
    first, second = facts.series
    if facts.view == "layers":
        state = _(
            "The list of numbers that the model keeps for the prompt's last "
            "token, and rewrites in each layer."
        )
        return [
            columns(second, term(_("How much each layer changes the state"), state)),
            columns(first, term(_("Size of the state after each layer"), state)),
        ]
    kinds = sorted(placed.type_similarities, key=lambda kind: (kind == OWN, kind))
    colours = {kind: f"var(--type-{at})" for at, kind in enumerate(kinds)}
    legend = html.Div(
        [html.Span(name_of(kind), style={"--colour": colour}) for kind, colour in colours.items()],
        className="type-legend",
    )
    if facts.view == "map":
        kept = _(
            "Each dot is a task. Drag, or use the arrow keys, to turn the map. It "
            "shows {share} of the variation."
        )
        note = html.P(kept.format(share=second.shown(0)), className="muted small", **item(second, 0))
        return [legend, _map(placed, first, colours), note]
    meaning = _("The cosine between the model's states for the two: 1 is the same, 0 is unrelated.")
    heading = term(_("Similarity to the prompt"), meaning)
    groups = len(first.values)
    tested = _("Of {count} test prompts, {share} are placed correctly; guessing would give {chance:.0%}.")
    note = html.P(
        tested.format(count=placed.accuracy.prompts, share=second.shown(0), chance=1 / groups),
        className="muted small",
        **item(second, 0),
    )
    if facts.view == "types":
        return [bars(first, first.ranked(), heading), note]
    pair = [html.Div([_sunburst(first, colours), legend]), bars(first, extremes(first, 8), heading)]
    return [html.Div(pair, className="sunburst-pair"), note]


def _wedge(start: float, end: float, inner: float, outer: float, colour: str, **props: Any) -> html.Div:
    """Angles are shares of a turn, and radii shares of the whole."""
    angles = np.linspace(start + 0.0006, end - 0.0006, 2 + int(90 * (end - start))) * math.tau
    corners = [(outer, angle) for angle in angles] + [(inner, angle) for angle in angles[::-1]]
    shape = ",".join(f"{50 + 50 * r * math.sin(a):.2f}% {50 - 50 * r * math.cos(a):.2f}%" for r, a in corners)
    return html.Div(style={"clipPath": f"polygon({shape})", "--colour": colour}, **props)


def _sunburst(similarity: Series, colours: dict[str, str]) -> html.Div:
    """Types inside; outside, a ray for each category, as long as it is similar."""
    low, high, count = min(similarity.values), max(similarity.values), len(similarity.values)
    order = sorted(
        similarity.ranked(), key=lambda at: list(colours).index(similarity.keys[at].partition("/")[0])
    )
    wedges, done = [], 0
    for kind, group in groupby(order, lambda at: similarity.keys[at].partition("/")[0]):
        members = list(group)
        wedges.append(
            _wedge(done / count, (done + len(members)) / count, HUB, RING, colours[kind], title=name_of(kind))
        )
        for place, at in enumerate(members, done):
            outer = RING + 0.04 + (0.96 - RING) * (similarity.values[at] - low) / ((high - low) or 1)
            wedges.append(
                _wedge(
                    place / count,
                    (place + 1) / count,
                    RING + 0.01,
                    outer,
                    colours[kind],
                    **item(similarity, at),
                )
            )
        done += len(members)
    label = _("A ray for each task category, longer the more it is like the prompt")
    return html.Div(wedges, className="sunburst", role="img", **{"aria-label": label})


def _map(placed: Placement, distance: Series, colours: dict[str, str]) -> html.Div:
    """The style sheet projects each dot, so turning the map only sets two angles."""
    reach = max(math.hypot(*point) for point in (*placed.points.values(), placed.point)) or 1

    def position(point: tuple[float, float, float]) -> dict[str, str]:
        return {f"--{axis}": f"{value / reach:.3f}" for axis, value in zip("xyz", point, strict=True)}

    dots = [
        html.Div(
            html.Span(distance.names[at]),
            className="dot",
            style={**position(placed.points[key]), "--colour": colours[key.partition("/")[0]]},
            **item(distance, at),
        )
        for at, key in enumerate(distance.keys)
    ]
    own = html.Div(html.Span(_("your prompt")), className="dot prompt", style=position(placed.point))
    label = _("A map of tasks in three dimensions")
    return html.Div([*dots, own], className="task-map", tabIndex=0, role="img", **{"aria-label": label})


def causal_picture(test: CausalTest, facts: Facts) -> list[Any]:
    accuracy, effect = facts.series
    heading = _("{task}: right answers on {count} new words").format(
        task=facts.context["task"], count=len(test.trials)
    )
    line = _(
        "The vector is the sum of {heads} attention heads, added after layer {layer}. It gains {gain:+.0f} "
        "points, and a random vector {random:+.0f}."
    )
    detail = line.format(
        heads=len(test.heads), layer=test.layer, gain=100 * test.gain, random=100 * test.random_gain
    )

    def said(text: str, right: bool) -> html.Span:
        return html.Span(visible(text) + " ✓" * right, className="tag good" if right else "tag")

    rows = [
        [each.word, each.answer, said(each.plain, each.plain_right), said(each.steered, each.steered_right)]
        for each in test.trials
    ]
    meaning = _("A part of a layer that gathers information from earlier words. Named as layer.head.")
    return [
        bars(accuracy, list(range(len(accuracy.values))), heading, full=1),
        html.P(detail, className="muted small"),
        fold(_("Every word"), table([_("Word"), _("Right answer"), _("No vector"), _("Task vector")], rows)),
        fold(
            _("The heads"), bars(effect, effect.ranked(), term(_("Effect of each attention head"), meaning))
        ),
    ]
