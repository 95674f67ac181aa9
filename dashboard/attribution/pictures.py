"""An attribution as running text whose words light up, as bars, and as a heatmap."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
from dash import dcc, html

from topolens.analysis.attribution.result import METHOD_NAMES, Attribution, Grouped, Method
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.narratives.facts import Facts, figure
from topolens.analysis.prompts.sequence import Span
from topolens.dashboard.narratives.bars import bars, extremes
from topolens.dashboard.widgets import term
from topolens.i18n import N_, _, numeral, separators

Control = Callable[[str], dict[str, Any]]  # the properties of a button that does this

MEANINGS: dict[Method, str] = {
    "integrated_gradients": N_(
        "Fades the text in from nothing, and shares the rise in probability among the words."
    ),
    "occlusion": N_("Hides one token at a time, and measures how far the probability drops."),
    "saliency": N_(
        "Measures how sharply the probability reacts to a tiny change of each word, in any direction."
    ),
}
LOOSE = 0.1  # a completeness error above this share of the scores' size is pointed out


def _word(span: Span, score: float, reach: float, classes: str, **props: Any) -> list[Any]:
    key = f"{span.start}-{span.end}"
    scored = not np.isnan(score)
    classes += " marker" * span.marker + ((" against" if score < 0 else " for") if scored else " unscored")
    word = (html.Button if "id" in props else html.Span)(
        span.name,
        className=f"word {classes}",
        style={"--strength": f"{abs(score) / reach if scored else 0:.3f}"},
        title=_("Score {value}").format(value=figure(score)) if scored else None,
        **{"data-key": key},
        **props,
    )
    return [" " * span.text.startswith(" "), word, html.Br() if span.text.endswith("\n") else ""]


def lit_text(result: Attribution, grouped: Grouped, output: int, control: Control | None) -> html.Div:
    scores = np.append(grouped.scores[:, output], np.nan)  # the last output is no input
    reach = float(np.nanmax(np.abs(scores))) or 1.0
    words = []
    for at, span in enumerate(grouped.inputs[: grouped.prompt_length]):
        words += _word(span, float(scores[at]), reach, "input")
    for at, span in enumerate(grouped.outputs):
        props = {**control(f"output {at}"), "aria-pressed": str(at == output).lower()} if control else {}
        classes = "output chosen" if at == output else "output"
        words += _word(span, float(scores[grouped.prompt_length + at]), reach, classes, **props)
    legend = [
        html.Span(_("Click an outlined word to see what led to it.")) if control else None,
        html.Span(_("speaks for it") if result.signed else _("matters"), className="word for sample"),
        html.Span(_("speaks against it"), className="word against sample") if result.signed else None,
    ]
    text = html.Div([each for each in words if each != ""], className="lit-text")
    return html.Div([text, html.Div(legend, className="actions muted small")])


def attribution_picture(
    result: Attribution, grouped: Grouped, output: int, facts: Facts, control: Control | None
) -> list[Any]:
    score = facts.series[0]
    method = term(_(METHOD_NAMES[result.method]), _(MEANINGS[result.method]))
    question = (
        _("Why “{explained}” and not “{instead_of}”?")
        if "instead_of" in facts.context
        else _("Why “{explained}”?")
    )
    heading = [question.format_map(facts.context), html.Span([" · ", method], className="muted fw-normal")]
    return [
        lit_text(result, grouped, output, control),
        bars(score, extremes(score, 7), heading),
        _completeness(result, grouped.outputs[output]),
    ]


def _completeness(result: Attribution, span: Span) -> html.P | None:
    if result.completeness_error is None:
        return None
    tokens = slice(span.start - len(result.prompt), span.end - len(result.prompt))
    error = float(np.abs(result.completeness_error[tokens]).max())
    loose = error > max(1e-3, LOOSE * float(np.nansum(np.abs(result.scores[:, tokens]), axis=0).max()))
    meaning = _(
        "The scores should add up to the whole rise in probability. This is by how much they miss it."
    )
    advice = _("That is large, so these scores are rough. More steps or another baseline may help.")
    line = [term(_("Completeness error"), meaning), f": {figure(error)}. ", advice if loose else ""]
    return html.P(line, className="prompt-notice" if loose else "muted small")


def heatmap(grouped: Grouped) -> html.Div:
    scores = grouped.scores
    reach = float(np.nanmax(np.abs(scores))) or 1.0
    rows, columns = (
        [escape(span.name[:30], quote=False) for span in side] for side in (grouped.inputs, grouped.outputs)
    )
    cells = [[None if np.isnan(cell) else cell for cell in row] for row in scores.tolist()]
    trace = {
        "type": "heatmap",
        "z": cells,
        "text": [
            ["" if cell is None else numeral(cell, ".2f") if cell else "0" for cell in row] for row in cells
        ],
        "texttemplate": "%{text}" if len(columns) <= 16 and len(rows) <= 60 else "",
        "hovertemplate": "%{y} → %{x}: %{z:.3g}<extra></extra>",
        "hoverongaps": False,
        # The canvas cannot read the theme's variables, so the page shows through.
        "colorscale": [[0, "rgba(214,96,77,.7)"], [0.5, "rgba(140,150,170,.1)"], [1, "rgba(91,134,229,.7)"]],
        "zmin": -reach,
        "zmax": reach,
        "xgap": 1,
        "ygap": 1,
    }

    def axis(names: list[str], **more: Any) -> dict[str, Any]:
        plain = {"showgrid": False, "zeroline": False, "automargin": True}
        return {"tickvals": list(range(len(names))), "ticktext": names, **plain, **more}

    layout = {
        "xaxis": axis(columns, side="top"),
        "yaxis": axis(rows, autorange="reversed"),
        "margin": {"t": 10, "b": 10, "l": 10, "r": 10},
        "separators": separators(),
        **dict.fromkeys(["paper_bgcolor", "plot_bgcolor"], "rgba(0,0,0,0)"),
    }
    height = {"height": min(80 + 22 * len(rows), 3200)}
    graph = dcc.Graph(
        figure={"data": [trace], "layout": layout}, config={"displayModeBar": False}, style=height
    )
    reading = _(
        "Each column is an output, and each row a possible cause. A blank cell "
        "has no score: it comes too late."
    )
    return html.Div([graph, html.P(reading, className="muted small")], className="heatmap")


def deletion_picture(test: DeletionTest, facts: Facts) -> list[Any]:
    drop = facts.series[0]
    line = _(
        "Averaged over deleting {counts} tokens. {method} did more harm than "
        "{beaten} of {orders} random orders."
    )
    detail = line.format(
        counts=", ".join(map(str, test.counts)),
        method=_(METHOD_NAMES[test.best]),
        beaten=test.beaten(test.best),
        orders=len(test.random_drops),
    )
    heading = _("Drop in probability when each method's top tokens are deleted")
    return [bars(drop, drop.ranked(), heading), html.P(detail, className="muted small")]
