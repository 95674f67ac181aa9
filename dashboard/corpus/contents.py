"""What a corpus holds, shown alike before and after it is imported."""

from collections.abc import Iterable
from typing import Any

from dash import html

from topolens.analysis.corpus.corpus import FOCUS
from topolens.analysis.corpus.preview import AttributePreview, Preview
from topolens.dashboard.widgets import table, term
from topolens.i18n import _, ngettext, numeral, reworded


def counts(sentences: int, words: int, focus_words: int) -> str:
    parts = [
        ngettext("{count:,} sentence", "{count:,} sentences", sentences).format(count=sentences),
        ngettext("{count:,} word", "{count:,} words", words).format(count=words),
    ]
    if focus_words:
        parts.append(
            ngettext("{count:,} focus word", "{count:,} focus words", focus_words).format(count=focus_words)
        )
    return " · ".join(parts)


def notices(texts: Iterable[str]) -> list[html.P]:
    return [html.P(reworded(text), className="corpus-notice") for text in texts]


def _attribute_row(attribute: AttributePreview) -> list[Any]:
    badge = attribute.model_labelled and html.Span(_("model-labelled"), className="tag warn ms-1")
    commonest = " · ".join(attribute.commonest + ["…"] * (attribute.distinct > len(attribute.commonest)))
    return [
        [attribute.name, badge],
        numeral(attribute.filled, ","),
        numeral(attribute.distinct, ","),
        commonest,
    ]


def contents(preview: Preview) -> html.Div:
    sentences = [
        html.Li([each.before, each.focus and html.Mark(each.focus), each.after], dir="auto")
        for each in preview.first_sentences
    ]
    columns = [
        term(_("Attribute"), _("A label of each word, to select and colour by.")),
        term(_("Words"), _("How many words have a value.")),
        term(_("Values"), _("How many different values there are.")),
        _("Commonest"),
    ]
    unlabelled = all(attribute.name == FOCUS for attribute in preview.attributes)
    return html.Div(
        [
            html.Div(
                [html.H3(_("First rows") if preview.vectors else _("First sentences")), html.Ol(sentences)]
            ),
            html.P(_("No labels, so graphs can be coloured only by the words themselves."), className="muted")
            if unlabelled
            else html.Div(
                table(columns, map(_attribute_row, preview.attributes)), className="corpus-attributes"
            ),
        ],
        className="corpus-contents",
    )
