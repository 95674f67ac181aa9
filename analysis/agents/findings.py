"""Find what tells two sets of tokens apart.

Every fact is put to Fisher's exact test. The p-values are corrected by Benjamini and Hochberg's procedure,
weighted so that each field counts alike: hundreds of context words would otherwise drown a dozen places.
Facts that survive are merged by field, and forward selection keeps the few that add to a linear
discriminant of the two sets. Where those hardly tell the sets apart, it goes on to leads: facts that pass
only uncorrected, and are marked as tentative.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.stats import hypergeom

from topolens.analysis.agents.rules import Rule, holds
from topolens.analysis.agents.usages import Fact

Facts = frozenset[Fact]

FALSE_DISCOVERY_RATE = 0.05
_LEAD_P = 0.1  # two-sided, so 0.05 in the direction claimed
_LEAST_COUNT = 3
_LEAST_GAP = 0.03  # between the two shares; a smaller one is not worth a reader's time
_MOST_VALUES = 4
_RIDGE = 0.05
_LEAST_GAIN = 0.03
_CLEAR = 2.0  # the squared separation, about an AUC of 0.84, from which no lead is needed
_MOST_CORRELATION = 0.9  # beyond it, two findings say the same


@dataclass(frozen=True)
class Finding:
    field: str
    values: tuple[str, ...]
    sign: int  # 1 if it is commoner in the first set
    tentative: bool = False  # it did not survive the correction

    @property
    def rule(self) -> Rule:
        return {"field": self.field, "values": list(self.values)}


def column(rule: Rule, tokens: Sequence[Facts]) -> np.ndarray:
    if "field" not in rule:
        return np.array([holds(rule, facts) for facts in tokens], float)
    wanted = {(rule["field"], value) for value in rule["values"]}
    return np.array([not wanted.isdisjoint(facts) for facts in tokens], float)


def significant(first: Sequence[Facts], second: Sequence[Facts], leads: bool = False) -> list[Finding]:
    """Strongest first. With `leads`, tentative findings follow, from facts that pass only uncorrected."""
    if not first or not second:
        return []
    in_first, in_second = Counter(chain.from_iterable(first)), Counter(chain.from_iterable(second))
    facts = sorted(fact for fact, count in (in_first + in_second).items() if count >= _LEAST_COUNT)
    if not facts:
        return []
    ones, twos = (np.array([counts[fact] for fact in facts]) for counts in (in_first, in_second))
    gaps = ones / len(first) - twos / len(second)
    lesser, size = np.where(gaps > 0, twos, ones), np.where(gaps > 0, len(second), len(first))
    p = np.minimum(1, 2 * _lower_tail(lesser, len(first) + len(second), ones + twos, size))
    fields = Counter(field for field, _value in facts)
    weighted = p * np.array([fields[field] for field, _value in facts]) * len(fields) / len(facts)
    order = np.argsort(weighted, kind="stable")
    passing = np.flatnonzero(weighted[order] <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / len(p))
    survivors = order[: passing[-1] + 1 if len(passing) else 0]
    found = _merged([(facts[index], gaps[index]) for index in survivors])
    if leads:
        # Context words are so many that some always pass uncorrected.
        rest = [at for at in order[len(survivors) :] if facts[at][0] not in ("context", "topic")]
        likely = _merged([(facts[at], gaps[at]) for at in rest if p[at] <= _LEAD_P])
        found += [replace(each, tentative=True) for each in likely]
    return found


def _merged(gaps: list[tuple[Fact, float]]) -> list[Finding]:
    groups: dict[tuple[str, int, str], list[str]] = {}
    for (field, value), gap in gaps:
        if abs(gap) >= _LEAST_GAP:
            alone = value if field in ("place", "topic") else ""
            groups.setdefault((field, 1 if gap > 0 else -1, alone), []).append(value)
    return [
        Finding(field, tuple(values[:_MOST_VALUES]), sign) for (field, sign, _alone), values in groups.items()
    ]


def _lower_tail(count: np.ndarray, total: int, marked: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    # Most facts share their table with others, and the distribution is slow.
    tables, inverse = np.unique(np.stack([count, marked, drawn]), axis=1, return_inverse=True)
    return hypergeom.cdf(tables[0], total, tables[1], tables[2])[inverse]


def select(
    first: Sequence[Facts],
    second: Sequence[Facts],
    offered: list[Finding],
    most: int,
    given: Sequence[Finding] = (),
) -> dict[Finding, float]:
    """The given findings and up to `most` more, each with a weight that has the finding's sign."""
    findings = [*given, *offered]
    if not findings or not first or not second:
        return {finding: float(finding.sign) for finding in given}
    ones, twos = (
        np.array([each.sign * column(each.rule, tokens) for each in findings]) for tokens in (first, second)
    )
    gaps = ones.mean(axis=1) - twos.mean(axis=1)
    spread = np.atleast_2d(np.cov(ones, bias=True) + np.cov(twos, bias=True)) / 2 + _RIDGE * np.eye(len(gaps))

    def fit(chosen: list[int]) -> np.ndarray:
        return np.linalg.solve(spread[np.ix_(chosen, chosen)], gaps[chosen])

    repeats = _repeats(np.hstack([ones, twos]))
    chosen = list(range(len(given)))
    for _step in range(most):
        separation = fit(chosen) @ gaps[chosen]
        fresh = np.flatnonzero(~repeats[:, chosen].any(axis=1)).tolist()
        fits = {each: fit([*chosen, each]) for each in fresh}
        gains = {
            each: gain
            for each, fitted in fits.items()
            if fitted[-1] > 0 and (gain := fitted @ gaps[[*chosen, each]] - separation) >= _LEAST_GAIN
        }
        firm = [each for each in gains if not findings[each].tentative]
        if not firm and (not gains or separation >= _CLEAR):
            break
        chosen.append(max(firm or gains, key=gains.__getitem__))
    weights = np.maximum(fit(chosen), 0)
    return {
        findings[each]: round(float(weight), 3) * findings[each].sign
        for each, weight in zip(chosen, weights, strict=True)
    }


def unlike(tokens: Sequence[Facts], offered: list[Finding], given: list[Finding]) -> list[Finding]:
    """The offered findings that repeat neither a given one nor each other."""
    if not offered:
        return []
    findings = [*given, *offered]
    repeats = _repeats(np.array([column(each.rule, tokens) for each in findings]))
    chosen = list(range(len(given)))
    for each in range(len(given), len(findings)):
        if not repeats[each, chosen].any():
            chosen.append(each)
    return [findings[each] for each in chosen[len(given) :]]


def _repeats(columns: np.ndarray) -> np.ndarray:
    """(findings, findings)"""
    with np.errstate(invalid="ignore", divide="ignore"):
        return (np.abs(np.corrcoef(columns)) > _MOST_CORRELATION) | np.eye(len(columns), dtype=bool)
