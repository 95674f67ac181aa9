"""Where model work on single tokens is kept, so that every graph of a corpus can reuse it."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")


class Store(Protocol):
    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        """The JSON values that are known."""

    def put(self, values: dict[str, Any]) -> None: ...


class MemoryStore:
    def __init__(self, most: int = 20_000) -> None:
        self.values: dict[str, Any] = {}
        self.most = most

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        return {key: self.values[key] for key in keys if key in self.values}

    def put(self, values: dict[str, Any]) -> None:
        self.values.update(values)
        while len(self.values) > self.most:
            del self.values[next(iter(self.values))]


MEMORY = MemoryStore()


def remembered(
    store: Store,
    items: Sequence[Item],
    identity: Callable[[Item], object],
    compute: Callable[[list[Item]], Sequence[Any]],
) -> list[Any]:
    """One value per item; `compute` gets only the items that the store lacks."""
    keys = [hashlib.sha256(json.dumps(identity(item)).encode()).hexdigest() for item in items]
    known = store.get(keys)
    if missing := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
        fresh = dict(zip(missing, compute(list(missing.values())), strict=True))
        store.put(fresh)
        known |= fresh
    return [known[key] for key in keys]
