"""Build mapper graphs of one cloud, keeping what makes another eps or minPts cheap."""

import math
from functools import partial
from typing import Any

import numpy as np

from topolens.analysis.mapper.automatic_eps import automatic_eps, pair_distances, rounded
from topolens.analysis.mapper.cover import automatic_intervals, cover_of, is_stretched
from topolens.analysis.mapper.elbow import DRAWN_POINTS, ELBOW_POINTS, knee, nearest_distances
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.landmarks import balls, check_size
from topolens.analysis.mapper.lenses import Lens, choose_lens
from topolens.analysis.mapper.memory import memory_of
from topolens.analysis.mapper.nodes import membership_of, nodes_of
from topolens.analysis.mapper.notices import Note
from topolens.analysis.mapper.settings import MapperSettings
from topolens.analysis.mapper.skeleton import Skeleton, build_skeleton
from topolens.analysis.mapper.space import Space, as_cloud
from topolens.analysis.mapper.stability import EPS_FACTORS, best_jaccard, cluster_stability
from topolens.analysis.progress import Progress, silent

DEFAULTS = MapperSettings()
_NEIGHBOURS = 9  # one skeleton serves every minPts up to 10


class Mapper:
    """Safe to share between threads. All mappers of one Cloud share what they have computed."""

    def __init__(self, cloud: Any) -> None:
        self.cloud = as_cloud(cloud)
        self._memory = memory_of(self.cloud)

    def graph(self, settings: MapperSettings = DEFAULTS, progress: Progress = silent) -> Graph:
        if settings.kind == "ball":
            return self._ball_graph(settings, progress)
        settings, lens, notes = self._with_cover(settings)
        eps = self._eps(settings, notes, progress)
        skeleton = self._skeleton(settings, eps, progress)
        nodes, node_intervals, clusters = nodes_of(skeleton, skeleton.clusters(eps, settings.min_points))
        if not nodes:
            notes.append(self._why_empty(settings, skeleton, eps))
        return Graph(
            self.cloud,
            settings.model_copy(update={"eps": eps}),
            nodes,
            lens.values,
            skeleton.cover.bounds,
            node_intervals,
            np.empty(0, int),
            tuple(notes),
            partial(cluster_stability, skeleton, eps, settings.min_points, clusters),
        )

    def k_distances(self, settings: MapperSettings = DEFAULTS, most: int = DRAWN_POINTS) -> np.ndarray:
        """The distance to the minPts-th neighbour, ascending, for a seeded sample of `most` points."""
        k = _neighbours(settings) + 1
        make = partial(nearest_distances, self._memory.space(settings.metric), k, most)
        table = self._memory.recall("nearest", (settings.metric, k, most), make)
        return np.sort(table[:, : max(settings.min_points, 2)][:, -1])

    def eps_range(self, settings: MapperSettings = DEFAULTS) -> tuple[float, float]:
        """From mostly noise to mostly connected. It moves with the settings' eps only to include it."""
        covered = settings if settings.kind == "ball" else self._with_cover(settings)[0]
        automatic = self._eps(covered.model_copy(update={"eps": "auto"}), [], silent)
        low, high = np.quantile(self.k_distances(settings), [0.05, 0.99])
        low = rounded(np.clip(low, automatic / 10, automatic / 1.5))
        high = rounded(np.clip(high, automatic * 1.25, automatic * 10))
        eps = self._eps(covered, [], silent)
        return min(low, eps), max(high, eps)

    def _lens(self, settings: MapperSettings) -> Lens:
        fit = partial(self._memory.measure, metric=settings.metric)
        make = partial(choose_lens, settings.lens, self._memory.space(settings.metric), self.cloud, fit)
        return self._memory.recall("lens", (settings.lens, settings.metric), make)

    def _with_cover(self, settings: MapperSettings) -> tuple[MapperSettings, Lens, list[Note]]:
        lens = self._lens(settings)
        intervals = (
            automatic_intervals(len(lens.values)) if settings.intervals == "auto" else settings.intervals
        )
        notes, cover = list(lens.notes) if intervals > 1 else [], settings.cover
        if cover == "auto":
            cover = "quantile" if intervals > 1 and is_stretched(lens.values) else "uniform"
            notes += [("quantile", {})] * (cover == "quantile")
        return (
            settings.model_copy(update={"lens": lens.name, "cover": cover, "intervals": intervals}),
            lens,
            notes,
        )

    def _skeleton(self, settings: MapperSettings, eps: float | None, progress: Progress) -> Skeleton:
        """In single precision, unless that is too coarse for this eps."""
        space = self._memory.space(settings.metric)
        k = _neighbours(settings)
        shape = (settings.cover, int(settings.intervals), settings.overlap)

        def build(dtype: Any) -> Skeleton:
            return self._memory.recall(
                "skeleton",
                (settings.lens, settings.metric, shape, k, dtype),
                lambda: build_skeleton(
                    space, cover_of(self._lens(settings).values, *shape), k, dtype, progress
                ),
            )

        if space.is_small:
            return build(np.float64)
        skeleton = build(np.float32)
        return build(np.float64) if eps and skeleton.rounding > 1e-3 * space.square(eps) else skeleton

    def _eps(self, settings: MapperSettings, notes: list[Note], progress: Progress) -> float:
        if not isinstance(settings.eps, str):
            return settings.eps
        if settings.eps == "elbow":
            if eps := knee(self.k_distances(settings, ELBOW_POINTS)):
                return eps
            notes.append(("no elbow", {}))
        if eps := self._automatic_eps(settings, progress):
            return eps
        # Points are too few or all repeated: reach the neighbours, and keep distinct repeats apart.
        distances = pair_distances(self._memory.space(settings.metric))
        apart = distances[distances > 0]
        eps = rounded(max(self.k_distances(settings)[-1], apart.min() / 2)) if len(apart) else 1.0
        notes.append(("no scale", {"eps": eps}))
        return eps

    def _automatic_eps(self, settings: MapperSettings, progress: Progress) -> float | None:
        if settings.kind == "ball":  # as in the paper, a ball's radius is the eps of DBSCAN
            settings = self._with_cover(MapperSettings(metric=settings.metric))[0]
        return self._memory.recall(
            "eps",
            settings.model_copy(update={"eps": "auto"}),
            lambda: automatic_eps(self._skeleton(settings, None, progress), settings.min_points),
        )

    def _why_empty(self, settings: MapperSettings, skeleton: Skeleton, eps: float) -> Note:
        facts = {"min_points": settings.min_points, "total": skeleton.space.count, "eps": eps}
        if skeleton.space.count < settings.min_points:
            return "too few", facts
        facts["suggestion"] = self._eps(settings.model_copy(update={"eps": "auto"}), [], silent)
        return "empty" if np.isfinite(
            skeleton.core_squares(settings.min_points)
        ).any() else "sparse intervals", facts

    def _ball_graph(self, settings: MapperSettings, progress: Progress) -> Graph:
        space = self._memory.space(settings.metric)
        check_size(space)
        notes: list[Note] = []
        eps = self._eps(settings, notes, progress)
        landmarks, nodes = balls(space, eps, progress)
        return Graph(
            self.cloud,
            MapperSettings(kind="ball", eps=eps, metric=settings.metric),
            nodes,
            space.norms,
            np.empty((0, 2)),
            np.zeros((len(nodes), 2), int),
            landmarks,
            tuple(notes),
            partial(_ball_stability, space, eps, nodes),
        )


def _neighbours(settings: MapperSettings) -> int:
    """Rounded up, so that nearby values of minPts share their distances."""
    return _NEIGHBOURS * math.ceil(max(settings.min_points - 1, 1) / _NEIGHBOURS)


def _ball_stability(space: Space, eps: float, nodes: list[np.ndarray]) -> np.ndarray:
    own = membership_of(nodes, space.count)
    others = (membership_of(balls(space, eps * factor)[1], space.count) for factor in EPS_FACTORS)
    return np.mean([best_jaccard(own, other) for other in others], axis=0)
