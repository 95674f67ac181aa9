"""True claims about real results, each beside a false twin, as typed claims and as prose.

Truth comes from sorting the values here, never from the checker. The wordings were written by a model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from topolens.analysis.agents.explanation import Claim
from topolens.analysis.narratives.facts import Facts, Series

# None of these was used to develop the extraction; keep it so, or replace them.
WORDINGS = {
    "top": [
        "It is {item} that reaches the highest {measure} here.",
        "Nothing beats {item} when it comes to {measure}.",
        "{item} tops the list for {measure}.",
        "If you look at the {measure}, the clear winner is {item}.",
        "We find the biggest {measure} at {item}.",
    ],
    "second": [
        "Second place for {measure} goes to {item}.",
        "Only one {measure} is greater than that of {item}.",
        "With the second largest {measure}, {item} follows the leader.",
    ],
    "value": [
        "{item} reaches {value} in {measure}.",
        "At {value}, the {measure} of {item} is worth a look.",
        "Reading off the {measure} for {item} gives {value}.",
        "We see {item} with its {measure} of {value}.",
    ],
    "higher": [
        "{item} is ahead of {other} in {measure}.",
        "The {measure} is greater for {item} than for {other}.",
        "Next to {other}, {item} has the bigger {measure}.",
    ],
    "lower": [
        "{item} lags behind {other} in {measure}.",
        "The {measure} is smaller for {item} than for {other}.",
        "{other} outdoes {item} on {measure}.",
    ],
    "rises": ["Across the layers, the {measure} builds up.", "Overall, the {measure} increases with depth."],
    "falls": ["Across the layers, the {measure} dies down.", "Overall, the {measure} decreases with depth."],
    "early": ["The {measure} is at its height early on.", "The bottom layers hold the peak {measure}."],
    "late": ["The {measure} is at its height late on.", "The closing layers hold the peak {measure}."],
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
