"""What a person writes in a note."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.notes.tables import NoteVersion

MAX_TEXT = 20_000
MAX_CLAIM = 1000
MAX_WORDS = 50
MAX_WORD = 200


def folded(text: str) -> str:
    """The form in which texts are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def split_words(typed: str | None) -> list[str]:
    return re.split(r"[,;\n]", typed or "")


def distinct(words: list[str]) -> list[str]:
    kept: dict[str, str] = {}
    for word in words:
        kept.setdefault(folded(word), " ".join(word.split()))
    return [word for word in kept.values() if word]


@dataclass(frozen=True)
class Content:
    text: str = ""
    tags: list[str] = field(default_factory=list)  # for sorting notes
    keywords: list[str] = field(default_factory=list)  # what the target is about
    claim: str = ""
    counter_examples: str = ""
    evidence: list[str] = field(default_factory=list)  # ids of targets that support the claim
    counter_evidence: list[str] = field(default_factory=list)  # and of those that speak against it

    @classmethod
    def of(cls, version: NoteVersion) -> "Content":
        citations = version.citations if version.claim else []  # spares a query for each plain note
        cited = [[each.target_id for each in citations if each.supports == s] for s in (True, False)]
        return cls(
            version.text, version.tags, version.keywords, version.claim, version.counter_examples, *cited
        )

    def cleaned(self) -> "Content":
        if max(len(self.text), len(self.counter_examples)) > MAX_TEXT:
            raise InputError(_("A note holds up to {limit:,} characters.").format(limit=MAX_TEXT))
        if len(self.claim) > MAX_CLAIM:
            raise InputError(_("A claim holds up to {limit:,} characters.").format(limit=MAX_CLAIM))
        tags = distinct([folded(tag).lstrip("#") for tag in self.tags])
        keywords = distinct(self.keywords)
        if max(map(len, [tags, keywords, self.evidence, self.counter_evidence])) > MAX_WORDS:
            message = _("A note holds up to {limit} tags, keywords or cited results.")
            raise InputError(message.format(limit=MAX_WORDS))
        if any(len(word) > MAX_WORD for word in (*tags, *keywords)):
            raise InputError(_("A tag or keyword holds up to {limit} characters.").format(limit=MAX_WORD))
        if set(self.evidence) & set(self.counter_evidence):
            raise InputError(_("A result cannot be both evidence and a counter-example."))
        return replace(
            self,
            text=self.text.strip(),
            tags=tags,
            keywords=keywords,
            claim=" ".join(self.claim.split()),
            counter_examples=self.counter_examples.strip(),
            evidence=sorted(set(self.evidence)),
            counter_evidence=sorted(set(self.counter_evidence)),
        )
