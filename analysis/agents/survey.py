"""Read facts off tokens, and count them."""

from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from topolens.analysis.agents.angles import QUICK
from topolens.analysis.agents.findings import Facts, Finding, column, select, significant, unlike
from topolens.analysis.agents.rules import Rule, leaves
from topolens.analysis.agents.store import MEMORY, Store, remembered
from topolens.analysis.agents.topics import is_content_word, topics_of
from topolens.analysis.agents.usages import Usage, sample, usages_of
from topolens.analysis.embeddings.cloud import Cloud

SUBSTITUTES = 5
MOST_FOR_MODEL = 40  # tokens of a group

_KNOWN: WeakKeyDictionary[Usage, dict[tuple[str, ...], Facts]] = WeakKeyDictionary()


@cache
def aspect_of(field: str) -> str:
    fields = {
        "word": "words",
        "previous": "neighbours",
        "next": "neighbours",
        "place": "place",
        "context": "topics",
    }
    return "substitutes" if field == "substitute" else fields.get(field, "labels")


@dataclass(frozen=True)
class Survey:
    """Counts the facts of tokens. With substitutes it counts samples, since each token costs a model pass."""

    cloud: Cloud
    store: Store = MEMORY
    aspects: tuple[str, ...] = QUICK

    def fits(self, rule: Rule, usages: list[Usage]) -> np.ndarray:
        """(usages,) 1 where the rule holds."""
        return column(rule, self._facts(usages, needs_model(rule)))

    def share(self, finding: Finding, usages: list[Usage]) -> float:
        counted = self._affordable(usages) if needs_model(finding.rule) else usages
        return float(self.fits(finding.rule, counted).mean()) if counted else 0.0

    def significant(self, first: list[Usage], second: list[Usage], leads: bool = False) -> list[Finding]:
        """With each topic spelled out as its words."""
        return [
            Finding("context", tuple(each.values[0].split()), each.sign) if each.field == "topic" else each
            for each in significant(self.candidates(first), self.candidates(second), leads)
        ]

    def select(
        self, first: list[Usage], second: list[Usage], offered: list[Finding], most: int, given: list[Finding]
    ) -> dict[Finding, float]:
        return select(self._counted(first), self._counted(second), offered, most, given)

    def contrast(
        self, first: list[Usage], second: list[Usage], most: int, leads: bool = False
    ) -> dict[Finding, float]:
        return self.select(first, second, self.significant(first, second, leads), most, [])

    def unlike(self, usages: list[Usage], offered: list[Finding], given: list[Finding]) -> list[Finding]:
        return unlike(self._counted(usages), offered, given)

    def candidates(self, usages: list[Usage]) -> list[Facts]:
        """The facts of the chosen aspects that are worth a claim. A topic's value is its words, spaced."""
        aspects, usages = self.aspects, self._affordable(usages)
        topics = topics_of(usages_of(self.cloud).corpus) if "topics" in aspects else []
        missing = [usage for usage in usages if aspects not in _KNOWN.setdefault(usage, {})]
        for usage, facts in zip(missing, self._facts(missing, "substitutes" in aspects), strict=True):
            context = {word for field, word in facts if field == "context" and is_content_word(word)}
            kept = [
                (field, value)
                for field, value in facts
                if aspect_of(field) in aspects and (field != "context" or value in context)
            ]
            kept += [("topic", " ".join(words)) for words in topics if not context.isdisjoint(words)]
            _KNOWN[usage][aspects] = frozenset(kept)
        return [_KNOWN[usage][aspects] for usage in usages]

    def _affordable(self, usages: list[Usage]) -> list[Usage]:
        return sample(usages, MOST_FOR_MODEL) if "substitutes" in self.aspects else usages

    def _counted(self, usages: list[Usage]) -> list[Facts]:
        return self._facts(self._affordable(usages), "substitutes" in self.aspects)

    def _facts(self, usages: list[Usage], substitutes: bool) -> list[Facts]:
        if not substitutes:
            return [usage.facts for usage in usages]
        from topolens.analysis.agents.masked import choose_masked_model, fill

        model = choose_masked_model(self.cloud.model)
        guesses = remembered(
            self.store,
            usages,
            lambda usage: ["substitutes", model, usage.key],
            lambda missing: fill(model, [(usage.before, usage.after) for usage in missing], SUBSTITUTES),
        )
        return [
            usage.facts | {("substitute", word.lower()) for word in words}
            for usage, words in zip(usages, guesses, strict=True)
        ]


def needs_model(rule: Rule) -> bool:
    return any(leaf["field"] == "substitute" for leaf in leaves(rule))
