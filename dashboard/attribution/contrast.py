"""Ask why the model wrote this word and not another."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, State, dcc, html

from topolens.analysis.attribution.result import Attribution
from topolens.analysis.prompts.sequence import Span, visible
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.errors import InputError
from topolens.i18n import _, numeral
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import page_of
from topolens.workers.submit import submit


def contrast_form(actor: Actor, run: Run, result: Attribution, span: Span) -> html.Div | None:
    if not projects.may(actor, run.project_id, "editor"):
        return None
    at = span.start - len(result.prompt)
    # A word that is typed gets the output's space, so the rest of a word cannot be offered.
    others = [pair for pair in result.alternatives[at] if not (span.text[:1] == " " and pair[0][0].isalnum())]
    buttons = [
        dbc.Button(
            [visible(word), html.Span(f" {numeral(chance, '.1%')}", className="muted")],
            id={"contrast": number},
            color="light",
            size="sm",
        )
        for number, (word, chance) in enumerate(others)
    ]
    typed = dbc.Input(id="contrast-word", size="sm", maxLength=200, placeholder=_("another word ↵"))
    question = _("Why “{word}” and not").format(word=span.name[:30])
    plain = result.contrast and dbc.Button(
        _("End the comparison"), id={"contrast": -1}, color="link", size="sm"
    )
    known = {"run": run.id, "at": at, "words": [word for word, _chance in others]}
    return html.Div(
        [
            html.Label(question, htmlFor="contrast-word"),
            *buttons,
            typed,
            plain,
            dcc.Store("contrast-place", data=known),
        ],
        className="actions contrast",
    )


@callback(
    Input({"contrast": ALL}, "n_clicks"),
    Input("contrast-word", "n_submit", allow_optional=True),
    State("contrast-word", "value", allow_optional=True),
    State("contrast-place", "data", allow_optional=True),
    prevent_initial_call=True,
)
def compare(
    actor: Actor, clicks: list[int | None], submits: int, typed: str | None, place: dict[str, Any]
) -> None:
    control, run = clicked(), runs.get(actor, place["run"], "attribution")
    asked: dict[str, Any]
    if control == {"contrast": -1}:
        asked = {"contrast": None, "contrast_at": 0}
    elif word := typed if control == "contrast-word" else place["words"][control["contrast"]]:
        asked = {"contrast": word, "contrast_at": place["at"]}
    else:
        raise InputError(_("Type the word that the model could have written instead."))
    go_to(page_of(submit(actor, run.project_id, "attribution", run.parameters | asked)))
