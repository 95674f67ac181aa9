"""The selected words in their sentences: searched, sorted and paged on the server."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import dash_bootstrap_components as dbc
import numpy as np
import pandas as pd
from dash import html

from topolens.analysis.corpus.corpus import Corpus
from topolens.dashboard.mapper.controls import unlabelled
from topolens.i18n import _

PAGE_SIZE = 10
CONTEXT = 90  # characters shown on each side


@dataclass(frozen=True)
class Lines:
    corpus: Corpus
    tokens: np.ndarray  # ids in the corpus
    labels: pd.Series  # one for each token

    def found(self, search: str, order: str) -> np.ndarray:
        """Positions in `tokens`."""
        positions = np.arange(len(self.tokens))
        if search := search.strip().casefold():
            numbers = self.corpus.spans[self.tokens, 0]
            hits = [
                number for number in np.unique(numbers) if search in self.corpus.sentences[number].casefold()
            ]
            in_label = self.labels.astype("str").str.casefold().str.contains(search, regex=False, na=False)
            positions = positions[np.isin(numbers, hits) | in_label.to_numpy(bool)]
        if order == "label":
            return positions[
                self.labels.iloc[positions].astype("str").fillna("").to_numpy().argsort(kind="stable")
            ]
        if order in _SORT_KEYS:
            keys = [
                _SORT_KEYS[order](*self.corpus.context(token)).casefold() for token in self.tokens[positions]
            ]
            return positions[sorted(range(len(keys)), key=keys.__getitem__)]
        return positions

    def items(self, positions: np.ndarray, prompt_page: str | None = None) -> html.Ul:
        items = []
        for token, label in zip(self.tokens[positions], self.labels.iloc[positions], strict=True):
            before, word, after = self.corpus.context(token)
            before_shown = f"…{before[-CONTEXT:]}" if len(before) > CONTEXT else before
            after_shown = f"{after[:CONTEXT]}…" if len(after) > CONTEXT else after
            parts = [before_shown, html.Mark(word), after_shown]
            if prompt_page:
                address = f"{prompt_page}?{urlencode({'prompt': (before + word + after)[:1000]})}"
                parts.append(html.A("↗", href=address, title=_("Analyse this sentence as a prompt")))
            items.append(html.Li(parts, **({} if pd.isna(label) else {"data-label": label})))
        return html.Ul(items, className="concordance")


_SORT_KEYS: dict[str, Any] = {
    "word": lambda before, word, after: word,
    "left": lambda before, word, after: " ".join(reversed(before[-CONTEXT:].split())),
    "right": lambda before, word, after: after[:CONTEXT].strip(),
}


def controls() -> html.Div:
    orders = {
        "corpus": _("Corpus order"),
        "word": _("By word"),
        "label": _("By label"),
        "left": _("By left context"),
        "right": _("By right context"),
    }
    search = dbc.Input(
        id="lines-search", type="search", placeholder=_("Find in sentences"), size="sm", maxLength=1000
    )
    return html.Div(
        [
            unlabelled(_("Find in sentences"), search),
            unlabelled(_("Order"), dbc.Select(orders, "corpus", id="lines-order", size="sm")),
        ],
        className="concordance-controls",
    )


def pager() -> html.Div:
    return html.Div(
        [
            dbc.Button(_("Previous"), id="lines-previous", color="light", size="sm"),
            html.Span(id="lines-count", className="muted"),
            dbc.Button(_("Next"), id="lines-next", color="light", size="sm"),
        ],
        className="concordance-pager",
    )
