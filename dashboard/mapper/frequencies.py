"""How often each word and label occurs in a selection, as bars."""

import numpy as np
import pandas as pd
from dash import html

from topolens.dashboard.mapper.colours import GREY, PALETTE
from topolens.i18n import _, numeral

MOST_BARS = 6


def frequencies(column: pd.Series, groups: list[np.ndarray], coloured: bool) -> html.Div:
    """One column of bars for each group of rows, as shares of that group."""
    codes, labels = column.cat.codes.to_numpy(), column.cat.categories
    counts = np.array([np.bincount(codes[rows] + 1, minlength=len(labels) + 1)[1:] for rows in groups])
    shares = counts / np.maximum([[len(rows)] for rows in groups], 1)
    present = np.flatnonzero(counts.any(axis=0))
    order = present[np.argsort(-shares.sum(axis=0)[present], kind="stable")]
    cells = [html.H3(str(column.name))]
    for code in order[:MOST_BARS]:
        colour = PALETTE[code] if coloured and code < len(PALETTE) else GREY
        cells.append(html.Span(labels[code], title=labels[code]))
        cells += [
            html.Span(
                numeral(count, ","), className="bar", style={"--share": f"{share:.1%}", "--colour": colour}
            )
            for count, share in zip(counts[:, code], shares[:, code], strict=True)
        ]
    if rest := len(order[MOST_BARS:]):
        cells.append(html.Small(_("and {count:,} more").format(count=rest), className="muted"))
    return html.Div(cells, className="frequencies", style={"--groups": len(groups)})
