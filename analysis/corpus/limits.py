"""How much a corpus may hold. docs/data.md states the same figures."""

from topolens.errors import InputError
from topolens.i18n import _

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_TOKENS = 12_000_000
MAX_LINES = 20_000_000
MAX_COLUMNS = 500
MAX_SENTENCE_WORDS = 10_000
MAX_SENTENCE_CHARACTERS = 100_000
MAX_VECTOR_WIDTH = 65_536


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = _("The file is larger than the limit of {limit:,} MB. Split it into several corpora.")
        raise InputError(message.format(limit=MAX_FILE_BYTES // 10**6))


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        message = _(
            "Unpacked, the file is larger than the limit of {limit:,} MB. Split it into several corpora."
        )
        raise InputError(message.format(limit=MAX_UNPACKED_BYTES // 10**6))


def check_tokens(count: int) -> None:
    if count > MAX_TOKENS:
        message = _("The file has more words than the limit of {limit:,}. Split it into several corpora.")
        raise InputError(message.format(limit=MAX_TOKENS))


def check_lines(count: int) -> None:
    if count > MAX_LINES:
        message = _("The file has more lines than the limit of {limit:,}. Split it into several corpora.")
        raise InputError(message.format(limit=MAX_LINES))


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        message = _("The table has {count:,} columns; the limit is {limit:,}.")
        raise InputError(message.format(count=count, limit=MAX_COLUMNS))


def check_sentence(place: str, *, words: int = 0, characters: int = 0) -> None:
    if words > MAX_SENTENCE_WORDS:
        message = _("{place}: the sentence has {count:,} words; the limit is {limit:,}. Split it up.")
        raise InputError(message.format(place=place, count=words, limit=MAX_SENTENCE_WORDS))
    if characters > MAX_SENTENCE_CHARACTERS:
        message = _("{place}: the sentence has {count:,} characters; the limit is {limit:,}. Split it up.")
        raise InputError(message.format(place=place, count=characters, limit=MAX_SENTENCE_CHARACTERS))
