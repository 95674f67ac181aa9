"""Plain text to sentences, with sentencex."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import sentencex

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.table import TEXT, Table, tidy
from topolens.i18n import _

_FINISHED = re.compile(r"[.!?…:。！？][\"'”’»)\]]*$")
_SAMPLE_BYTES = 200_000
_NARROWEST_PAGE = 40
_PAIRED_MARKS = str.maketrans(dict.fromkeys("\"'`‘’‚“”„«»‹›()[]{}<>「」『』《》", " "))


def read_prose(text: bytes, *, split: bool = True) -> Table:
    """A line break ends a sentence, unless the text was wrapped at a fixed width."""
    _check_size(text)
    wrapped = split and _is_wrapped(text[:_SAMPLE_BYTES].decode(errors="ignore"))
    sentences, lines = [], []
    for line, passage in _passages(text, wrapped):
        for sentence in _split(passage) if split else [passage]:
            if sentence.strip():
                sentences.append(sentence)
                lines.append(line)
    notices = [_("The lines of each paragraph were joined, as the text looks wrapped.")] if wrapped else []
    columns = {"sentence": tidy(pa.array(sentences, TEXT))}
    return Table(columns, np.array(lines), np.zeros(len(lines), bool), notices=notices, prose=True)


def _split(passage: str) -> Iterator[str]:
    """sentencex never splits between paired marks, so one stray quote would join a page. It sees spaces."""
    start = 0
    for end in accumulate(map(len, sentencex.segment("en", passage.translate(_PAIRED_MARKS))[:-1])):
        if passage[end : end + 1].islower() and passage[start:end].rstrip().endswith(tuple("\"'”’»)")):
            continue  # “Stop!” she said
        space = passage.rfind(" ", max(start, end - 4), end)  # an opening mark goes with the next sentence
        end = space + 1 if space >= 0 else end
        yield passage[start:end]
        start = end
    yield passage[start:]


def _check_size(text: bytes) -> None:
    """Count runs of non-spaces, which refuses a huge text long before splitting it would."""
    count = 0
    for start in range(0, len(text), 1 << 24):
        visible = np.frombuffer(text[start : start + (1 << 24)], np.uint8) > ord(" ")
        count += int(np.count_nonzero(visible[1:] & ~visible[:-1]))
        limits.check_tokens(count)


def _passages(text: bytes, wrapped: bool) -> Iterator[tuple[int, str]]:
    first = 0
    held: list[str] = []
    for number, raw in enumerate(io.BytesIO(text), 1):
        if line := raw.decode().replace("\xa0", " ").strip():
            first = first if held else number
            held.append(line)
        if held and not (wrapped and line):
            yield first, " ".join(held)
            held = []
    if held:
        yield first, " ".join(held)


def _is_wrapped(sample: str) -> bool:
    """Whether most lines stop in mid-sentence just where the next word would no longer fit."""
    lines = [line.strip() for line in sample.split("\n")] + [""]
    pairs = [(line, following) for line, following in pairwise(lines) if line]
    inner = [(line, following) for line, following in pairs if following]
    if not inner or not any(_FINISHED.search(line) for line, _following in pairs):
        return False
    width = np.percentile([len(line) for line, _following in inner], 90)
    cut = sum(
        len(line) + 1 + len(following.split()[0]) >= 0.8 * width and not _FINISHED.search(line)
        for line, following in inner
    )
    return bool(width >= _NARROWEST_PAGE and cut > len(inner) / 2)
