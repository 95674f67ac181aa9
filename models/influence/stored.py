"""A stored collection: the file `vectors`, in float16, and a file of passages for each shard."""

import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from pydantic import TypeAdapter

from topolens.analysis.influence.documents import Passage
from topolens.models.runs import files
from topolens.models.runs.tables import Run

PASSAGES = TypeAdapter(list[Passage])


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._unread, self._position = chunks, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        self._position += count
        return count


def open_upload(upload: Run) -> IO[bytes]:
    """The file as a stream, of which one chunk is in memory at a time."""
    return io.BufferedReader(_Chunks(files.stream(upload, "file")))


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
