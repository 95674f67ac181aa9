"""Text and numbers in the language of the current request or run."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from io import BytesIO
from numbers import Number
from pathlib import Path
from string import Formatter
from typing import Any

LANGUAGES = {"en": "English", "de": "Deutsch"}
CATALOGUES = Path(__file__).parent / "locale"

_SEPARATORS = {"en": ".,", "de": ",."}  # before decimals, and between thousands
_NOTATIONS = {"de": str.maketrans({".": ",", ",": ".", "%": "\N{NO-BREAK SPACE}%"})}

language: ContextVar[str] = ContextVar("language", default="en")


@contextmanager
def speaking(code: str) -> Iterator[None]:
    previous = language.set(code)
    try:
        yield
    finally:
        language.reset(previous)


def negotiate(accepted: str) -> str:
    """The language that an Accept-Language header ranks highest among ours."""
    best, best_weight = "en", 0.0
    for entry in accepted.lower().replace(" ", "").split(","):
        tag, _mark, quality = entry.partition(";q=")
        try:
            weight = float(quality or 1)
        except ValueError:
            continue
        if (code := tag.partition("-")[0]) in LANGUAGES and weight > best_weight:
            best, best_weight = code, weight
    return best


def separators() -> str:
    """As Plotly's layout takes them."""
    return _SEPARATORS.get(language.get(), ".,")


def numeral(value: Any, spec: str = "") -> str:
    """Like `format`, with the language's separators. Text is taken to be a number written in English."""
    return format(value, spec).translate(_NOTATIONS.get(language.get(), {}))


class _Numbers(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return numeral(value, format_spec) if isinstance(value, Number) else format(value, format_spec)


class _Template(str):
    def format(self, *values: Any, **named: Any) -> str:
        return _Numbers().vformat(self, values, named)


@cache
def _messages(code: str) -> Any:
    from babel.messages.pofile import read_po  # English never needs it

    with (CATALOGUES / f"{code}.po").open("rb") as file:
        return read_po(file)


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    """Compiled here, so that no compiled file can fall behind its source."""
    if code == "en" or code not in LANGUAGES:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    write_mo(compiled := BytesIO(), _messages(code))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))


def _localised(text: str) -> str:
    return _Template(text) if "{" in text and language.get() in _NOTATIONS else text


def _(message: str) -> str:
    """The message, translated. Its `format` method writes numbers as `numeral` does."""
    # gettext answers the empty message with the catalogue's header.
    return message and _localised(_catalogue(language.get()).gettext(message))


def ngettext(singular: str, plural: str, count: int) -> str:
    return _localised(_catalogue(language.get()).ngettext(singular, plural, count))


def N_(message: str) -> str:
    """Mark a module-level string for extraction; `_` translates it where it is shown."""
    return message


def quoted(text: str) -> str:
    return _("“{value}”").format(value=text)


def reworded(text: str) -> str:
    """A finished English message, such as a worker stores for all readers, in this reader's language.

    It is matched against the catalogue's templates. Text that fits none stays as it is.
    """
    code = language.get()
    return _reworded(text, code) if text and code != "en" and code in LANGUAGES else text


@lru_cache(maxsize=1024)
def _reworded(text: str, code: str) -> str:
    for literals, names, translation in _templates(code):
        if (gaps := _gaps(literals, text)) is not None:
            values, parts = dict(zip(names, gaps, strict=True)), Formatter().parse(translation)
            return "".join(literal + _value(values, name, spec) for literal, name, spec, _kind in parts)
    return text


@cache
def _templates(code: str) -> list[tuple[list[str], list[str], str]]:
    """Each message's fixed texts, the placeholders between them and its translation; the longest first."""
    found = []
    for message in _messages(code):
        pairs = zip(message.id, message.string, strict=True) if message.pluralizable else None
        for source, translation in pairs or [(message.id, message.string)]:
            literals, names = [""], []
            for literal, name, _spec, _kind in Formatter().parse(source):
                literals[-1] += literal
                if name is not None:
                    literals.append("")
                    names.append(name)
            # One as short as "{some} or {last}" would fit sentences that were never made from it.
            if translation and (not names or len("".join(literals)) > 8):
                found.append((literals, names, translation))
    return sorted(found, key=lambda each: -len("".join(each[0])))


def _gaps(literals: list[str], text: str) -> list[str] | None:
    """What stands between the fixed texts, if the text has them all."""
    if len(literals) == 1:
        return [] if text == literals[0] else None
    first, *middle, last = literals
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return None
    rest, gaps = text[len(first) :].removesuffix(last), []
    for literal in middle:
        if not literal or literal not in rest:
            return None
        gap, _literal, rest = rest.partition(literal)
        gaps.append(gap)
    return [*gaps, rest]


def _value(values: dict[str, str], name: str | None, spec: str | None) -> str:
    if name is None:
        return ""
    if spec:
        return numeral(values[name])
    return reworded(values[name]) if name in ("reason", "cause", "element") else values[name]
