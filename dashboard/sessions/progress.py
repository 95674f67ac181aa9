"""How far a session is, and how far its people agree. These use no callback, so they also serve boards."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from topolens.dashboard.widgets import table, term
from topolens.i18n import _, numeral
from topolens.models.sessions import answers, results
from topolens.models.sessions.results import Agreement
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.team.actor import Actor

RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's thresholds


def status_tag(session: AnnotationSession) -> html.Span:
    return html.Span(
        _("closed") if session.closed_at else _("open"), className="tag" if session.closed_at else "tag good"
    )


def progress_bar(counts: answers.Progress) -> html.Div:
    text = _("{given:,} of {needed:,} answers · {complete:,} of {items:,} targets complete").format(
        **vars(counts)
    )
    bar = dbc.Progress(value=100 * counts.given / counts.needed)
    return html.Div([html.Div(bar, **{"aria-hidden": "true"}), html.Div(text, className="muted small mt-1")])


def _figure(value: float | None) -> Any:
    undefined = _("It needs targets with two answers, and more than one value among the answers.")
    return term(_("undefined"), undefined) if value is None else numeral(value, ".2f")


def _alpha(value: float | None) -> list[Any]:
    if value is None:
        return [_figure(value)]
    word, tone = (
        (_("reliable"), "good")
        if value >= RELIABLE
        else (_("tentative"), "warn")
        if value >= TENTATIVE
        else (_("low"), "bad")
    )
    return [html.Strong(_figure(value)), html.Span(word, className=f"tag {tone} ms-2")]


def agreement_table(found: list[Agreement]) -> html.Table:
    about_alpha = _(
        "1 is full agreement and 0 is chance. From 0.80 it counts as reliable, from 0.67 as tentative."
    )
    about_kappa = _("Cohen's kappa for two people, on the targets that both answered. Ratings are weighted.")
    pair = _("{first} and {second}: ")
    rows = [
        [
            each.prompt,
            _("{unanimous} of {items}").format(**vars(each)),
            _alpha(each.alpha),
            [
                html.Div(
                    [
                        pair.format(**vars(p)),
                        _figure(p.kappa),
                        html.Span(f" (n = {p.items})", className="muted"),
                    ]
                )
                for p in each.pairs
            ],
        ]
        for each in found
    ]
    columns = [
        _("Question"),
        _("Unanimous"),
        term(_("Krippendorff's alpha"), about_alpha),
        term(_("Pairwise kappa"), about_kappa),
    ]
    return table(columns, rows)


def progress_view(actor: Actor, session: AnnotationSession) -> html.Div:
    """Only counts while the session is open."""
    found = results.agreement(actor, session.id) if session.closed_at else []
    title = html.H3([session.name, " ", status_tag(session)])
    return html.Div(
        [title, progress_bar(answers.progress(actor, session.id)), agreement_table(found) if found else None]
    )
