"""Split a sentence into words, and find the one that the user means."""

import unicodedata

import regex

from topolens.analysis.corpus import limits
from topolens.errors import InputError
from topolens.i18n import _

Span = tuple[int, int]

# With the `w` flag, \b is Unicode's word boundary (UAX 29), which holds for every script.
_WORD = regex.compile(r"(?ws)\S.*?(?:\b|(?=\s)|\Z)")
# Brackets around a bare number are a citation.
MARK = regex.compile(r"\[(?!\s*[\d,–-]+\s*\])( *+)([^\[\]\s](?:[^\[\]]*[^\[\]\s])?)( *+)\]")
_APOSTROPHES = "'’"


class UnclearFocusError(InputError):
    """The focus is absent or ambiguous."""


def split_words(text: str, focus: list[Span]) -> list[Span]:
    """The span of each word. A focus is one word, even where it is a phrase or a part of a word."""
    spans, done = [], 0
    for start, end in focus:
        spans += [match.span() for match in _WORD.finditer(text, done, start)]
        spans.append((start, end))
        done = end
    return spans + [match.span() for match in _WORD.finditer(text, done)]


def unmark(text: str, marks: list[regex.Match[str]]) -> tuple[str, list[Span]]:
    """The text without these brackets, and the spans that they held."""
    plain, spans, done = "", [], 0
    for mark in marks:
        plain += text[done : mark.start()]
        # Spaces inside the brackets count only where they alone part two words.
        if mark[1] and plain and not plain[-1].isspace():
            plain += " "
        spans.append((len(plain), len(plain) + len(mark[2])))
        done = mark.end()
        plain += mark[2] + (" " if mark[3] and text[done : done + 1].isalnum() else "")
    return plain + text[done:], spans


def locate(text: str, word: str | None, brackets: bool = True) -> tuple[str, Span]:
    """The sentence without its marking brackets, and the span of `word`, or of what the brackets mark."""
    marks = list(MARK.finditer(text)) if brackets else []
    if word is not None:
        marks = [mark for mark in marks if _folded(mark[2]) == _folded(word)]
    if len(marks) == 1:
        plain, (span,) = unmark(text, marks)
        return plain, span
    if marks:
        raise UnclearFocusError(_("more than one word is in [brackets]"))
    if word is None:
        raise UnclearFocusError(_("no focus word is given"))
    found = _occurrences(text, word)
    if len(found) > 1 and word != word.lower():  # a capital is a deliberate hint; its absence is not
        found = [(start, end) for start, end in found if text[start:end] == word] or found
    if not found:
        raise UnclearFocusError(_("“{word}” is not a word of the sentence").format(word=word[:60]))
    if len(found) > 1:
        message = _("“{word}” occurs {count} times; put the right one in [brackets]")
        raise UnclearFocusError(message.format(word=word[:60], count=len(found)))
    return text, found[0]


def _folded(text: str) -> str:
    """For comparing: the same length, in lower case, with one kind of apostrophe and space."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("\xa0", " ").replace("ς", "σ")


def _occurrences(text: str, word: str) -> list[Span]:
    """As whole words, or else as a part that an apostrophe sets off, like the ’s of “Ann’s”."""
    haystack, needle, spans = _folded(text), _folded(word), []
    start = haystack.find(needle)
    while start >= 0:
        spans.append((start, start + len(needle)))
        start = haystack.find(needle, start + len(needle))
    edges = {edge for span in split_words(text, []) for edge in span}
    if whole := [span for span in spans if edges.issuperset(span)]:
        return whole
    for at in (at for at, character in enumerate(text) if character in _APOSTROPHES):
        edges |= {at, at + 1, at - 1} if haystack[at - 1 : at + 2] == "n't" else {at, at + 1}
    return [span for span in spans if edges.issuperset(span)]


def typed_sentence(typed: str, word: str | None = None) -> tuple[str, int, int]:
    """A sentence as typed, with its focus in [brackets] or named by `word`: the text, start and end."""
    typed = unicodedata.normalize("NFC", typed).strip()
    limits.check_sentence(_("Your text"), characters=len(typed))
    try:
        text, (start, end) = locate(typed, None if MARK.search(typed) else word)
    except UnclearFocusError as error:
        message = _("The focus is unclear: {cause}. Mark one word, as in “We met [on] Friday.”")
        raise InputError(message.format(cause=error)) from error
    return text, start, end
