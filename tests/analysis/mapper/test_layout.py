import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import topolens
from topolens.analysis.mapper import flow, projection
from topolens.analysis.mapper.layout import anchored_layout, force_layout, radii
from topolens.analysis.mapper.summary import purity


def random_graph(seed):
    points, _labels = make_blobs(400, 3, centers=8, cluster_std=1.2, random_state=seed)
    return topolens.mapper(points, intervals=15, eps=1.1)


@given(st.integers(0, 1000))
def test_components_never_overlap_and_a_seed_gives_one_layout(seed):
    graph = random_graph(seed)
    positions, size = force_layout(graph), radii(graph)[:, None]
    boxes = [
        ((positions - size)[nodes].min(0), (positions + size)[nodes].max(0)) for nodes in graph.components
    ]
    for (low, high), (other_low, other_high) in itertools.combinations(boxes, 2):
        assert (high <= other_low).any() or (other_high <= low).any()
    gaps = squareform(pdist(positions)) - size - size.T + np.eye(len(size)) * 1000
    assert gaps.min() > -1
    assert np.array_equal(positions, force_layout(random_graph(seed)))


def test_a_loop_is_drawn_as_a_ring():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    graph = topolens.mapper(np.c_[np.cos(angles) + 5, np.sin(angles)], intervals=12, overlap=0.3, eps=0.1)
    positions = force_layout(graph)
    distances = np.hypot(*(positions - positions.mean(0)).T)
    assert graph.loops == 1
    assert distances.min() > 0.85 * distances.max()


def test_an_empty_graph_has_an_empty_layout():
    graph = topolens.mapper([[0.0], [10.0], [20.0]], eps=1)
    assert force_layout(graph).shape == anchored_layout(graph, np.zeros((3, 2))).shape == (0, 2)


def test_anchored_nodes_lie_at_their_centroids_up_to_scale():
    graph = random_graph(1)
    coordinates = graph.cloud.vectors[:, :2]
    expected = np.array([coordinates[rows].mean(0) for rows in graph.nodes])
    found = anchored_layout(graph, coordinates)
    np.testing.assert_allclose(found, expected * np.ptp(found) / np.ptp(expected), atol=0.3)


@pytest.mark.parametrize("method", projection.METHOD_NAMES)
def test_a_projection_keeps_blobs_apart_and_places_rows_outside_its_sample(method, monkeypatch):
    monkeypatch.setitem(projection.MOST_SHOWN, method, 45)
    points, labels = make_blobs(150, 20, centers=3, random_state=0)
    coordinates, shown = projection.project(points, method)
    assert len(shown) == 45
    assert silhouette_score(coordinates, labels) > 0.7


@given(st.integers(0, 1000))
def test_purity_and_flow_agree_with_plain_counting(seed):
    graph, random = random_graph(seed), np.random.default_rng(seed)
    codes, rows = random.integers(-1, 3, graph.size), random.choice(graph.size, 60, replace=False)
    labelled = [codes[node][codes[node] >= 0] for node in graph.nodes]
    expected = sum(np.bincount(each, minlength=1).max() for each in labelled) / sum(map(len, labelled))
    assert purity(graph, codes) == pytest.approx(expected)

    [ranks] = flow.groups([graph], rows)
    held = [np.isin(rows, graph.component(number).rows).sum() for number in range(len(graph.components))]
    assert np.bincount(ranks[ranks != flow.NOISE]).tolist() == sorted(filter(None, held), reverse=True)
    assert set(rows[ranks == flow.NOISE]) == set(rows) & set(graph.noise)
