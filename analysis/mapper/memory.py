"""What is kept about a cloud, for as long as it lives, so that another graph of it is cheap."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.lenses import Measure, fit_lens
from topolens.analysis.mapper.settings import Metric
from topolens.analysis.mapper.space import Space, as_matrix

T = TypeVar("T")

_KEPT_PER_TOPIC = 3


class Memory:
    """The last few results on each topic. None of them may refer to the cloud, or it would live forever."""

    def __init__(self, vectors: np.ndarray, fingerprint: bytes) -> None:
        self.vectors, self.fingerprint = vectors, fingerprint
        self._topics: dict[str, dict[Hashable, Any]] = {}
        self._lock = threading.RLock()

    def recall(self, topic: str, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            results = self._topics.setdefault(topic, {})
            results[key] = result = results.pop(key) if key in results else make()
            if len(results) > _KEPT_PER_TOPIC:
                del results[next(iter(results))]
            return result

    def space(self, metric: Metric) -> Space:
        return self.recall("space", metric, lambda: Space(self.vectors, metric))

    def measure(self, lens: str, metric: Metric) -> Measure | None:
        return self.recall("measure", (lens, metric), lambda: fit_lens(lens, self.space(metric)))


_memories: WeakKeyDictionary[Cloud, Memory] = WeakKeyDictionary()
_lock = threading.Lock()


def memory_of(cloud: Cloud) -> Memory:
    """A fresh one if the vectors have been changed in place since."""
    vectors = as_matrix(cloud.vectors)
    with np.errstate(all="ignore"):
        probe = np.random.default_rng(0).uniform(size=[vectors.shape[1]]).astype(vectors.dtype)
        fingerprint = np.einsum("ij,j->i", vectors, probe).tobytes()
    with _lock:
        if cloud not in _memories or _memories[cloud].fingerprint != fingerprint:
            _memories[cloud] = Memory(vectors, fingerprint)
        return _memories[cloud]
