"""What tokens and nodes are coloured by."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import FOCUS
from topolens.analysis.mapper.summary import label_counts
from topolens.dashboard.mapper.scene import NotReadyError, Scene
from topolens.errors import InputError
from topolens.i18n import _, numeral
from topolens.models.mapper.attributes import attributes_of, label_attribute
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor

# Okabe and Ito's colours, then Paul Tol's, both made for colour-blind readers.
_HUES = (
    "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 332288 999933 882255 44bb99 "
    "ffaabb aa4499 117733 bbcc33 7a5230"
)
_VIRIDIS = "440154 3b528b 21918c 5ec962 fde725"
GREY = "#c3c9d4"
SLICES = 8
SHADES = 32


def _channels(colours: str) -> np.ndarray:
    return np.array([list(bytes.fromhex(colour)) for colour in colours.split()], float)


def _written(channels: np.ndarray) -> list[str]:
    return [f"#{bytes(row).hex()}" for row in channels.round().astype(np.uint8)]


PALETTE = _written(np.vstack([_channels(_HUES), 0.5 * _channels(_HUES) + 127, 0.6 * _channels(_HUES)]))
SCALE = _written(
    np.column_stack([np.interp(np.linspace(0, 4, SHADES), range(5), each) for each in _channels(_VIRIDIS).T])
)


@dataclass(frozen=True)
class Colouring:
    key: str  # as in `View.colour`
    name: str
    palette: list[str]
    codes: np.ndarray  # (rows,) index into `palette`, or -1 for grey
    pies: list[list[tuple[str, float]]]  # each node's colours and their shares
    legend: dict[str, Any]


def colour_options(actor: Actor, embedding: Run) -> dict[str, str]:
    names = [name for name in attributes_of(actor, embedding).columns if name != FOCUS]
    features = {
        f"run:{run.id}": _("Feature {node}").format(node=run.parameters["node"])
        for run in runs.search(actor, embedding.project_id, ["feature_activation"], made_from=embedding.id)
    }
    return (
        {name: name for name in names}
        | {":lens": _("Lens value"), ":stability": _("Node stability")}
        | features
    )


def colouring_of(actor: Actor, scene: Scene, key: str | None) -> Colouring:
    graph, table = scene.graph, attributes_of(actor, scene.embedding)
    key = key or label_attribute(table)
    if key == ":lens":
        return _by_number(scene, key, _("Lens value"), graph.lens_values)
    if key == ":stability":
        return _by_number(scene, key, _("Node stability"), np.full(graph.size, np.nan), graph.stability)
    if key.startswith("run:"):
        run = runs.get(actor, key.removeprefix("run:"), "feature_activation")
        if run.status != "done":
            raise NotReadyError(run)
        if run.parameters["embedding"] != scene.embedding.id:
            raise InputError(_("These values belong to another embedding."))
        return _by_number(scene, key, run.result["name"], files.read_arrays(run, "values")["values"])
    if key not in table:
        raise InputError(_("The corpus has no attribute “{name}”.").format(name=key))
    return _by_label(scene, key, table[key])


def _by_label(scene: Scene, name: str, column: pd.Series) -> Colouring:
    """Labels are numbered by frequency in the whole embedding, so a label keeps its colour in every graph."""
    every = column.cat.codes.to_numpy().astype(int)
    codes = np.where(every < len(PALETTE), every, -1)
    counts = label_counts(scene.graph, codes)
    pies = []
    for rows, (start, end) in zip(scene.graph.nodes, itertools.pairwise(counts.indptr), strict=True):
        own = sorted(zip((-counts.data[start:end]).tolist(), counts.indices[start:end].tolist(), strict=True))
        pie = [(PALETTE[code], -count / len(rows)) for count, code in own[:SLICES]]
        rest = 1 - sum(share for _colour, share in pie)
        pies.append([*pie, (GREY, rest)] if rest > 1e-9 else pie)
    totals = np.bincount(codes[codes >= 0]).tolist()
    labels = [list(entry) for entry in zip(column.cat.categories, PALETTE, totals, strict=False)]
    grey = int((codes < 0).sum())
    other = [_("other or none") if every.max() >= len(PALETTE) else _("none"), GREY, grey]
    return Colouring(
        name, name, PALETTE, codes, pies, {"name": name, "labels": labels, "other": other if grey else None}
    )


def _by_number(
    scene: Scene, key: str, name: str, values: np.ndarray, of_nodes: np.ndarray | None = None
) -> Colouring:
    membership = scene.graph.membership
    if of_nodes is None:
        of_nodes = membership @ values / np.diff(membership.indptr)
    low, high = (float(of_nodes.min()), float(of_nodes.max())) if len(of_nodes) else (0.0, 1.0)

    def shade(numbers: np.ndarray) -> np.ndarray:
        steps = np.clip((numbers - low) / ((high - low) or 1) * SHADES, 0, SHADES - 1)
        return np.nan_to_num(steps, nan=-1).astype(int)

    pies = [[(SCALE[code], 1.0)] for code in shade(of_nodes)]
    legend = {"name": name, "scale": SCALE, "low": numeral(low, ".3g"), "high": numeral(high, ".3g")}
    return Colouring(key, name, SCALE, shade(values), pies, legend)
