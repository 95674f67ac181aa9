"""The files of a run, kept in chunks and moved in short transactions.

Nothing here checks permission: to hold a `Run` is to have passed `runs.get`.
"""

import io
from collections.abc import Iterator
from threading import Condition
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import select

from topolens.errors import NotFoundError
from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.runs.tables import LASTING, Chunk, Run

CHUNK_BYTES = 4 << 20


def _ids(*arguments: Any) -> tuple[Any, ...]:
    return tuple(each.id if isinstance(each, Run) else each for each in arguments)


def remembered(count: int) -> Any:
    """Cache a function of finished runs and plain values. Threads that ask at once share one call."""
    return cached(LRUCache(count), key=_ids, condition=Condition())


def stream(run: Run, name: str) -> Iterator[bytes]:
    chunks = (
        select(Chunk.position)
        .filter_by(run_id=run.id, name=name)
        .where(Chunk.attempt.in_((LASTING, run.attempt)))
    )
    with transaction() as session:
        positions = session.scalars(chunks.order_by(Chunk.position)).all()
    if not positions:
        raise NotFoundError(_("Run {id} has no file “{name}”.").format(id=run.id, name=name))

    def read_chunk(position: int) -> bytes:
        with transaction() as session:
            return session.scalars(chunks.with_only_columns(Chunk.data).filter_by(position=position)).one()

    return map(read_chunk, positions)


def read(run: Run, name: str) -> bytes:
    return b"".join(stream(run, name))


def read_matrix(run: Run, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """A file of little-endian float32 rows, read without a second copy."""
    matrix = np.empty(shape, "<f4")
    flat, filled = matrix.reshape(-1).view(np.uint8), 0
    for data in stream(run, name):
        flat[filled : filled + len(data)] = np.frombuffer(data, np.uint8)
        filled += len(data)
    if filled != matrix.nbytes:
        raise NotFoundError(_("The file “{name}” of run {id} is incomplete.").format(id=run.id, name=name))
    return matrix


def pack_arrays(arrays: dict[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read_arrays(run: Run, name: str) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(read(run, name)), allow_pickle=False) as archive:
        return dict(archive)
