"""What goes with the built-in explainer's claims: examples, keywords and cautions."""

from collections import Counter
from itertools import chain, zip_longest

import numpy as np

from topolens.analysis.agents.explanation import Claim
from topolens.analysis.agents.findings import Finding
from topolens.analysis.agents.material import Side
from topolens.analysis.agents.survey import MOST_FOR_MODEL, Survey
from topolens.analysis.agents.usages import Usage, distinct, sample
from topolens.analysis.agents.wording import keyword
from topolens.i18n import _, ngettext

_LEAST_SHARE = 0.2  # of the members, for a fact to stand for them as a keyword


def examples(survey: Survey, claims: list[Claim], sides: list[Side]) -> Claim:
    """The two members that fit the claims best: one from each side or end, where there are two."""
    groups = [sides[0].members, sides[-1].members]
    if len(sides) == 1 and sides[0].ordered and all(ends := sides[0].ends()):
        groups = list(ends)
    shown: list[Usage] = []
    for direction, group in zip((1, -1), groups, strict=True):
        pool = [usage for usage in sample(group, MOST_FOR_MODEL) if usage not in shown]
        turns = {"is": 1, "differs": direction, "trend": -direction}
        scores = np.zeros(len(pool))
        for claim in claims:
            if claim.kind in turns:
                scores += (
                    turns[claim.kind] * (claim.data["weight"] or 0.1) * survey.fits(claim.data["rule"], pool)
                )
        shown += [pool[scores.argmax()]] if pool else []
    text = ngettext("Example: {examples}", "Examples: {examples}", len(shown))
    quotes = " · ".join(_("“{value}”").format(value=usage.excerpt()) for usage in shown)
    return Claim("note", text.format(examples=quotes), {"rows": [usage.row for usage in shown]})


def keywords(survey: Survey, claims: list[Claim], side: Side) -> list[str]:
    """What the claims name, then the facts most in excess; the last resort counts the tokens."""
    ranked = []
    for claim in sorted(claims, key=lambda claim: "tentative" in claim.data):
        if "rule" in claim.data and (claim.kind != "is" or claim.data["weight"] > 0 or "share" in claim.data):
            field, values = claim.data["rule"]["field"], claim.data["rule"]["values"]
            if claim.kind == "is" and field != "word":
                shares = {value: survey.share(Finding(field, (value,), 1), side.members) for value in values}
                values = [value for value in values if shares[value] >= _LEAST_SHARE]
            ranked.append([keyword(field, value) for value in values])
    words = [word for rank in zip_longest(*ranked) for word in rank if word]
    ours, usual = (survey.candidates(group) for group in (side.members, side.elsewhere))
    counts, expected = Counter(chain(*ours)), Counter(chain(*usual))
    scale = len(ours) / max(1, len(usual))
    excess = sorted(
        (expected[fact] * scale - count, fact) for fact, count in counts.items() if fact[0] != "topic"
    )
    words += [keyword(*fact) for _excess, fact in excess[:6]]
    words += [ngettext("{count} token", "{count} tokens", side.size).format(count=side.size), _("no pattern")]
    firsts = {word.lower(): word for word in reversed(words)}
    return list(dict.fromkeys(firsts[word.lower()] for word in words))[:3]


def cautions(side: Side) -> list[Claim]:
    count, different = len(side.everyone), distinct(side.everyone)
    notes = []
    if (copies := count - len(different)) >= max(1, count / 10):
        text = _("Caution: duplicate sentences account for {copies} of the {count} tokens.")
        notes.append(text.format(copies=copies, count=count))
    if (most := max(Counter(usage.text for usage in different).values())) >= max(2, count / 2):
        notes.append(
            _("Caution: {most} of the {count} tokens are from one sentence.").format(most=most, count=count)
        )
    if count < side.size:
        notes.append(_("The counts are from a sample of the {size} tokens.").format(size=side.size))
    return [Claim("note", text) for text in notes]
