"""The nearest documents, each with its closest sentence marked."""

from typing import Any

from dash import html

from topolens.analysis.influence.result import Influence
from topolens.analysis.narratives.facts import Facts
from topolens.dashboard.widgets import term
from topolens.i18n import _


def influence_picture(found: Influence, facts: Facts) -> list[Any]:
    similarity = facts.series[0]
    if found.training_data:
        origin = html.Span(_("training data: {name}").format(name=found.training_data), className="tag info")
    else:
        origin = html.Span(_("not training data"), className="tag warn")
    searched = _("{count:,} passages searched. Similar is not proof of cause.").format(count=found.passages)
    meaning = _("How close the meanings are: 1 is the same, and below about 0.4 is only loosely related.")
    documents = []
    for at, match in enumerate(found.matches):
        passage = match.passage
        name = " · ".join(filter(None, [passage.name, passage.source]))
        top = [html.Span(name), html.Span([term(_("similarity"), meaning), f" {similarity.shown(at)}"])]
        text = [passage.text[: match.start], html.Mark(match.sentence), passage.text[match.end :]]
        marks: dict[str, Any] = {"data-key": similarity.keys[at]}
        documents.append(html.Li([html.Div(top, className="match-name"), html.P(text)], **marks))
    return [
        html.Div([origin, html.Span(searched, className="muted")], className="actions"),
        html.Ol(documents, className="matches"),
    ]
