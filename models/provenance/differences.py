"""Where two JSON values differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from topolens.models.runs.tables import Run

# Sums in another order, as on other hardware or with more threads, move float32 results by about this much.
TOLERANCE = 1e-4
TIMING = "seconds"


@dataclass(frozen=True)
class Difference:
    path: str
    first: Any
    second: Any

    @property
    def is_rounding(self) -> bool:
        pair = (self.first, self.second)
        return all(type(each) is float for each in pair) and math.isclose(
            *pair, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 100
        )


def differences(first: Any, second: Any, path: str = "") -> Iterator[Difference]:
    """A key that one side lacks counts as None there. Timings are left out."""
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            if key != TIMING:
                yield from differences(first.get(key), second.get(key), f"{path}.{key}" if path else key)
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from differences(pair[0], pair[1], f"{path}[{index}]")
    elif first != second:
        yield Difference(path, first, second)


def _circumstances(run: Run) -> dict[str, Any]:
    """What can change a result although the request is the same."""
    return {"model": run.model, "revision": run.model_revision, **run.versions}


def between(first: Run, second: Run) -> dict[str, Iterator[Difference]]:
    return {
        "parameters": differences(first.parameters, second.parameters),
        "circumstances": differences(_circumstances(first), _circumstances(second)),
        "result": differences(first.result, second.result),
    }
