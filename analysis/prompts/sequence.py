"""A prompt and its continuation as tokens, and the words and sentences that they form."""

import re
from dataclasses import dataclass
from typing import Literal

Unit = Literal["token", "word", "sentence"]

_SENTENCE_END = re.compile(r"(?:[.!?][\"'”’)\]]*\s+|[。！？]\s*|\n\s*)(?=\S)")
_ABBREVIATION = re.compile(r"(?:^|[\s.(])(?:[^\W\d]|Mr|Mrs|Ms|Dr|Prof|St|vs|bzw|Nr|ca)\.\s$")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # scripts that put no space between words


@dataclass(frozen=True)
class Token:
    id: int
    text: str  # whole characters; the tokens that share a character's bytes all carry that character
    marker: bool = False  # a special token, such as the start of a chat turn
    part: int = 1  # which of those sharing tokens this is
    parts: int = 1

    @property
    def label(self) -> str:
        return self.text if self.parts == 1 else f"{self.text} ({self.part}/{self.parts})"


@dataclass(frozen=True)
class Span:
    """Tokens `start` up to `end`, read as one."""

    start: int
    end: int
    text: str
    marker: bool = False

    @property
    def name(self) -> str:
        return visible(self.text)


def visible(text: str) -> str:
    """The text without its outer spaces, with a symbol for whatever could not be seen otherwise."""
    shown = text.replace("\r", "").replace("\n", "↵").replace("\t", "⇥").strip()
    return shown or "␣"


def joined(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.part == 1)


def sentence_starts(text: str) -> list[int]:
    ends = (match.end() for match in _SENTENCE_END.finditer(text))
    return [0, *(end for end in ends if not _ABBREVIATION.search(text, max(0, end - 8), end))]


def spans(tokens: list[Token], unit: Unit, offset: int = 0) -> list[Span]:
    """Group the tokens. `offset` is the position of the first one."""
    if unit == "token":
        return [Span(at, at + 1, token.label, token.marker) for at, token in enumerate(tokens, offset)]
    starts = _word_starts(tokens) if unit == "word" else _sentence_token_starts(tokens)
    return [
        Span(offset + start, offset + end, joined(tokens[start:end]), tokens[start].marker)
        for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False)
    ]


def _word_starts(tokens: list[Token]) -> list[int]:
    return [at for at, token in enumerate(tokens) if at == 0 or not _same_word(tokens[at - 1], token)]


def _same_word(before: Token, token: Token) -> bool:
    if token.part > 1:
        return True
    if before.marker or token.marker or _UNSPACED.match(token.text):
        return False
    return before.text[-1:].isalnum() and bool(re.match(r"\w|['’]\w|[\u0300-\u036f]", token.text))


def _sentence_token_starts(tokens: list[Token]) -> list[int]:
    boundaries = set(sentence_starts(joined(tokens)))
    starts, character = [], 0
    for at, token in enumerate(tokens):
        if token.part > 1:
            continue
        first_letter = character + len(token.text) - len(token.text.lstrip())
        opens = bool(token.text.strip()) and first_letter in boundaries
        if at == 0 or opens or token.marker or tokens[at - 1].marker:
            starts.append(at)
        character += len(token.text)
    return starts
