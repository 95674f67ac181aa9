"""A finished verification: the verdict, the tests behind it, and the perturbed sentences."""

from typing import Any

from dash import html

from topolens.analysis.agents.edits import Pair, Sentence, align
from topolens.analysis.agents.explanation import Check, Explanation
from topolens.dashboard.agents.display import checks_list, explanation_view, fold, verdict_tag
from topolens.dashboard.widgets import term
from topolens.i18n import _, numeral

_WORDS_SHOWN = 40


def verdict_line(result: dict[str, Any]) -> html.Div:
    scores = [
        (
            "score",
            _("held-out"),
            _("How well it sorts tokens that were set aside: 0.5 is chance, 1 perfect."),
        ),
        (
            "consistency",
            _("consistency"),
            _("Its MiniLM similarity to an explanation of perturbed sentences."),
        ),
    ]
    shown = [
        html.Span([term(name, meaning), f" {numeral(result[key], '.2f')}"], className="muted")
        for key, name, meaning in scores
        if result.get(key) is not None
    ]
    return html.Div([verdict_tag(result["verdict"]), *shown], className="actions verdict-line")


def verification_view(result: dict[str, Any]) -> list[Any]:
    checks = checks_list(Check(**check) for check in result["checks"])
    parts = [verdict_line(result), fold(_("The tests"), checks, opened=result["verdict"] != "supported")]
    if tried := result["perturbations"]:
        kept = sum(each["kept"] is not None for each in tried)
        second = result["second"] and [
            html.H4(_("Explained again from those kept")),
            explanation_view(Explanation.from_json(result["second"])),
        ]
        title = _("Perturbed sentences: {kept} of {count} kept").format(kept=kept, count=len(tried))
        parts.append(
            fold(
                title, *(second or []), html.Ul([_perturbation(each) for each in tried], className="versions")
            )
        )
    return parts


def edited_words(pairs: list[Pair], focus: int | None = None) -> list[Any]:
    """Runs of unchanged words stay plain text, to keep the page light."""
    pieces: list[Any] = [""]
    for place, (old, new) in enumerate(pairs):
        if old == new and place != focus:
            pieces[-1] += new + " "
            continue
        if old and old != new:
            pieces += [html.Del(old), " "]
        if new:
            word = new if old == new else html.Ins(new)
            pieces += [html.Mark(word) if place == focus else word, " "]
    return pieces


def _perturbation(tried: dict[str, Any]) -> html.Li:
    """The version that was kept, or else the first that was tried."""
    if not tried["versions"]:
        return html.Li(
            ["".join(tried["original"])[:300], html.Span(_("nothing to change"), className="tag")],
            className="dropped",
        )
    version: Sentence = tried["versions"][tried["kept"] or 0]
    old, new = tried["original"], version
    left = align(old[0].split()[-_WORDS_SHOWN:], new[0].split()[-_WORDS_SHOWN:])
    right = align(old[2].split()[:_WORDS_SHOWN], new[2].split()[:_WORDS_SHOWN])
    words = edited_words([*left, (old[1], new[1]), *right], len(left))
    if tried["kept"] is not None:
        return html.Li(words)
    note = _("0 of {count} stayed").format(count=len(tried["versions"]))
    return html.Li([*words, html.Span(note, className="tag")], className="dropped")
