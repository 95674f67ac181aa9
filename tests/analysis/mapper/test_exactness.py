"""Member sets against KeplerMapper with scikit-learn's DBSCAN, and against pyballmapper."""

import kmapper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyballmapper import BallMapper
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN

import topolens
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper import neighbours, skeleton


def clumps(seed, count, width, dtype=np.float64):
    """Clusters of very different density, away from the origin, with some repeated points."""
    random = np.random.default_rng(seed)
    which = random.integers(12, size=count)
    spread = random.uniform(0.05, 0.8, 12)[which, None] * random.uniform(0.5, 1.5, (count, 1))
    points = 3 + random.normal(size=(12, width))[which] + spread * random.normal(size=(count, width))
    points[random.integers(count, size=count // 10)] = points[0]
    return points.astype(dtype)


def member_sets(graph):
    return {frozenset(node.tolist()) for node in graph.nodes}


def edge_sets(nodes, edges):
    pairs = {frozenset([frozenset(nodes[a]), frozenset(nodes[b])]) for a, b in edges}
    return {pair for pair in pairs if len(pair) == 2}


def assert_like_kmapper(cloud, eps, intervals, overlap, min_points, metric="euclidean"):
    points = np.asarray(cloud, float)
    theirs = kmapper.KeplerMapper().map(
        np.linalg.norm(points, axis=1)[:, None],
        points,
        clusterer=DBSCAN(eps=eps, min_samples=min_points, metric=metric),
        cover=kmapper.Cover(intervals, overlap),
    )
    settings = {"intervals": intervals, "overlap": overlap, "min_points": min_points, "metric": metric}
    ours = topolens.mapper(cloud, lens="l2", cover="uniform", eps=eps, **settings)
    assert member_sets(ours) == set(map(frozenset, theirs["nodes"].values()))
    assert len(ours.nodes) == len(member_sets(ours))
    links = [(a, b) for a, others in theirs["links"].items() for b in others]
    assert edge_sets(ours.nodes, ours.edges) == edge_sets(theirs["nodes"], links)


def dbscan_with_nearest_core(points, eps, min_points):
    found = DBSCAN(eps=eps, min_samples=min_points).fit(points)
    core, labels = found.core_sample_indices_, found.labels_
    border = np.setdiff1d(np.flatnonzero(labels >= 0), core)
    if len(border):
        labels[border] = labels[core[cdist(points[border], points[core]).argmin(axis=1)]]
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


@pytest.fixture(scope="module", autouse=True)
def small_parts():
    """Send a few hundred points down the paths that large clouds take."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(skeleton, "_TABLE_POINTS", 48)
        patch.setattr(neighbours, "_STRIP_ROWS", 32)
        patch.setattr(neighbours, "_PENDING_LINKS", 1500)
        yield


@given(
    seed=st.integers(0, 10**6),
    width=st.sampled_from([2, 5, 80]),
    share=st.floats(0.02, 0.3),
    intervals=st.integers(1, 12),
    overlap=st.sampled_from([0.1, 0.3, 0.5, 0.75]),
    min_points=st.integers(1, 3),
    metric=st.sampled_from(["euclidean", "cosine"]),
)
def test_nodes_and_edges_are_those_of_kmapper(seed, width, share, intervals, overlap, min_points, metric):
    points = clumps(seed, 520, width, np.float32 if seed % 2 else np.float64)
    distances = pdist(points, metric)
    eps = float(f"{np.quantile(distances[distances > 1e-9], share / 2):.4g}")
    assert_like_kmapper(points, eps, intervals, overlap, min_points, metric)


@pytest.mark.parametrize("width", [2, 8, 80])
def test_every_eps_and_min_points_come_from_the_same_links(width):
    cloud = Cloud(clumps(width, 700, width, np.float32))
    points = np.asarray(cloud, float)
    for eps in np.quantile(pdist(points), [0.02, 0.04, 0.07, 0.1, 0.2]) * 1.001:
        for min_points in (4, 7, 10, 25):
            graph = topolens.mapper(cloud, lens="l2", intervals=3, eps=eps, min_points=min_points)
            expected = set()
            for low, high in graph.intervals:
                rows = np.flatnonzero((low <= graph.lens_values) & (graph.lens_values <= high))
                clusters = dbscan_with_nearest_core(points[rows], eps, min_points)
                expected |= {frozenset(rows[cluster].tolist()) for cluster in clusters}
            assert member_sets(graph) == expected


def test_a_distance_of_exactly_eps_counts():
    lattice = np.zeros((600, 64), np.float32)
    lattice[:, :2] = np.random.default_rng(0).integers(40, size=(600, 2))
    for eps in (1.0, np.nextafter(1.0, 0), 2.0):
        expected = dbscan_with_nearest_core(lattice[:, :2].astype(float), eps - 1e-9 * (eps < 1), 3)
        graph = topolens.mapper(lattice, intervals=1, eps=eps)
        assert member_sets(graph) == {frozenset(cluster.tolist()) for cluster in expected}


def test_tight_clusters_far_apart_need_more_than_single_precision():
    points = clumps(1, 600, 64, np.float32)
    points[::2, 0] += 3000
    assert_like_kmapper(points, 4.0, 1, 0.5, 3)


@pytest.mark.parametrize(("width", "eps"), [(2, 0.3), (2, 1.0), (80, 5.0), (80, 12.0)])
def test_balls_are_those_of_pyballmapper(width, eps):
    points = clumps(3, 600, width)
    theirs = BallMapper(points, eps=eps).Graph
    ours = topolens.ball_mapper(points, eps=eps)
    assert ours.landmarks.tolist() == [theirs.nodes[node]["landmark"] for node in theirs]
    assert [node.tolist() for node in ours.nodes] == [list(theirs.nodes[n]["points covered"]) for n in theirs]
    assert set(ours.edges) == {tuple(sorted(edge)) for edge in theirs.edges}


def test_balls_are_closed():
    graph = topolens.ball_mapper([0, 1, 2, 3, 5], eps=1)
    assert [node.tolist() for node in graph.nodes] == [[0, 1], [1, 2, 3], [4]]
    assert graph.edges == [(0, 1)]


def test_cosine_balls_ignore_length():
    points = clumps(4, 300, 5) - 3
    graph = topolens.ball_mapper(points, eps=0.1, metric="cosine")
    expected = cdist(points[graph.landmarks], points, "cosine") <= 0.1
    assert np.array_equal(graph.membership.toarray(), expected)
    assert graph.coverage == 1
