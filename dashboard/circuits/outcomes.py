"""What a test on the real model found. Nothing here needs a callback."""

from typing import Any

from dash import html

from topolens.analysis.circuits.circuit import Circuit
from topolens.analysis.circuits.outcomes import Control, Faithfulness, Intervention
from topolens.analysis.narratives.facts import figure
from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.charts import line_chart, line_figure, line_key
from topolens.dashboard.widgets import table, term
from topolens.i18n import N_, _, ngettext, numeral
from topolens.models.runs.tables import Run

SIGNIFICANT = 0.05
CONTROLS: dict[Control, tuple[str, str]] = {
    "matched": (
        N_("Random features"),
        N_("Other active features of the same layers and positions, and of like size."),
    ),
    "paths": (N_("Random paths"), N_("Other paths of the same length through this graph.")),
}


def title_of(circuit: Circuit, run: Run) -> str:
    asked = run.parameters
    if run.kind == "faithfulness_curve":
        return _("Faithfulness curve")
    if asked["top"]:
        what = _("the top {count} features").format(count=asked["top"])
    elif asked["nodes"] is None:
        what = _("the whole circuit")
    else:
        names = [circuit.name(circuit.node(id)) for id in circuit.features_among(asked["nodes"])]
        what = (" → " if circuit.is_path(asked["nodes"]) else ", ").join(names[:4]) + "…" * bool(names[4:])
    if asked["contrast"]:
        return _("Patching {what}").format(what=what)
    template = _("Scaling {what} by {factor:g}") if asked["factor"] else _("Ablating {what}")
    return template.format(what=what, factor=asked["factor"])


def _share(value: float, css: str) -> html.Div:
    return html.Div(numeral(value, ".1%"), className=f"share {css}", style={"--share": f"{value:.1%}"})


def _against(found: Intervention, control: Control) -> html.Div:
    draws, ratio, p_value = found.controls[control], found.ratio(control), found.p_value(control)
    low, high = min(0, found.change, *draws), max(0, found.change, *draws)

    def dot(value: float, css: str = "") -> html.I:
        return html.I(
            className=css, style={"left": f"{(value - low) / (high - low or 1):.1%}"}, title=figure(value)
        )

    verdict, tone = (
        (_("beats them"), "good") if p_value <= SIGNIFICANT else (_("no more than chance"), "warn")
    )
    line = _("{ratio:.1f} times their mean change, over {count} draws (p = {p:.2f}).")
    return html.Div(
        [
            html.Div(
                [term(*map(_, CONTROLS[control])), html.Span(verdict, className=f"tag {tone}")],
                className="actions",
            ),
            html.Div([dot(0, "zero"), *map(dot, draws), dot(found.change, "own")], className="draws"),
            html.P(
                line.format(ratio=ratio, count=len(draws), p=p_value)
                if ratio is not None
                else _("They change nothing."),
                className="muted small",
            ),
        ]
    )


def _intervention(found: Intervention) -> list[Any]:
    top, count = found.next_tokens[0], len(found.nodes)
    if found.rival is None:
        answer = ngettext(
            "Changing {count:,} feature takes “{token}” from {before:.1%} to {after:.1%}.",
            "Changing {count:,} features takes “{token}” from {before:.1%} to {after:.1%}.",
            count,
        ).format(count=count, token=visible(top.text), before=top.before, after=top.after)
    else:
        answer = _(
            "The lead of “{token}” over “{rival}” changes by {change:.2f} logits. The whole contrasting "
            "prompt changes it by {full:.2f}."
        ).format(
            token=visible(found.token),
            rival=visible(found.rival),
            change=found.change,
            full=found.full_change,
        )
    rows = [
        [visible(each.text), _share(each.before, "before"), _share(each.after, "after")]
        for each in found.next_tokens
    ]
    overlap = _("{share:.0%} of the random features are the changed ones, as too few others are active.")
    return [
        html.P(answer, className="circuit-answer"),
        html.Div(table([_("Next token"), _("Before"), _("After")], rows), className="node-table mb-3"),
        *(_against(found, control) for control in found.controls),
        html.P(overlap.format(share=found.shared), className="muted small") if found.shared >= 0.01 else None,
    ]


def _curve(curve: Faithfulness) -> list[Any]:
    names = _("random order"), _("strongest first")
    lines = [
        {
            "name": name,
            "x": curve.shares,
            "y": kept,
            "mode": "lines+markers",
            "hovertemplate": "%{x:.1%}: %{y:.2f}",
        }
        for name, kept in zip(names, (curve.random, curve.kept), strict=True)
    ]
    shares = {
        "type": "log",
        "tickvals": [0.001, 0.01, 0.1, 1],
        "tickformat": ".1~%",
        "title": {"text": _("Features kept")},
    }
    meaning = _("0 is the model with every feature ablated, and 1 the whole model. It is not clipped.")
    area = _("The circuit performance ratio: the area under the curve.")
    figures = _(" {cpr:.2f}, against {random:.2f} in random order.").format(
        cpr=curve.cpr, random=curve.random_cpr
    )
    return [
        line_chart(_("Share of the logit that is kept"), meaning, line_figure(lines, shares, {})),
        line_key(*names),
        html.P([term("CPR", area), figures], className="circuit-answer"),
    ]


def outcome_view(circuit: Circuit, run: Run) -> list[Any]:
    if run.kind == "faithfulness_curve":
        return _curve(Faithfulness(**run.result["curve"]))
    return [html.H3(title_of(circuit, run)), *_intervention(Intervention.from_json(run.result))]
