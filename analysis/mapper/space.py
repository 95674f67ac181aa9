"""Points and the distances between them.

Cosine distance is half the squared Euclidean distance between unit vectors, so everything downstream works
on squared Euclidean distances, and converts only at the edges.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.settings import Metric
from topolens.errors import InputError
from topolens.i18n import _

_LONGEST = 1e15  # squares must fit into float32
_CHUNK_VALUES = 2**19
_ROUNDING_STEPS = 32  # generous bound on a product's error, in rounding steps of the largest squared length


def as_cloud(points: Any) -> Cloud:
    return points if isinstance(points, Cloud) else Cloud(as_matrix(points))


def as_matrix(points: Any) -> np.ndarray:
    """(rows, width) floats. A flat list holds one number per point."""
    try:
        matrix = np.asarray(points)
        if matrix.dtype not in (np.float32, np.float64):
            matrix = matrix.astype(
                np.float32 if matrix.dtype == np.float16 else np.float64, casting="same_kind"
            )
    except (TypeError, ValueError) as error:
        raise InputError(_("The vectors must be rows of numbers, all of the same length.")) from error
    if matrix.ndim not in (1, 2) or not matrix.size:
        message = _("The vectors must be a table with one row per point, but their shape is {shape}.")
        raise InputError(message.format(shape=matrix.shape))
    return matrix.reshape(len(matrix), -1)


def chunks(count: int, width: int) -> Iterator[slice]:
    """Ranges of rows that are small enough to stay in the processor's cache."""
    step = max(1, _CHUNK_VALUES // width)
    return (slice(start, start + step) for start in range(0, count, step))


def squared_lengths(points: np.ndarray) -> np.ndarray:
    return np.vecdot(points, points)


def squared_distances(
    left: np.ndarray, right: np.ndarray, right_lengths: np.ndarray | None = None
) -> np.ndarray:
    """(left, right) by one matrix product; off by up to `rounding`, and so at times below zero."""
    table = (-2 * left) @ right.T
    table += squared_lengths(left)[:, None]
    table += squared_lengths(right) if right_lengths is None else right_lengths
    return table


def rounding(points: np.ndarray) -> float:
    """How far `squared_distances` among these points can be off."""
    return float(_ROUNDING_STEPS * np.finfo(points.dtype).eps * squared_lengths(points).max())


def seeded_sample(count: int, most: int) -> np.ndarray:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


class Space:
    def __init__(self, vectors: Any, metric: Metric) -> None:
        self.vectors = as_matrix(vectors)
        self.metric = metric
        self.count, self.width = self.vectors.shape
        self.is_small = self.width < 64 or self.count < 500  # double precision then costs next to nothing
        with np.errstate(over="ignore", invalid="ignore"):
            parts = [
                squared_lengths(self.vectors[rows].astype(float)) for rows in chunks(*self.vectors.shape)
            ]
        self.norms = np.sqrt(np.concatenate(parts))
        if len(bad := np.flatnonzero(~(self.norms < _LONGEST))):
            message = _("Row {row} of the vectors (counting from 0) holds NaN, infinity or a huge number.")
            raise InputError(message.format(row=bad[0]))
        if metric == "cosine" and len(bad := np.flatnonzero(self.norms == 0)):
            message = _(
                "Row {row} of the vectors (counting from 0) is all zeros, so it has no cosine distance."
            )
            raise InputError(message.format(row=bad[0]))

    def points(self, rows: Any, dtype: Any = np.float64) -> np.ndarray:
        """A copy of these rows, as the metric sees them."""
        points = np.array(self.vectors[rows], dtype, copy=isinstance(rows, slice) or None)
        if self.metric == "cosine":
            points /= self.norms[rows, None].astype(dtype)
        return points

    def centred(self, rows: np.ndarray, dtype: Any) -> np.ndarray:
        """Moved next to the origin, where products lose the fewest digits."""
        exact = np.float64 if self.metric == "cosine" else np.result_type(dtype, self.vectors.dtype)
        centre = self.points(rows[:: len(rows) // 64 + 1], exact).mean(axis=0)
        points = np.empty((len(rows), self.width), dtype)
        for chunk in chunks(*points.shape):
            np.subtract(self.points(rows[chunk], exact), centre, out=points[chunk])
        return points

    def within(self, left: np.ndarray, right: np.ndarray, eps: float) -> np.ndarray:
        """Whether each pair of rows is at most eps apart, measured directly in double precision."""
        near = np.empty(len(left), bool)
        for pairs in chunks(len(left), self.width):
            squares = squared_lengths(self.points(left[pairs]) - self.points(right[pairs]))
            near[pairs] = self.distance(squares) <= eps
        return near

    def distance(self, squares: Any) -> Any:
        squares = np.maximum(squares, 0)
        return squares / 2 if self.metric == "cosine" else np.sqrt(squares)

    def square(self, distance: float) -> float:
        distance = min(distance, 2 * _LONGEST)
        return 2 * distance if self.metric == "cosine" else distance**2
