"""The built-in narratives. Each name and figure is drawn from the facts together with the claim it makes."""

from collections.abc import Callable
from typing import Any

from topolens.analysis.agents.explanation import Claim
from topolens.analysis.narratives.checking import check_claim
from topolens.analysis.narratives.facts import Facts, Series
from topolens.i18n import _, numeral, quoted

Writer = Callable[..., None]  # (draft, *series)

WEAK_SIMILARITY = "0.4"


class Draft:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.sentences: list[str] = []
        self.claims: list[Claim] = []
        self.keywords: list[str] = []
        self._pending: list[tuple[str, dict[str, Any]]] = []

    def claim(self, kind: str, series: Series, at: int | None = None, **data: Any) -> None:
        """Part of the next sentence."""
        item = {} if at is None else {"key": series.keys[at], "item": series.names[at]}
        self._pending.append((kind, {"series": series.id, **item, **data}))

    def value(self, series: Series, at: int) -> str:
        self.claim("value", series, at, value=series.shown(at))
        return series.shown(at)

    def ranked(self, series: Series, rank: int = 1, end: str = "highest") -> dict[str, str]:
        """The name and value of the item at this rank."""
        at = series.ranked(end == "lowest")[rank - 1]
        self.claim("rank", series, at, rank=rank, end=end)
        self.keywords.append(series.names[at])
        return {"name": series.names[at], "value": self.value(series, at)}

    def say(self, template: str, **words: str) -> None:
        sentence = template.format(**words)
        self.sentences.append(sentence)
        self.claims += [Claim(kind, sentence, data) for kind, data in self._pending]
        self._pending = []


def _attribution(draft: Draft, score: Series, probability: Series, average: Series | None = None) -> None:
    context, order = draft.facts.context, score.ranked()
    word = quoted(context["explained"])
    if "instead_of" in context:
        word = _("{word} rather than “{other}”").format(word=word, other=context["instead_of"])
    if context["method"] == "saliency":
        template = _("The choice of {word} is most sensitive to “{name}” (score {value}).")
    elif score.values[order[0]] > 0:
        template = _("“{name}” does most to make the model choose {word} (score {value}).")
    else:
        template = _("No word speaks for {word}; the highest score is that of “{name}” ({value}).")
    draft.say(template, word=word, **draft.ranked(score))
    if len(order) > 1 and score.values[order[1]] > 0:
        draft.say(_("Next comes “{name}” ({value})."), **draft.ranked(score, 2))
    if len(order) > 1 and score.values[order[-1]] < -0.05 * abs(score.values[order[0]]):
        draft.claim("comparison", score, order[-1], relation="lower", value="0")
        draft.say(_("“{name}” speaks against it most ({value})."), **draft.ranked(score, 1, "lowest"))
    # The outputs before the explained one are the last of its inputs.
    at = sum(key in probability.keys for key in score.keys)
    chance = draft.value(probability, at)
    draft.say(
        _("The model gives “{name}” a probability of {value}."), name=probability.names[at], value=chance
    )
    if average:
        template = _(
            "Over the whole continuation, “{name}” has the highest average score in the prompt ({value})."
        )
        draft.say(template, **draft.ranked(average))


def _deletion(draft: Draft, drop: Series) -> None:
    chance = drop.keys.index("random")
    best = next(at for at in drop.ranked() if at != chance)
    if draft.facts.context["trusted"] == "none":
        if drop.values[best] > drop.values[chance]:
            draft.claim("rank", drop, best, rank=1, end="highest")
            draft.say(_("{name} does best, so start with that."), name=drop.names[best])
        draft.say(_("No method clearly beats chance on this prompt, so read all of the scores with care."))
    else:
        draft.claim("rank", drop, best, rank=1, end="highest")
        draft.claim("comparison", drop, best, relation="higher", other_key="random")
        draft.say(_("{name} is the method to trust for this prompt."), name=drop.names[best])
    draft.keywords.append(drop.names[best])
    for at in drop.ranked():
        template = (
            _("Deleting random tokens lowers the probability by {value}.")
            if at == chance
            else _("Deleting the top tokens of {name} lowers the probability by {value}.")
        )
        draft.say(template, name=drop.names[at], value=draft.value(drop, at))


def _influence(draft: Draft, similarity: Series) -> None:
    draft.say(
        _("The closest document is “{name}”, with a similarity of {value}."), **draft.ranked(similarity)
    )
    if len(similarity.values) > 1:
        draft.say(_("Next comes “{name}” ({value})."), **draft.ranked(similarity, 2))
    if max(similarity.values) < float(WEAK_SIMILARITY):
        draft.claim("comparison", similarity, similarity.ranked()[0], relation="lower", value=WEAK_SIMILARITY)
        draft.say(
            _("Below {value}, even the closest one is only loosely related."), value=numeral(WEAK_SIMILARITY)
        )
    if draft.facts.context["training_data"] == "no":
        draft.say(_("This collection is not the model's training data."))
    draft.say(_("A similar text is no proof that it caused the model's answer."))


def _similar(draft: Draft, similarity: Series, accuracy: Series) -> None:
    draft.say(
        _("To the model, this prompt is most like “{name}” (similarity {value})."), **draft.ranked(similarity)
    )
    draft.say(_("Next comes “{name}” ({value})."), **draft.ranked(similarity, 2))
    draft.say(_("It is least like “{name}” ({value})."), **draft.ranked(similarity, 1, "lowest"))
    template = _("With this model, the top match is right for {value} of the test prompts.")
    draft.say(template, value=draft.value(accuracy, 0))


def _map(draft: Draft, distance: Series, kept: Series) -> None:
    template = _("On the map, the prompt lies nearest to “{name}” (distance {value}).")
    draft.say(template, **draft.ranked(distance, 1, "lowest"))
    draft.say(_("Next comes “{name}” ({value})."), **draft.ranked(distance, 2, "lowest"))
    template = _(
        "The map shows {value} of the variation between tasks, so its neighbours can differ from the ranking."
    )
    draft.say(template, value=draft.value(kept, 0))


def _layers(draft: Draft, norm: Series, change: Series) -> None:
    peak = change.ranked()[0]
    draft.say(_("The state changes most in {name} (by {value})."), **draft.ranked(change))
    draft.claim("position", change, part=change.third(peak))
    places = {
        "early": _("That is in the first third of the model."),
        "middle": _("That is in the middle third of the model."),
        "late": _("That is in the last third of the model."),
    }
    draft.say(places[change.third(peak)])
    trends = {
        "rises": _("From start to end, the state grows from {first} to {last}."),
        "falls": _("From start to end, the state shrinks from {first} to {last}."),
    }
    for direction, template in trends.items():
        if check_claim(Claim("trend", "", {"series": norm.id, "direction": direction}), draft.facts).passed:
            draft.claim("trend", norm, direction=direction)
            draft.say(template, first=draft.value(norm, 0), last=draft.value(norm, len(norm.values) - 1))
    draft.say(_("It is largest after {name} ({value})."), **draft.ranked(norm))


def _causal(draft: Draft, accuracy: Series, effect: Series) -> None:
    plain, vector, random, examples = range(4)
    gain = accuracy.values[vector] - accuracy.values[plain]
    if gain:
        draft.claim(
            "comparison", accuracy, vector, relation="higher" if gain > 0 else "lower", other_key="plain"
        )
    template = (
        _("Adding the task vector raises the share of right answers from {plain} to {vector}.")
        if gain > 0
        else _(
            "The task vector does not help: {vector} of the answers are right with it, and {plain} without."
        )
    )
    draft.say(template, plain=draft.value(accuracy, plain), vector=draft.value(accuracy, vector))
    draft.say(_("A random vector of the same length gives {value}."), value=draft.value(accuracy, random))
    draft.say(
        _("With ten examples in the prompt, the model reaches {value}."),
        value=draft.value(accuracy, examples),
    )
    draft.say(_("The most influential attention head is {name} (effect {value})."), **draft.ranked(effect))


WRITERS: dict[str, Writer] = {
    "attribution": _attribution,
    "deletion": _deletion,
    "influence": _influence,
    "types": _similar,
    "categories": _similar,
    "map": _map,
    "layers": _layers,
    "causal": _causal,
}
