"""Test an explanation on tokens that no explainer has read.

A judge scores tokens by how well the explanation fits them, without knowing where they are from. Each test
asks whether the scores order two or more groups as claimed: its score is the share of pairs from different
groups that are in the right order (the AUC; 0.5 is chance), and its p-value comes from shuffling the groups.
"""

from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from scipy.stats import hypergeom, rankdata

from topolens.analysis.agents.explanation import Check, Claim
from topolens.analysis.agents.material import LEAST_MEMBERS, Side, exclusive
from topolens.analysis.agents.survey import MOST_FOR_MODEL, Survey, needs_model
from topolens.analysis.agents.usages import Usage, sample
from topolens.analysis.agents.wording import percent
from topolens.i18n import N_, _

Question = Literal["is", "trend", "differs"]

LEAST_AUC, MOST_P = 0.6, 0.05
_SHUFFLES = 999

_SUMMARIES = {
    "fit": N_("It fits a held-out member better than a token from elsewhere in {score} of pairs"),
    "held-out": N_("It fits a held-out member better than a nearby outsider in {score} of pairs"),
    "direction": N_("It puts two held-out members in the right order in {score} of pairs"),
    "difference": N_("It assigns a held-out member of each to the right side in {score} of pairs"),
}


class Judge(Protocol):
    @property
    def most(self) -> int | None:
        """How many tokens of a group it can afford to score."""

    def answers(self, question: Question, side: int) -> bool:
        """Whether the explanation says anything about this."""

    def scores(self, question: Question, side: int, usages: list[Usage]) -> np.ndarray:
        """Higher for a likelier member (is), a later one (trend), or one of the first side (differs)."""


@dataclass(frozen=True)
class RuleJudge:
    """Adds up the weights of the claims that a token fits."""

    claims: list[Claim]
    survey: Survey

    @property
    def most(self) -> int | None:
        rules = [claim.data["rule"] for claim in self.claims if "rule" in claim.data]
        return MOST_FOR_MODEL if any(map(needs_model, rules)) else None

    def about(self, kind: str, side: int) -> list[Claim]:
        return [claim for claim in self.claims if claim.kind == kind and claim.data.get("side", 0) == side]

    def answers(self, question: Question, side: int) -> bool:
        return bool(self.about(question, side))

    def scores(self, question: Question, side: int, usages: list[Usage]) -> np.ndarray:
        return sum(
            (claim.data["weight"] * self.fits(claim, usages) for claim in self.about(question, side)),
            np.zeros(len(usages)),
        )

    def fits(self, claim: Claim, usages: list[Usage]) -> np.ndarray:
        return self.survey.fits(claim.data["rule"], usages)

    def refuted(self, denial: Claim, first: list[Usage], second: list[Usage]) -> bool:
        """Whether these tokens differ after all, in an aspect in which the claim says they do not."""
        return bool(replace(self.survey, aspects=tuple(denial.data["aspects"])).contrast(first, second, 1))


def held_out_checks(judge: Judge, sides: list[Side]) -> list[Check]:
    """`sides` are the held-out halves of one element, or of the two that are compared."""
    checks = []
    for number, side in enumerate(sides):
        if judge.answers("is", number):
            checks.append(_fit(judge, number, side))
        if judge.answers("is", number) and len(sides) == 1:
            checks.append(_between("held-out", judge, "is", number, side.members, side.near))
        if side.ordered:
            checks.append(_direction(judge, number, side))
    if len(sides) == 2:
        checks.append(_difference(judge, *sides))
    return checks


def concordance(scores: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The share of pairs from different groups that the scores order as the groups (ties count half), and
    the chance of so good an order by luck."""
    right = pairs = 0.0
    for group in np.unique(groups)[1:]:
        lower, ours = np.sort(scores[groups < group]), scores[groups == group]
        right += (np.searchsorted(lower, ours, "left") + np.searchsorted(lower, ours, "right")).sum() / 2
        pairs += len(lower) * len(ours)
    ranks, places = rankdata(scores), rankdata(groups)
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (_SHUFFLES, 1)), axis=1)
    return float(right / pairs), float((1 + (shuffled @ places >= ranks @ places).sum()) / (1 + _SHUFFLES))


def _afford(judge: Judge, usages: list[Usage]) -> list[Usage]:
    return usages if judge.most is None else sample(usages, judge.most)


def _ordering(name: str, scores: np.ndarray, groups: np.ndarray) -> Check:
    score, p = concordance(scores.round(6), groups)
    summary = _("{result} (chance is 50%; {count} tokens, p = {p:.3f}).")
    summary = summary.format(result=_(_SUMMARIES[name]).format(score=percent(score)), count=len(groups), p=p)
    return Check(name, score >= LEAST_AUC and p <= MOST_P, summary, score, {"p": p, "tokens": len(groups)})


def _between(
    name: str, judge: Judge, question: Question, side: int, higher: list[Usage], lower: list[Usage]
) -> Check:
    higher, lower = _afford(judge, higher), _afford(judge, lower)
    if min(len(higher), len(lower)) < LEAST_MEMBERS:
        return Check(name, None, _("There are too few held-out tokens to compare with."))
    groups = np.repeat([1, 0], [len(higher), len(lower)])
    return _ordering(name, judge.scores(question, side, higher + lower), groups)


def _fit(judge: Judge, number: int, side: Side) -> Check:
    """Whether the explanation is true of the members at all, and not of just any token."""
    if isinstance(judge, RuleJudge):
        members = _afford(judge, side.members)
        stated = [claim for claim in judge.about("is", number) if "share" in claim.data]
        for claim in stated:
            count, share, read = int(judge.fits(claim, members).sum()), claim.data["share"], claim.data["of"]
            # The claimed share is itself from a sample, so this is Fisher's test of two samples.
            p = hypergeom.cdf(count, len(members) + read, count + round(share * read), len(members))
            if count < share * len(members) / 2 and p < MOST_P / len(stated):
                summary = _("Only {count} of {total} held-out members bear out this claim: {claim}")
                return Check("fit", False, summary.format(count=count, total=len(members), claim=claim.text))
        if stated:  # the other claims set members apart from nearby tokens, not from all
            judge = replace(judge, claims=[replace(each, data=each.data | {"weight": 1}) for each in stated])
    return _between("fit", judge, "is", number, side.members, side.elsewhere)


def _direction(judge: Judge, number: int, side: Side) -> Check:
    start, end = side.ends()
    if isinstance(judge, RuleJudge) and not judge.answers("trend", number):
        if not (steady := judge.about("steady", number)):
            return Check(
                "direction", False, _("It says nothing about what changes from one end to the other.")
            )
        if judge.refuted(steady[0], end, start):
            return Check("direction", False, _("It claims no change, but the held-out members do change."))
        return Check("direction", True, _("It claims no change, and the held-out members show none."))
    if min(len(start), len(end)) < 2:
        return Check("direction", None, _("There are too few held-out tokens at the two ends."))
    places = dict(zip(side.members, side.positions, strict=True))
    members = side.members if judge.most is None else _afford(judge, start) + _afford(judge, end)
    return _ordering(
        "direction", judge.scores("trend", number, members), np.array([places[each] for each in members])
    )


def _difference(judge: Judge, first: Side, second: Side) -> Check:
    ones, twos = exclusive(first, second)
    if isinstance(judge, RuleJudge) and not judge.answers("differs", 0):
        if not (alike := judge.about("alike", 0)):
            return Check("difference", False, _("It says nothing about how the two differ."))
        if judge.refuted(alike[0], ones, twos):
            return Check(
                "difference", False, _("It claims no difference, but the held-out members do differ.")
            )
        return Check(
            "difference",
            None,
            _("The held-out members show no difference either, which does not prove that there is none."),
        )
    return _between("difference", judge, "differs", 0, ones, twos)
