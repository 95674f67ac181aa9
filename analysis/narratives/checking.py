"""The faithfulness checker (ELIA §3.2, §4): test typed claims against the facts, in code.

Every claim's data names a `series`. An item is given by `key` or by the name `item`; where a name is
shared, as by a repeated word, the claim holds if it does for one of its bearers.

    value       item, value ("0.42", "42%"), approximate
    rank        item, rank, end ("highest", "lowest"), within (true for "among the top 3")
    comparison  item, relation ("higher", "lower"), and other / other_key, or a value
    trend       direction ("rises", "falls"), and optionally from item to other
    position    part ("early", "middle", "late"), of an item or else of the highest value
    link        item feeds other directly
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from topolens.analysis.agents.explanation import Check, Claim
from topolens.analysis.narratives.facts import Facts, Series
from topolens.i18n import N_, _, quoted

NUMBER = re.compile(r"(?<![\w.])[-−–+]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d+)?(?:\s?(?:%|percent|Prozent))?")
APPROXIMATE = 0.1  # "about" allows this share
_PARTS = {"early": N_("first"), "middle": N_("middle"), "late": N_("last")}

Data = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    evidence: str
    items: Sequence[int] = ()  # what to highlight


class _Absent(Exception):
    """The claim names an item that the series lacks."""


def check_claim(claim: Claim, facts: Facts) -> Check:
    series = facts.find(claim.data.get("series"))
    checks: dict[str, Callable[[Series, Data], Finding]] = {**_CHECKS, "link": partial(_link, facts.links)}
    if series is None or claim.kind not in checks:
        cause = claim.data.get("cause") or _("This is not a statement about the numbers of this view.")
        return Check(claim.kind, None, cause)
    try:
        finding = checks[claim.kind](series, claim.data)
    except _Absent as absent:
        (name,) = absent.args
        if any(other.named(name) for other in facts.series):
            finding = Finding(None, _("It is unclear which measure of “{name}” is meant.").format(name=name))
        else:
            finding = Finding(False, _("There is no “{name}” in this data.").format(name=name))
    except (LookupError, ValueError, TypeError, ArithmeticError):
        finding = Finding(None, _("The claim is incomplete, so it cannot be tested."))
    place = {"series": series.id, "keys": list(dict.fromkeys(series.keys[at] for at in finding.items))}
    return Check(claim.kind, finding.holds, finding.evidence, data=place)


def _items(series: Series, data: Data, name: str = "item", key: str = "key") -> list[int]:
    if key in data:
        return [series.keys.index(data[key])]
    if found := series.named(str(data[name])):
        return found
    raise _Absent(data[name])


def _listed(series: Series, items: Sequence[int]) -> str:
    return ", ".join(f"{quoted(series.names[at])} {series.shown(at)}" for at in dict.fromkeys(items))


def _evidence(series: Series, items: Sequence[int]) -> str:
    return f"{series.title[:1].upper()}{series.title[1:]}: {_listed(series, items[:6])}."


def readings(stated: str, percent: bool) -> list[tuple[float, float]]:
    """What a written number may mean, each with half of its last digit. A comma may be either separator."""
    text = re.sub("[−–]", "-", stated)
    digits = re.sub(r"\s?(%|percent|Prozent)$", "", text)
    forms = [digits] if "," not in digits else [digits.replace(".", "").replace(",", ".")]
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        forms = [digits.replace(",", ""), *(forms if digits.count(",") == 1 and "." not in digits else [])]
    found = []
    for number in map(Decimal, forms):
        scale = 0.01 if digits != text or (percent and abs(number) > 1) else 1.0
        found.append((float(number) * scale, 0.5 * scale * 10.0 ** int(number.as_tuple().exponent)))
    return found


def _value(series: Series, data: Data) -> Finding:
    items = _items(series, data)
    share = APPROXIMATE if data.get("approximate") else 0
    fitting = [
        at
        for at in items
        for number, margin in readings(str(data["value"]), series.percent)
        if abs(series.values[at] - number) <= max(margin * (1 + 1e-6), share * abs(number))
    ]
    return Finding(bool(fitting), _evidence(series, fitting or items), fitting or items)


def _rank(series: Series, data: Data) -> Finding:
    items, rank, lowest = (
        _items(series, data),
        int(data["rank"]),
        {"highest": False, "lowest": True}[data["end"]],
    )
    values = np.array(series.values) * (-1 if lowest else 1)
    if rank < 1:
        raise ValueError(rank)

    def places(at: int) -> range:  # tied items share theirs
        return range(int((values > values[at]).sum()) + 1, int((values >= values[at]).sum()) + 1)

    fitting = [at for at in items if (places(at)[0] <= rank if data.get("within") else rank in places(at))]
    at = (fitting or items)[0]
    if lowest:
        message = _("“{name}” is number {place} of {count} from the bottom.")
    else:
        message = _("“{name}” is number {place} of {count} from the top.")
    placed = message.format(name=series.names[at], place=places(at)[0], count=len(values))
    shown = [at] if fitting else [at, *series.ranked(lowest)[rank - 1 : rank]]
    return Finding(bool(fitting), f"{placed} {_evidence(series, shown)}", shown)


def _comparison(series: Series, data: Data) -> Finding:
    items, sign = _items(series, data), {"higher": 1, "lower": -1}[data["relation"]]
    if "value" in data:
        others, bounds = [], [number for number, _margin in readings(str(data["value"]), series.percent)]
    else:
        others = _items(series, data, "other", "other_key")
        bounds = [series.values[at] for at in others]
    if others == items:
        return Finding(None, _("It is unclear which two things are compared."), items)
    holds = any(sign * (series.values[at] - bound) > 0 for at in items for bound in bounds)
    return Finding(holds, _evidence(series, items + others), items + others)


def _trend(series: Series, data: Data) -> Finding:
    """The two ends and the fitted line must agree; where they do not, there is no one trend."""
    sign = {"rises": 1, "falls": -1}[data["direction"]]
    if series.order == "none":
        return Finding(None, _("These items have no order, so they have no trend."))
    start = _items(series, data)[0] if {"item", "key"} & set(data) else 0
    end = _items(series, data, "other", "other_key")[-1] if {"other", "other_key"} & set(data) else -1
    items = list(range(len(series.values)))[start : end + 1 or None]
    values = np.array(series.values)[items] * sign
    if len(values) < 2:
        raise ValueError(items)
    net, slope = (
        values[-1] - values[0],
        (np.arange(len(values)) - (len(values) - 1) / 2) @ (values - values[0]),
    )
    evidence = _evidence(series, [items[0], items[-1]])
    if (net > 0) != (slope > 0):
        return Finding(None, evidence + " " + _("The course in between runs the other way."), items)
    return Finding(bool(net > 0), evidence, items)


def _position(series: Series, data: Data) -> Finding:
    if series.order == "none" or data["part"] not in _PARTS:
        return Finding(None, _("These items have no order, so they have no position."))
    peaks = [at for at, value in enumerate(series.values) if value == max(series.values)]
    items = _items(series, data) if {"item", "key"} & set(data) else peaks
    fitting = [at for at in items if series.third(at) == data["part"]]
    at = (fitting or items)[0]
    placed = _("“{name}” lies in the {part} third.").format(
        name=series.names[at], part=_(_PARTS[series.third(at)])
    )
    return Finding(bool(fitting), f"{placed} {_evidence(series, [at])}", [at])


def _link(links: set[tuple[str, str]], series: Series, data: Data) -> Finding:
    items, others = _items(series, data), _items(series, data, "other", "other_key")
    linked = [(a, b) for a in items for b in others if (series.keys[a], series.keys[b]) in links]
    source, target = linked[0] if linked else (items[0], others[0])
    message = (
        _("“{source}” feeds “{target}”.") if linked else _("No edge leads from “{source}” to “{target}”.")
    )
    evidence = message.format(source=series.names[source], target=series.names[target])
    return Finding(bool(linked), evidence, [source, target])


_CHECKS: dict[str, Callable[[Series, Data], Finding]] = {
    "value": _value,
    "rank": _rank,
    "comparison": _comparison,
    "trend": _trend,
    "position": _position,
}
