"""A task that a tiny model learns in a second: the sense of “at” follows from the word after it."""

import itertools
import tempfile
from functools import cache

import topolens

SENSES = {"noon": "Time", "night": "Time", "home": "Place", "school": "Place"}
STARTS = [f"{who} {did}" for who in ("we", "they", "you", "I") for did in ("ate", "slept", "met", "sang")]
QUICK = {"label": "role", "learning_rate": 0.003, "batch_size": 8}
_scratch = tempfile.TemporaryDirectory()


def table(starts=STARTS, senses=SENSES):
    lines = ["sentence_id,word,role"]
    for number, (start, (noun, sense)) in enumerate(itertools.product(starts, senses.items())):
        words = f"{start} at {noun}{' again' * (number % 3)} .".split()
        lines += [f"{number},{word},{sense if word == 'at' else ''}" for word in words]
    return "\n".join(lines).encode()


def corpus(*args, **options):
    return topolens.read_corpus(table(*args, **options), name="senses.csv")


@cache
def base_model():
    from tests.tiny_models import tiny_bert

    return tiny_bert(_scratch.name, texts=[*STARTS, *SENSES, "at again she he danced"])
