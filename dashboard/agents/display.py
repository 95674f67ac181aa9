"""How any explanation looks, whether of a mapper element or of a prompt. Nothing here needs a callback."""

from collections.abc import Callable, Iterable
from typing import Any

from dash import html

from topolens.analysis.agents.explanation import Check, Explanation
from topolens.dashboard.widgets import term
from topolens.i18n import N_, _

VERDICTS = {
    "supported": (
        N_("supported"),
        "good",
        N_("It held up on tokens that were set aside before it was written."),
    ),
    "weak": (N_("weak"), "warn", N_("It fits these tokens, but did not pass every test.")),
    "unsupported": (N_("unsupported"), "bad", N_("It is untrue of these tokens, or says nothing testable.")),
    "too few": (N_("too few points"), "", N_("There is too little here to test it on.")),
}
_OUTCOMES = {
    True: ("✓", "passed", N_("passed")),
    False: ("✕", "failed", N_("failed")),
    None: ("–", "untested", N_("not tested")),
}
_CHECKS = {
    "fit": (N_("Fit"), N_("Is it true of members that were set aside, and not of just any token?")),
    "held-out": (N_("Held-out test"), N_("Does it tell them from the nearest tokens beyond adjacent nodes?")),
    "direction": (N_("Direction"), N_("Do members that were set aside change the way it says?")),
    "difference": (N_("Difference"), N_("Does it tell the two apart, on members that were set aside?")),
    "claims": (N_("Claims"), N_("Could all of the text be tested?")),
    "consistency": (
        N_("Consistency"),
        N_("The paper's score. An empty or reversed text can pass it, so it decides nothing."),
    ),
    "control": (N_("Control"), N_("Is it closer to the second explanation than to those of other elements?")),
    "crossing": (N_("Crossing"), N_("Do other trajectories between the two sentences cross here too?")),
}


def explanation_view(
    explanation: Explanation, claim_props: Callable[[int], dict[str, Any]] = lambda number: {}
) -> html.Div:
    """The keywords and the text. Where each claim has a check of its own, a contradicted one is struck out.

    `claim_props` gives further properties to a claim's span, such as an id that makes it clickable.
    """
    chips = [html.Span(word, className="keyword") for word in explanation.keywords]
    return html.Div(
        [html.Div(chips, className="keywords") if chips else None, html.P(_marked(explanation, claim_props))],
        className="explanation",
    )


def writer_tag(explanation: Explanation, person: str = "") -> html.Span:
    if explanation.writer == "llm":
        name = _("LLM: {model}").format(model=explanation.writer_model)
        return _tag(name, "info", _("A language model wrote this text, and may be wrong."))
    if explanation.writer == "person":
        return _tag(person or _("a person"), "info", _("A person wrote or edited this text."))
    return _tag(_("built-in"), "", _("Written from statistics on this machine, without an LLM."))


def verdict_tag(verdict: str) -> html.Span:
    name, tone, meaning = VERDICTS[verdict]
    return _tag(_(name), f"verdict {tone}", _(meaning))


def checks_list(checks: Iterable[Check]) -> html.Ul:
    items = []
    for check in checks:
        sign, style, outcome = _OUTCOMES[check.passed]
        if check.name == "consistency":
            sign, style, outcome = "·", "untested", N_("for information")
        name = [term(*map(_, _CHECKS[check.name])), ": "] if check.name in _CHECKS else []
        mark = html.Span(sign, className=f"check-mark {style}", role="img", **{"aria-label": _(outcome)})
        items.append(html.Li([mark, html.Span([*name, check.summary])]))
    return html.Ul(items, className="checks")


def fold(title: str, *children: Any, opened: bool = False) -> html.Details:
    return html.Details([html.Summary(title), *children], open=opened, className="agent-fold")


def _tag(name: str, tone: str, meaning: str) -> html.Span:
    return html.Span(name, className=f"tag {tone}", tabIndex=0, **{"data-meaning": meaning})


def _marked(explanation: Explanation, claim_props: Callable[[int], dict[str, Any]]) -> list[Any]:
    text, claims, checks = explanation.text, explanation.claims, explanation.checks
    paired = [claim.kind for claim in claims] == [check.name for check in checks]
    # Of several claims in the same words, a contradicted one is shown.
    found = sorted(
        (text.index(claim.text), not paired or checks[number].passed is not False, number)
        for number, claim in enumerate(claims)
        if claim.text and claim.text in text
    )
    pieces: list[Any] = []
    done = 0
    for start, _holds, number in found:
        claim = claims[number]
        if (end := start + len(claim.text)) <= done:
            continue
        style = _OUTCOMES[checks[number].passed][1] if paired else "aside" if claim.kind == "note" else ""
        words = text[max(start, done) : end]
        pieces += [text[done:start], html.Span(words, className=f"claim {style}", **claim_props(number))]
        done = end
    return [*pieces, text[done:]]
