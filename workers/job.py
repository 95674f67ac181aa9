"""What a kind's `execute` function is handed."""

import platform
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.models.runs.files import CHUNK_BYTES, pack_arrays
from topolens.models.runs.tables import Chunk, Run

RECORDED_PACKAGES = (
    "topolens numpy scipy pandas scikit-learn torch transformers tokenizers sentence-transformers networkx "
    "umap-learn openai"
)


class Abandoned(BaseException):
    """The run was cancelled or taken over. Not an `Exception`, so that no handler swallows it."""


@cache
def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in RECORDED_PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, max(len(data), 1), CHUNK_BYTES))


class Job:
    def __init__(self, run: Run, parameters: Any, inputs: dict[str, Run]) -> None:
        self.run = run
        self.parameters = parameters
        self.inputs = inputs  # by the name of the parameter
        self.columns: dict[str, Any] = {}  # written to the run with each heartbeat
        self.abandoned_at: float | None = None
        self._written: Counter[str] = Counter()

    @property
    def abandoned(self) -> bool:
        return self.abandoned_at is not None

    def progress(self, share: float) -> None:
        """Cheap enough for any loop. This is also where a cancelled run stops."""
        if self.abandoned:
            raise Abandoned
        self.columns["progress"] = float(share)

    def step(self, message: str) -> None:
        """Say what is happening now."""
        self.columns["message"] = message

    def show(self, result: dict[str, Any]) -> None:
        """Show a result so far, such as a loss curve, as `run.result` of the running run."""
        self.columns["result"] = result

    def used_model(self, name: str, revision: str) -> None:
        self.columns |= {"model": name.removesuffix(f"@{revision}"), "model_revision": revision}

    def write(self, name: str, data: bytes) -> None:
        """Append to a file of the run. Nobody sees it unless this attempt finishes."""
        for piece in pieces(data):
            with transaction() as session:
                if not attempts.renew(session, self.run):
                    raise Abandoned
                place = {"name": name, "position": self._written[name]}
                session.add(Chunk(run_id=self.run.id, attempt=self.run.attempt, data=piece, **place))
            self._written[name] += 1

    def write_arrays(self, name: str, arrays: dict[str, np.ndarray]) -> None:
        self.write(name, pack_arrays(arrays))

    def write_rows(self, name: str, rows: np.ndarray) -> None:
        """Append to a matrix, for `files.read_matrix`."""
        self.write(name, rows.astype("<f4", copy=False).tobytes())
