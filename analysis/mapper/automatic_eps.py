"""Choose eps from the graphs that it gives, without labels."""

import numpy as np

from topolens.analysis.mapper.skeleton import NOISE, Skeleton, connected


def rounded(eps: float) -> float:
    return float(f"{eps:.3g}")


def automatic_eps(skeleton: Skeleton, min_points: int) -> float | None:
    squares = skeleton.core_squares(max(min_points, 2))
    squares = squares[np.isfinite(squares) & (squares > skeleton.rounding)]
    if not len(squares):
        return None
    count, best = skeleton.space.count, {}
    for eps in map(rounded, skeleton.space.distance(np.quantile(squares, np.linspace(0.05, 0.95, 19)))):
        labels = skeleton.clusters(eps, min_points)
        rows, labels = skeleton.rows[labels != NOISE], labels[labels != NOISE]
        component = connected(count + len(skeleton.rows), rows, count + labels)
        sizes = np.unique(component[np.unique(rows)], return_counts=True)[1]
        best[eps] = -(sizes / count * np.log(sizes / sizes.sum())).sum()
    return max(best, key=lambda eps: (best[eps], eps))
