"""gettext, in the language of the current request or run."""

import gettext
from contextvars import ContextVar
from functools import cache
from pathlib import Path

language: ContextVar[str] = ContextVar("language", default="en")


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation("topolens", Path(__file__).parent / "locale", [code], fallback=True)


def _(message: str) -> str:
    return _catalogue(language.get()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(language.get()).ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a module-level string for extraction; `_` translates it where it is shown."""
    return message
