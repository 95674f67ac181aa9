"""Word-level edits between two sentences that each have a focus word."""

import re
from collections.abc import Sequence

import numpy as np

from topolens.errors import InputError
from topolens.i18n import _

Sentence = tuple[str, str, str]  # the text before the focus word, the word, the text after
Pair = tuple[str, str]  # an old word and a new one; "" stands for none

MOST_WORDS = 300


def align(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """A shortest sequence of substitutions, insertions and deletions, with the unchanged words between."""
    costs = [list(range(len(new) + 1))]
    for row, word in enumerate(old, 1):
        above, here = costs[-1], [row]
        for column, other in enumerate(new):
            here.append(min(above[column] + (word != other), above[column + 1] + 1, here[column] + 1))
        costs.append(here)
    pairs, row, column = [], len(old), len(new)
    while row or column:
        cost = costs[row][column]
        both = row and column and cost == costs[row - 1][column - 1] + (old[row - 1] != new[column - 1])
        deleted = not both and row and cost == costs[row - 1][column] + 1
        pairs.append((old[row - 1] if both or deleted else "", "" if deleted else new[column - 1]))
        row, column = row - bool(both or deleted), column - (not deleted)
    return pairs[::-1]


def pairs_between(old: Sentence, new: Sentence) -> tuple[list[Pair], int]:
    """The alignment that keeps the two focus words together, and their place in it."""
    for sentence in (old, new):
        if (count := len("".join(sentence).split())) > MOST_WORDS:
            message = _("A trajectory's sentences can have {most} words, but one has {count}.")
            raise InputError(message.format(most=MOST_WORDS, count=count))
    left = align(old[0].split(), new[0].split())
    return [*left, (old[1], new[1]), *align(old[2].split(), new[2].split())], len(left)


def morph(source: Sentence, target: Sentence, steps: int, seed: int) -> list[Sentence]:
    """Up to `steps` sentences in between, with the edits spread evenly over them.

    Each side of the focus word is rewritten in one sweep, inwards or outwards, so that a sentence is a piece
    of the source joined to a piece of the target. The seed picks the directions and how the sweeps alternate.
    """
    pairs, focus = pairs_between(source, target)
    random = np.random.default_rng(seed)
    edits = [place for place, (old, new) in enumerate(pairs) if old != new]
    sweeps = [
        [place for place in edits if np.sign(place - focus) == side][:: random.choice([1, -1])]
        for side in (-1, 0, 1)
    ]
    turns = random.permutation([number for number, sweep in enumerate(sweeps) for _place in sweep])
    order = [sweeps[turn].pop() for turn in turns]
    sentences = []
    for count in sorted(
        {round(step * len(order) / (steps + 1)) for step in range(1, steps + 1)} - {0, len(order)}
    ):
        done = set(order[:count])
        words = [pair[place in done] for place, pair in enumerate(pairs)]
        before, after = (" ".join(filter(None, part)) for part in (words[:focus], words[focus + 1 :]))
        # A focus word such as 's is written against its neighbour.
        like = target if focus in done else source
        before += " " * (bool(before) and not like[0][-1:].strip())
        after = " " * (bool(after) and not like[2][:1].strip()) + after
        sentences.append((before, words[focus], after))
    return sentences


def bracketed(sentence: Sentence) -> str:
    return "{}[[{}]]{}".format(*sentence)


def read_sentence(text: str, focus_words: set[str]) -> Sentence:
    """A typed sentence. Brackets around the focus word are needed only where there is a choice."""
    word = "|".join(re.escape(each) for each in sorted(focus_words))
    for pattern in (rf"\[\[({word})\]\]", rf"\[({word})\]", rf"(?<!\w)({word})(?!\w)"):
        if found := list(re.finditer(pattern, text, re.IGNORECASE)):
            break
    if len(found) != 1:
        message = _("“{text}” must hold the focus word ({words}) once, or mark one in [brackets].")
        raise InputError(message.format(text=text[:200], words=", ".join(sorted(focus_words))))
    return text[: found[0].start()].lstrip(), found[0][1], text[found[0].end() :].rstrip()
