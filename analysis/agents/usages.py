"""A token in its sentence, and the facts about it that an explanation can claim.

A fact is a (field, value) pair. Fields are `word`, `previous`, `next`, `place`, `context` and
`substitute`, and for an attribute such as role `.role`, `previous.role` and `next.role`.
"""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from topolens.analysis.corpus.corpus import FOCUS
from topolens.analysis.embeddings.cloud import Cloud
from topolens.errors import InputError
from topolens.i18n import _

Fact = tuple[str, str]

WORD = re.compile(r"\w+(?:['’]\w+)*")
PLACES = (
    *("first", "last", "early", "late", "deep", "short", "long", "repeated"),
    *("after-punctuation", "before-punctuation", "before-number", "before-capital"),
)
HELD_OUT_SHARE = 0.4
_REACH = 300  # characters of context on either side
_NEIGHBOUR = re.compile(r"\w+(?:['’]\w+)*|\S")


@dataclass(frozen=True, eq=False)
class Usage:
    row: int
    before: str
    word: str
    after: str
    labels: tuple[Fact, ...] = ()

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for the same place in copies of one sentence."""
        return self.before, self.word, self.after

    @property
    def span(self) -> tuple[int, int]:
        return len(self.before), len(self.before) + len(self.word)

    @property
    def text(self) -> str:
        return self.before + self.word + self.after

    @cached_property
    def neighbours(self) -> dict[str, str]:
        left, right = _NEIGHBOUR.findall(self.before[-60:]), _NEIGHBOUR.findall(self.after[:60])
        return {"previous": left[-1].lower() if left else "", "next": right[0].lower() if right else ""}

    @cached_property
    def facts(self) -> frozenset[Fact]:
        left, right = WORD.findall(self.before[-_REACH:].lower()), WORD.findall(self.after[:_REACH].lower())
        length = len(left) + 1 + len(right)
        previous, following = self.neighbours.values()
        places = {
            "first": not left,
            "last": not right,
            "early": len(left) < 4,
            "late": len(right) < 3,
            "deep": len(left) >= 10,
            "short": length <= 10,
            "long": length > 20,
            "repeated": self.word.lower() in left + right,
            "after-punctuation": bool(previous) and not WORD.match(previous),
            "before-punctuation": bool(following) and not WORD.match(following),
            "before-number": following[:1].isdigit(),
            "before-capital": self.after.lstrip()[:1].isupper() and len(following) > 1,
        }
        return frozenset(
            [
                ("word", self.word.lower()),
                *((side, word) for side, word in self.neighbours.items() if word),
                *(("place", place) for place, holds in places.items() if holds),
                *(("context", word) for word in left + right),
                *self.labels,
            ]
        )

    def reworded(self, before: str, after: str) -> "Usage":
        """The same word in another context. Labels carry over, except those of a replaced neighbour."""
        new = Usage(self.row, before, self.word, after)
        changed = tuple(
            side + "." for side in new.neighbours if new.neighbours[side] != self.neighbours[side]
        )
        return replace(new, labels=tuple(fact for fact in self.labels if not fact[0].startswith(changed)))

    def excerpt(self, words: int = 5, mark: str = "[{}]") -> str:
        before, after = self.before.split(" "), self.after.split(" ")
        left = "…" * (len(before) > words + 1) + " ".join(before[-words - 1 :])[-_REACH:]
        right = " ".join(after[: words + 1])[:_REACH] + "…" * (len(after) > words + 1)
        return (left + mark.format(self.word) + right).strip()


class Usages:
    """The usages of a cloud's rows, and the split that every explanation of that corpus respects.

    A hash of its sentence decides whether a token is held out. So copies of a sentence fall on the same
    side, and no explainer has read what any explanation is tested on, whichever element it was written for.
    """

    def __init__(self, cloud: Cloud) -> None:
        if cloud.corpus is None or cloud.token_ids is None:
            raise InputError(_("These vectors came without their text, so there is nothing to explain."))
        self.corpus, self._ids = cloud.corpus, cloud.token_ids
        self.columns = {
            name: self.corpus.tokens[name].to_numpy(dtype=object, na_value="")
            for name in self.corpus.attributes
            if name != FOCUS  # it only repeats the word
        }
        self._made: dict[int, Usage] = {}
        sentences, inverse = np.unique(self.corpus.spans[self._ids, 0], return_inverse=True)
        draws = np.array([draw(self.corpus.sentences[number].lower()) for number in sentences])
        self.held_out: np.ndarray = (draws < HELD_OUT_SHARE)[inverse]
        self.shuffled: np.ndarray = np.argsort((draws * 2**20 % 1)[inverse], kind="stable")

    def __getitem__(self, row: int) -> Usage:
        if row not in self._made:
            token, sentence = int(self._ids[row]), self.corpus.spans[:, 0]
            places = {"": token, "previous": token - 1, "next": token + 1}
            labels = tuple(
                (f"{side}.{name}", str(column[place]))
                for side, place in places.items()
                if 0 <= place < len(sentence) and sentence[place] == sentence[token]
                for name, column in self.columns.items()
                if column[place] != ""
            )
            self._made[row] = Usage(row, *self.corpus.context(token), labels)
        return self._made[row]

    def of(self, rows: np.ndarray) -> list[Usage]:
        return [self[row] for row in rows.tolist()]


_KNOWN: WeakKeyDictionary[Cloud, Usages] = WeakKeyDictionary()


def usages_of(cloud: Cloud) -> Usages:
    if cloud not in _KNOWN:
        _KNOWN[cloud] = Usages(cloud)
    return _KNOWN[cloud]


def draw(*facts: object) -> float:
    """A number in [0, 1) that looks random but depends only on the facts."""
    return int.from_bytes(hashlib.blake2b(repr(facts).encode(), digest_size=6).digest()) / 2**48


def distinct(usages: list[Usage]) -> list[Usage]:
    """One of each: copies of a sentence are no new evidence."""
    return list({usage.key: usage for usage in usages}.values())


def sample(usages: list[Usage], size: int, seed: int = 0) -> list[Usage]:
    """Each token has one priority per seed, so overlapping elements choose, and reuse, the same tokens."""
    return sorted(distinct(usages), key=lambda usage: draw(seed, usage.key))[:size]
