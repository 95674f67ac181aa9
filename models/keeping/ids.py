"""The ids of a project's copy.

An id in the copy is the original id XOR the two projects' ids. So the copy collides with nothing, and an id
that a hashed log entry names can be followed through any number of copies without a table.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{16}(?![0-9a-f])")


def moved(row_id: str, source: str, destination: str) -> str:
    """What the row `row_id` of the project `source` is called in its copy `destination`, or the reverse."""
    if source == destination:
        return row_id
    return f"{int(row_id, 16) ^ int(source, 16) ^ int(destination, 16):016x}"


def ids_in(value: Any) -> set[str]:
    """Whatever looks like an id in JSON data."""
    return set(ID.findall(json.dumps(value)))


def renamed(value: Any, ids: Mapping[str, str]) -> Any:
    """JSON data with these ids replaced, also inside longer texts such as addresses and model names."""
    if isinstance(value, str):
        return ID.sub(lambda found: ids.get(found[0], found[0]), value)
    if isinstance(value, list):
        return [each if isinstance(each, int | float) else renamed(each, ids) for each in value]
    if isinstance(value, dict):
        return {renamed(name, ids): renamed(each, ids) for name, each in value.items()}
    return value
