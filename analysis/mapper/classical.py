"""Classical mapper: slice the points by a lens, cluster each slice, and link clusters that share a point."""

from typing import Any

from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.mapper.settings import checked_settings
from topolens.analysis.progress import Progress, silent


def mapper(cloud: Any, *, progress: Progress = silent, **settings: Any) -> Graph:
    """The mapper graph of a Cloud or an array of shape (points, width).

    The settings are those of `MapperSettings`: lens, cover, intervals, overlap, min_points, eps and metric.
    Another eps or min_points for the same Cloud reuses the distances.
    """
    checked = checked_settings(**settings)
    return Mapper(cloud).graph(checked, progress)
