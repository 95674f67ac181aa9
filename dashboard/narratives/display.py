"""A narrative with its checks, and the table of all checks. Nothing here needs a callback.

Clicking a claim lights up each `data-item="series:key"` or `data-key="key"` in the same `.view-panel`.
"""

import json
from dataclasses import replace
from typing import Any

from dash import html

from topolens.analysis.agents.explanation import Check, Explanation
from topolens.dashboard.agents.display import explanation_view, fold, writer_tag
from topolens.dashboard.widgets import table, term
from topolens.i18n import N_, _, numeral
from topolens.models.narratives.stored import Faithfulness, outcome

_OUTCOMES = {
    "verified": (N_("verified"), "good"),
    "contradicted": (N_("contradicted"), "bad"),
    "judged_true": (N_("judged true"), "info"),
    "judged_false": (N_("judged false"), "bad"),
    "not_checkable": (N_("not checkable"), ""),
}


def _pointing(*checks: Check) -> dict[str, Any]:
    places = [
        {"series": check.data["series"], "keys": check.data["keys"]}
        for check in checks
        if "keys" in check.data
    ]
    summaries = dict.fromkeys(check.summary for check in checks)
    evidence = " ".join(one for one in summaries if sum(one in other for other in summaries) == 1)
    return {"tabIndex": 0, "role": "button", "data-places": json.dumps(places), "data-evidence": evidence}


def _tag(name: str, count: int | None = None) -> html.Span:
    label, tone = _OUTCOMES[name]
    return html.Span(_(label) if count is None else f"{count} {_(label)}", className=f"tag {tone}")


def narrative_heading() -> html.H3:
    return html.H3(
        term(_("In plain words"), _("Every claim in this text is checked against the stored numbers."))
    )


def narrative_view(story: Explanation) -> html.Div:
    pairs = list(zip(story.claims, story.checks, strict=True))
    # A sentence looks like its first claim, and is verified only if all of them are.
    doubts_first = sorted(pairs, key=lambda pair: pair[1].passed is True)
    claims, checks = [claim for claim, _check in doubts_first], [check for _claim, check in doubts_first]
    text = explanation_view(
        replace(story, keywords=[], claims=claims, checks=checks),
        lambda number: _pointing(*(check for claim, check in pairs if claim.text == claims[number].text)),
    )
    outcomes = [outcome(check) for check in story.checks]
    tags = [_tag(name, outcomes.count(name)) for name in _OUTCOMES if name in outcomes]
    rows = [
        html.Div(
            [_tag(name), " ", claim.text, html.Div(check.summary, className="muted")], **_pointing(check)
        )
        for name, (claim, check) in zip(outcomes, pairs, strict=True)
    ]
    return html.Div(
        [
            text,
            html.P(_("Click a sentence to see its evidence."), className="claim-evidence", role="note"),
            html.Div([writer_tag(story), *tags], className="actions"),
            fold(_("Every claim and its check"), html.Div(rows, className="claim-list")),
        ],
        className="narrative",
    )


def faithfulness_table(rows: list[Faithfulness]) -> list[Any]:
    columns = [
        _("View"),
        _("Narratives"),
        term(_("Verified"), _("Claims that code found true, out of those that it could test.")),
        term(_("Faithfulness"), _("The same, as a share.")),
        term(_("Judged true"), _("Interpretations that an LLM accepted, out of those that it decided.")),
        term(_("Not checkable"), _("Claims that got no verdict.")),
    ]
    parts = []
    for writer, title in (
        ("llm", _("Written by an LLM")),
        ("built-in", _("Built-in: written from the data, so true by construction")),
    ):
        cells = [
            [
                _(row.view),
                row.narratives,
                f"{row.verified}/{tested}" if (tested := row.verified + row.contradicted) else "–",
                numeral(row.verified / tested, ".1%") if tested else "–",
                f"{row.judged_true}/{judged}" if (judged := row.judged_true + row.judged_false) else "–",
                row.not_checkable,
            ]
            for row in rows
            if row.writer == writer
        ]
        body = table(columns, cells) if cells else html.P(_("None yet."), className="muted")
        parts.append(html.Div([html.H3(title), body], className=f"faithfulness {writer}"))
    return parts
