"""Mapper graphs beside KeplerMapper and pyballmapper, on BERT's layer 6 for STREUSLE.

Both sides get the same float32 array, 50 intervals of the L2 norm, overlap 0.5 and minPts 3, and both may use
every core. Each timing includes the lens and the edges.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import topolens
from benchmarks.measuring import Measured, measure, print_head, print_row, verdict
from benchmarks.streusle import vector_files
from topolens.analysis.embeddings.cloud import Cloud

LAYER = 6
Work = Callable[[], tuple[float, list[Any]]]  # gives eps and the nodes


def ours(path: Path, settings: dict[str, Any], earlier: dict[str, Any] | None = None) -> Work:
    cloud, mapper = Cloud(np.load(path)), topolens.mapper
    if earlier is not None:
        mapper(cloud, **earlier)

    def work() -> tuple[float, list[Any]]:
        graph = mapper(cloud, **settings)
        assert graph.edges and graph.components
        return graph.eps, graph.nodes

    return work


def kepler(path: Path, given: float | None) -> Work:
    import kmapper
    from kneed import KneeLocator
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import NearestNeighbors

    points = np.load(path)

    def elbow() -> float:
        curve = np.sort(NearestNeighbors(n_neighbors=3).fit(points).kneighbors(points)[0][:, -1])
        return KneeLocator(range(len(curve)), curve, curve="convex", direction="increasing").knee_y

    def work() -> tuple[float, list[Any]]:
        eps = given or elbow()
        lens = np.linalg.norm(points.astype(float), axis=1, keepdims=True)
        clusterer, cover = DBSCAN(eps=eps, min_samples=3), kmapper.Cover(50, 0.5)
        graph = kmapper.KeplerMapper().map(lens, points, clusterer=clusterer, cover=cover)
        return eps, list(graph["nodes"].values())

    return work


def pyball(path: Path, eps: float) -> Work:
    from pyballmapper import BallMapper

    points = np.load(path)
    BallMapper(points[:10], eps=eps)  # compiles its distance function

    def work() -> tuple[float, list[Any]]:
        return eps, [rows for _, rows in BallMapper(points, eps=eps).Graph.nodes(data="points covered")]

    return work


def compare(work: str, peer: Measured, own: Measured, least: float, same_nodes: bool = True) -> None:
    if same_nodes:
        assert set(map(frozenset, peer.result[1])) == set(map(frozenset, own.result[1])), work
    ratio = peer.seconds / own.seconds
    print_row(work, peer, own, f"{ratio:.1f}x", verdict(f"≥ {least}x", ratio >= least))


def main() -> None:
    print_head("Work", "Peer", "Topolens", "Ratio", "Target")
    for where, automatic, again, repeats in (("role", 4, 0.2, 3), ("*", 10, 2, 1)):
        path = vector_files([LAYER], where)[LAYER]
        size = f"{len(np.load(path, mmap_mode='r')):,}"
        own, peer = measure(ours, path, {}, repeats=repeats), measure(kepler, path, None, repeats=repeats)
        compare(f"Automatic eps, {size}", peer, own, automatic, same_nodes=False)
        eps = own.result[0]
        own, peer = (
            measure(ours, path, {"eps": eps}, repeats=repeats),
            measure(kepler, path, eps, repeats=repeats),
        )
        compare(f"Given eps ({eps:g}), {size}", peer, own, 4)
        own = measure(ours, path, {"eps": eps * 1.1, "min_points": 5}, {"eps": eps})
        ratio, met = f"{peer.seconds / own.seconds:.0f}x", verdict(f"< {again} s", own.seconds < again)
        print_row(f"Another eps and minPts, {size}", "a full rebuild, as above", own, ratio, met)
        if where == "role":
            own = measure(ours, path, {"kind": "ball", "eps": eps}, repeats=repeats)
            compare(f"Ball mapper (eps {eps:g}), {size}", measure(pyball, path, eps), own, 30)


if __name__ == "__main__":
    main()
