"""Compare the results and the stored files of two runs."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from topolens.models.database import transaction
from topolens.models.keeping.ids import ID
from topolens.models.keeping.storage import files_of
from topolens.models.provenance.differences import TOLERANCE, differences
from topolens.models.provenance.reproductions import OUTCOMES
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.workers.job import Job

LISTED = 50
MAX_OPENED = 256 << 20  # a larger file of arrays or JSON is compared by its hash alone


def _sha256(run: Run, name: str) -> str:
    digest = hashlib.sha256()
    for piece in files.stream(run, name):
        digest.update(piece)
    return digest.hexdigest()


def _worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=OUTCOMES.index, default="identical")


def _values(first: Any, second: Any, rerun: bool) -> dict[str, Any]:
    if rerun:  # it names other runs and targets than its original by design
        first, second = (json.loads(json.dumps(each), object_hook=_without_ids) for each in (first, second))
    found = sorted(differences(first, second), key=lambda each: each.is_rounding)
    listed = [
        [each.path, *(json.dumps(side, ensure_ascii=False)[:200] for side in (each.first, each.second))]
        for each in islice(found, LISTED)
    ]
    outcome = _worst("close" if each.is_rounding else "different" for each in found)
    return {"outcome": outcome, "count": len(found), "differences": listed}


def _without_ids(values: dict[str, Any]) -> dict[str, Any]:
    def blank(value: Any) -> Any:
        if isinstance(value, list):
            return [blank(each) for each in value]
        return ID.sub("…", value) if isinstance(value, str) else value

    return {name: blank(value) for name, value in values.items()}


def _arrays(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    """Floats are close if they differ by less than the tolerance times the largest value."""
    changed, total, gap, scale, exact = 0, 0, 0.0, 0.0, False
    for first, second in pairs:
        if first.shape != second.shape or first.dtype.kind != second.dtype.kind:
            return {"outcome": "different", "shapes": [list(first.shape), list(second.shape)]}
        unequal = first != second
        if first.dtype.kind == "f":
            unequal &= ~(np.isnan(first) & np.isnan(second))
            gaps = np.abs(first[unequal].astype(float) - second[unequal])
            exact |= not np.isfinite(gaps).all()
            gap = max(gap, float(gaps.max(initial=0, where=np.isfinite(gaps))))
            scale = max(scale, float(np.abs(first).max(initial=0, where=np.isfinite(first))))
        else:
            exact |= bool(unequal.any())
        changed, total = changed + int(unequal.sum()), total + first.size
    outcome = "different" if exact or gap > TOLERANCE * scale else "close" if changed else "identical"
    return {"outcome": outcome, "changed": changed, "values": total, "largest": gap}


def _parts(first: Run, second: Run, name: str, sizes: list[int]) -> Iterator[dict[str, Any]]:
    """What differs inside two files whose hashes do."""
    if name.startswith("layer-") and sizes[0] == sizes[1]:  # float32 rows, as Job.write_rows stores them
        pieces = zip(files.stream(first, name), files.stream(second, name), strict=False)
        yield _arrays((np.frombuffer(a, "<f4"), np.frombuffer(b, "<f4")) for a, b in pieces)
        return
    try:
        yield from _opened(
            [files.read(run, name) for run in (first, second)] if max(sizes) <= MAX_OPENED else [b""],
            second.reproduces == first.id,
        )
    except (ValueError, OSError, EOFError):
        yield {"outcome": "different"}


def _opened(contents: list[bytes], rerun: bool) -> list[dict[str, Any]]:
    if not all(data.startswith(b"PK") for data in contents):
        first, second = map(json.loads, contents)
        return [_values(first, second, rerun)]
    first, second = (dict(np.load(io.BytesIO(data), allow_pickle=False)) for data in contents)
    shared = {key: _arrays([(first[key], second[key])]) for key in first if key in second}
    return [{"array": key} | shared.get(key, {"outcome": "different"}) for key in first | second]


def compare(job: Job) -> dict[str, Any]:
    """A run that is compared with itself has its file checked against the hash that it was stored with."""
    first, second = job.inputs["first"], job.inputs["second"]
    with transaction() as session:
        sizes = [files_of(session, first), files_of(session, second)]
    names, compared = sorted(sizes[0] | sizes[1]), []
    for index, name in enumerate(names):
        job.progress(index / len(names))
        hashes = [
            _sha256(run, name) if name in held else None
            for run, held in zip((first, second), sizes, strict=True)
        ]
        if first.id == second.id and name == "file":
            hashes[0] = first.parameters.get("sha256", hashes[0])
        if hashes[0] == hashes[1]:
            parts = []
        elif None in hashes or first.id == second.id:
            parts = [{"outcome": "different"}]
        else:
            parts = list(_parts(first, second, name, [held[name] for held in sizes]))
        parts = [part for part in parts if part["outcome"] != "identical"]
        compared.append(
            {
                "name": name,
                "sha256": hashes,
                "outcome": _worst(part["outcome"] for part in parts),
                "parts": parts,
            }
        )
    result = _values(first.result, second.result, second.reproduces == first.id)
    return {
        "outcome": _worst(each["outcome"] for each in (result, *compared)),
        "result": result,
        "files": compared,
    }
