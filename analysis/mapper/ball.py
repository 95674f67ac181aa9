"""Ball mapper: cover the points with balls of radius eps, and link balls that share a point."""

from typing import Any

from topolens.analysis.mapper.classical import mapper
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.settings import Metric
from topolens.analysis.progress import Progress, silent


def ball_mapper(
    cloud: Any, eps: float | str = "auto", metric: Metric = "euclidean", *, progress: Progress = silent
) -> Graph:
    """The ball mapper graph of a Cloud or an array of shape (points, width)."""
    return mapper(cloud, kind="ball", eps=eps, metric=metric, progress=progress)
