"""The kinds of fact that the built-in explainer may use, and how each is read off a token."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from topolens.analysis.agents.findings import Facts
from topolens.analysis.agents.store import MEMORY, Store, remembered
from topolens.analysis.agents.topics import is_content_word, topics_of
from topolens.analysis.agents.usages import Usage, usages_of
from topolens.analysis.embeddings.cloud import Cloud
from topolens.errors import InputError
from topolens.i18n import N_, _

ASPECTS = {
    "words": N_("words"),
    "labels": N_("labels"),
    "neighbours": N_("neighbouring words"),
    "place": N_("place in the sentence"),
    "topics": N_("context"),
    "substitutes": N_("masked-model substitutes"),
}
QUICK = ("words", "labels", "neighbours", "place", "topics")  # those that need no model
SUBSTITUTES = 5

_KNOWN: WeakKeyDictionary[Usage, dict[tuple[str, ...], Facts]] = WeakKeyDictionary()


def checked_aspects(aspects: Iterable[str]) -> tuple[str, ...]:
    wanted = {aspects} if isinstance(aspects, str) else set(aspects)
    if not wanted or wanted - ASPECTS.keys():
        raise InputError(_("Choose aspects among: {choices}.").format(choices=", ".join(ASPECTS)))
    return tuple(name for name in ASPECTS if name in wanted)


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
class Reader:
    cloud: Cloud
    store: Store = MEMORY

    def facts(self, usages: list[Usage], substitutes: bool = False) -> list[Facts]:
        """All that a rule can ask about."""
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

    def candidates(self, usages: list[Usage], aspects: tuple[str, ...]) -> list[Facts]:
        """The facts of these aspects that are worth a claim. A topic's value is its words, spaced."""
        topics = topics_of(usages_of(self.cloud).corpus) if "topics" in aspects else []
        missing = [usage for usage in usages if aspects not in _KNOWN.setdefault(usage, {})]
        for usage, facts in zip(missing, self.facts(missing, "substitutes" in aspects), strict=True):
            context = {word for field, word in facts if field == "context" and is_content_word(word)}
            kept = [
                (field, value)
                for field, value in facts
                if aspect_of(field) in aspects and (field != "context" or value in context)
            ]
            kept += [("topic", " ".join(words)) for words in topics if not context.isdisjoint(words)]
            _KNOWN[usage][aspects] = frozenset(kept)
        return [_KNOWN[usage][aspects] for usage in usages]
