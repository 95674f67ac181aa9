"""Lenses: one number for each point, and the same number for a vector that comes later.

Density, eccentricity and principal components are fitted on a seeded sample, so their cost is linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.notices import Note
from topolens.analysis.mapper.settings import LENSES
from topolens.analysis.mapper.space import Space, chunks, seeded_sample, squared_distances, squared_lengths
from topolens.errors import InputError
from topolens.i18n import _

REFERENCE_POINTS = 2000
DENSITY_NEIGHBOURS = 15
_ATTRIBUTE = "attribute:"  # for an attribute that is named like a built-in lens
_COMPONENT = re.compile(r"pca([1-9][0-9]{0,4})?")
_CONSTANT = 0.01  # of the longest norm; unit vectors stored in half precision vary less

Measure = Callable[[Space], np.ndarray]


@dataclass(frozen=True, eq=False)
class Lens:
    name: str
    values: np.ndarray
    notes: tuple[Note, ...] = ()


def choose_lens(name: str, space: Space, cloud: Cloud, fit: Callable[[str], Measure | None]) -> Lens:
    """The lens of this name, or the first principal component if that lens would show nothing."""
    asked = "l2" if name == "auto" else name
    measure = fit(asked)
    values = measure(space) if measure else _attribute(asked.removeprefix(_ATTRIBUTE), cloud.tokens)
    if name == "auto":
        useless = _hardly_varies(space)
    else:
        useless = np.ptp(values) <= (1e-6 * np.abs(values).max() if measure else 0)
    if useless and asked != "pca1" and (other := fit("pca1")) and np.ptp(instead := other(space)) > 0:
        return Lens("pca1", instead, (("other lens", {"asked": asked, "used": "pca1"}),))
    return Lens(asked, values)


def fit_lens(name: str, space: Space) -> Measure | None:
    """How to compute the lens from vectors; None for an attribute."""
    if name == "l2":
        return lambda other: other.norms
    if name == "centroid":
        centre = (
            sum(space.points(rows).sum(axis=0) for rows in chunks(space.count, space.width)) / space.count
        )
        if space.metric == "cosine":
            centre = centre / (np.linalg.norm(centre) or 1)
        return _by_chunks(lambda points: space.distance(squared_lengths(points - centre)))
    if name == "eccentricity":
        return _from_distances(space, lambda distances: distances.mean(axis=1))
    if name == "density":
        near = min(DENSITY_NEIGHBOURS, space.count)
        return _from_distances(space, lambda table: -np.partition(table, near - 1)[:, :near].mean(axis=1))
    if match := _COMPONENT.fullmatch(name):
        return _component(space, int(match[1] or 1))
    return None


def _by_chunks(measure: Callable[[np.ndarray], np.ndarray]) -> Measure:
    return lambda space: np.concatenate(
        [measure(space.points(rows)) for rows in chunks(space.count, max(space.width, REFERENCE_POINTS))]
    )


def _from_distances(space: Space, summary: Callable[[np.ndarray], np.ndarray]) -> Measure:
    reference = space.points(seeded_sample(space.count, REFERENCE_POINTS))
    centre = reference.mean(axis=0)
    reference -= centre
    return _by_chunks(lambda points: summary(space.distance(squared_distances(points - centre, reference))))


def _component(space: Space, number: int) -> Measure:
    sample = space.points(seeded_sample(space.count, 10 * REFERENCE_POINTS))
    if number > min(sample.shape):
        message = _("There is no principal component {number}: these vectors have {most}.")
        raise InputError(message.format(number=number, most=min(sample.shape)))
    centre = sample.mean(axis=0)
    sample -= centre
    if len(sample) < space.width:
        axis = np.linalg.svd(sample, full_matrices=False).Vh[number - 1]
    else:
        axis = np.linalg.eigh(sample.T @ sample).eigenvectors[:, -number]
    axis = axis * np.sign(axis[np.abs(axis).argmax()])  # the same direction on every machine
    return _by_chunks(lambda points: np.vecdot(points - centre, axis))


def _hardly_varies(space: Space) -> bool:
    """Whether the norms are constant, or mere noise across a flat shape around the origin, such as a ring."""
    if np.ptp(space.norms) <= _CONSTANT * space.norms.max():
        return True
    sample = space.vectors[seeded_sample(space.count, 64)].astype(float)
    sample -= sample.mean(axis=0)
    # A matrix product would wake BLAS's threads, which then spin and slow the work that follows.
    variances = np.linalg.eigvalsh(np.vecdot(sample[:, None], sample))[::-1] / len(sample)
    return bool(variances[:3].sum() > 0.7 * variances.sum() and space.norms.var() < variances[0] / 4)


def _attribute(name: str, tokens: pd.DataFrame | None) -> np.ndarray:
    if tokens is None or attribute_name(name) not in tokens:
        message = _(
            "There is no lens “{name}”. Choose one of {lenses}, or a numeric attribute of the corpus."
        )
        raise InputError(message.format(name=name, lenses=", ".join(LENSES)))
    values = pd.to_numeric(tokens[attribute_name(name)], errors="coerce").to_numpy(float, na_value=np.nan)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        message = _("The attribute “{name}” cannot be a lens: it is not a number for “{word}” in row {row}.")
        raise InputError(message.format(name=name, word=tokens["word"].iloc[bad[0]], row=bad[0]))
    return values
