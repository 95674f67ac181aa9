"""True claims about real results, each beside a false twin, as typed claims and as prose.

Truth comes from sorting the values here, never from the checker. The wordings were written by a model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from topolens.analysis.agents.explanation import Claim
from topolens.analysis.narratives.facts import Facts, Series

WORDINGS = {
    "top": [
        "{item} has the highest {measure}.",
        "The largest {measure} belongs to {item}.",
        "In terms of {measure}, {item} leads the field.",
        "What stands out is {item}, whose {measure} is the greatest of all.",
        "Ranked by {measure}, {item} comes first.",
    ],
    "second": [
        "{item} has the second-highest {measure}.",
        "By {measure}, the runner-up is {item}.",
        "{item} ranks second for {measure}.",
    ],
    "value": [
        "{item} has a {measure} of {value}.",
        "For {item}, the {measure} comes to {value}.",
        "A {measure} of {value} was measured for {item}.",
        "The chart puts the {measure} of {item} at {value}.",
    ],
    "higher": [
        "{item} has a higher {measure} than {other}.",
        "The {measure} of {item} exceeds that of {other}.",
        "Compared with {other}, {item} shows a larger {measure}.",
    ],
    "lower": [
        "{item} has a lower {measure} than {other}.",
        "On {measure}, {item} trails {other}.",
        "The {measure} of {item} stays below that of {other}.",
    ],
    "rises": ["The {measure} grows from layer to layer.", "Going deeper, the {measure} tends to climb."],
    "falls": ["The {measure} shrinks from layer to layer.", "Going deeper, the {measure} tends to drop."],
    "early": ["The {measure} peaks in the early layers.", "The greatest {measure} is found near the start."],
    "late": ["The {measure} peaks in the late layers.", "The greatest {measure} is found near the end."],
}
MEASURES = {"average": "average score", "drop": "drop in probability"}


@dataclass(frozen=True)
class Planted:
    error: str
    facts: Facts
    true: Claim
    false: Claim


def plant(facts: Facts, random: Random) -> Iterator[Planted]:
    for series in facts.series:
        if len(series.values) >= 3:
            for error, true, false in _pairs(series, random):
                choice = random.randrange(60)  # twins share their wording
                yield Planted(error, facts, _claim(series, choice, *true), _claim(series, choice, *false))


def _claim(series: Series, choice: int, kind: str, wording: str, data: dict) -> Claim:
    quoted = {
        k: data[k] if series.order == "layers" else f"“{data[k]}”" for k in ("item", "other") if k in data
    }
    template = WORDINGS[wording][choice % len(WORDINGS[wording])]
    text = template.format(measure=MEASURES.get(series.id, series.id), value=data.get("value"), **quoted)
    return Claim(kind, text[0].upper() + text[1:], {"series": series.id, **data})


def _pairs(series: Series, random: Random) -> Iterator[tuple[str, tuple, tuple]]:
    value = dict(zip(series.names, series.values, strict=True))
    order = [name for _, name in sorted(zip(series.values, series.names, strict=True), reverse=True)]
    # A false claim about a repeated word or a tie could be true of its double.
    plain = [n for n in order if series.names.count(n) == 1 and series.values.count(value[n]) == 1]
    if len(plain) < 2:
        return

    def rank(name: str, place: int) -> tuple:
        return "rank", ["top", "second"][place - 1], {"item": name, "rank": place, "end": "highest"}

    def stated(name: str, number: float) -> tuple:
        digits = random.choice([2, 3])
        written = (
            f"{number * 100:#.{digits}g}%"
            if series.percent
            else f"{number:#.{digits + 2 * (abs(number) > 99)}g}"
        )
        return "value", "value", {"item": name, "value": written.replace(".%", "%").rstrip(".")}

    def compared(name: str, relation: str, other: str) -> tuple:
        return "comparison", relation, {"item": name, "relation": relation, "other": other}

    layers = series.order == "layers"
    wrong = random.choice([name for name in plain if name != order[0]])
    if not layers and random.random() < 0.25:
        wrong = "giraffe"
    yield "wrong layer" if layers else "wrong token", rank(order[0], 1), rank(wrong, 1)
    if order[0] in plain and order[1] in plain:
        place = random.choice([1, 2])
        yield "swapped rank", rank(order[place - 1], place), rank(order[2 - place], place)
    name = random.choice([name for name in plain if value[name]])
    factor = random.choice([0.5, 0.8, 0.85, 1.15, 1.25, 2, 10, -1])
    yield "shifted number", stated(name, value[name]), stated(name, value[name] * factor)
    first, second = random.sample(plain, 2)
    true, false = ("higher", "lower") if value[first] > value[second] else ("lower", "higher")
    yield "reversed direction", compared(first, true, second), compared(first, false, second)
    if layers:
        third = len(order) // 3
        if min(series.values[-third:]) > max(series.values[:third]):
            yield "reversed direction", *(("trend", way, {"direction": way}) for way in ("rises", "falls"))
        if order[0] in series.names[-third:]:
            yield "wrong layer", *(("position", part, {"part": part}) for part in ("late", "early"))
