"""The prompts that span the function space: 6 types × 20 categories × 5 prompts, written by a model."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from topolens import i18n
from topolens.errors import InputError
from topolens.i18n import _

Language = Literal["en", "de"]
OWN = "own"  # the type of the categories that users add
MAX_OWN_PROMPTS = 1000


@dataclass(frozen=True)
class Category:
    id: str  # type/category
    prompts: tuple[str, ...]

    @property
    def type(self) -> str:
        return self.id.partition("/")[0]


@cache
def _types() -> list[dict[str, Any]]:
    return json.loads(Path(__file__).with_name("prompts.json").read_text(encoding="utf-8"))["types"]


@cache
def built_in(language: Language) -> tuple[Category, ...]:
    return tuple(
        Category(f"{kind['id']}/{category['id']}", tuple(category["prompts"][language]))
        for kind in _types()
        for category in kind["categories"]
    )


def own_categories(prompts: Mapping[str, Iterable[str]]) -> tuple[Category, ...]:
    """From category names and their prompts."""
    found = []
    for name, texts in prompts.items():
        distinct = () if isinstance(texts, str) else tuple(dict.fromkeys(t for t in texts if t.strip()))
        if not name.strip() or len(distinct) < 2:
            message = _("A category needs a name and at least two different prompts; “{name}” has {count}.")
            raise InputError(message.format(name=name, count=len(distinct)))
        found.append(Category(f"{OWN}/{name}", distinct))
    if sum(len(category.prompts) for category in found) > MAX_OWN_PROMPTS:
        raise InputError(_("You can add at most {limit} prompts.").format(limit=MAX_OWN_PROMPTS))
    return tuple(found)


@cache
def _names() -> dict[str, dict[str, str]]:
    names = {kind["id"]: kind["name"] for kind in _types()}
    return names | {f"{k['id']}/{each['id']}": each["name"] for k in _types() for each in k["categories"]}


def name_of(id: str) -> str:
    """A type's or category's name in the reader's language."""
    if id == OWN:
        return _("Your own")
    if id not in _names():
        return id.partition("/")[2]
    return _names()[id].get(i18n.language.get(), _names()[id]["en"])


def guess_language(prompt: str) -> Language:
    """Whichever half of the prompt set uses the prompt's words more."""
    english, german = _word_counts("en"), _word_counts("de")
    odds = sum(math.log((german[word] + 1) / (english[word] + 1)) for word in _words(prompt))
    return "de" if odds > 0 else "en"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", text.casefold())


@cache
def _word_counts(language: Language) -> Counter[str]:
    return Counter(_words(" ".join(text for category in built_in(language) for text in category.prompts)))
