"""A stored collection: the file `vectors`, in float16, and a file of passages for each shard."""

from collections.abc import Iterator

import numpy as np
from pydantic import TypeAdapter

from topolens.analysis.influence.documents import Passage
from topolens.models.runs import files
from topolens.models.runs.tables import Run

PASSAGES = TypeAdapter(list[Passage])


def shard_name(number: int) -> str:
    return f"passages-{number}.json"


def vector_shards(collection: Run) -> Iterator[np.ndarray]:
    """Each shard was written as one chunk."""
    for data in files.stream(collection, "vectors"):
        yield np.frombuffer(data, "<f2").reshape(-1, collection.result["width"])


def passage_at(collection: Run, row: int) -> Passage:
    shard, place = divmod(row, collection.result["shard"])
    return _shard(collection, shard)[place]


@files.remembered(16)
def _shard(collection: Run, number: int) -> list[Passage]:
    return PASSAGES.validate_json(files.read(collection, shard_name(number)))
