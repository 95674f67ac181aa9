import io
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import topolens
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper import loops
from topolens.analysis.mapper.graph import Graph

KINDS = ["classical", "ball"]


@pytest.fixture
def graph(blobs):
    return topolens.mapper(blobs(), intervals=30, eps=0.4)


def betti_one(nodes):
    """From the full boundary matrices of the nerve, modulo 2."""

    def rank(faces):
        basis = []
        for face in map(set, faces):
            for other in basis:
                face = face ^ other if min(other) in face else face
            basis += [face] * bool(face)
        return len(basis)

    sets = list(map(set, nodes))
    edges = [pair for pair in combinations(range(len(sets)), 2) if sets[pair[0]] & sets[pair[1]]]
    filled = [(a, b, c) for a, b in edges for c in range(b + 1, len(sets)) if sets[a] & sets[b] & sets[c]]
    return len(edges) - rank(edges) - rank(combinations(triangle, 2) for triangle in filled)


def test_edges_weights_and_components_follow_from_the_nodes(graph):
    sets = [set(node.tolist()) for node in graph.nodes]
    pairs = [(a, b) for a, b in combinations(range(len(sets)), 2) if sets[a] & sets[b]]
    assert graph.edges == pairs
    assert graph.jaccard.tolist() == [len(sets[a] & sets[b]) / len(sets[a] | sets[b]) for a, b in pairs]
    network = nx.Graph(pairs)
    network.add_nodes_from(range(len(sets)))
    assert sorted(graph.components) == sorted(map(sorted, nx.connected_components(network)))
    sizes = [len(graph.component(number).rows) for number in range(len(graph.components))]
    assert sizes == sorted(sizes, reverse=True)
    assert set(graph.noise.tolist()) == set(range(600)).difference(*sets)


def test_elements_hold_their_parts(graph):
    a, b = graph.edges[3]
    first, second = set(graph.nodes[a]), set(graph.nodes[b])
    edge = graph.edge(b, a)
    assert list(map(set, edge.parts)) == [second - first, first & second, first - second]
    assert edge.rows.tolist() == sorted(first | second)
    rows = [graph.noise[0], edge.parts[1][0]]
    assert (graph.tokens(rows).nodes, graph.tokens(rows).rows.tolist()) == ((a, b), sorted(rows))
    assert graph.node(np.int64(a)).nodes == (a,)


def test_paths_are_shortest(ring):
    graph = topolens.mapper(ring())
    for end, length in nx.shortest_path_length(nx.Graph(graph.edges), 3).items():
        path = graph.path(3, end)
        assert (path.nodes[0], path.nodes[-1], len(path.parts)) == (3, end, length + 1)
        assert nx.is_path(nx.Graph(graph.edges), path.nodes)


def test_elements_that_do_not_exist_are_refused(graph):
    apart = graph.components[0][0], graph.components[1][0]
    for ask, cause in [
        (lambda: graph.node(-1), "no node -1"),
        (lambda: graph.node(len(graph.nodes)), "no node"),
        (lambda: graph.edge(*apart), "no edge"),
        (lambda: graph.edge(0, 0), "no edge"),
        (lambda: graph.path(*apart), "different components"),
        (lambda: graph.component(999), "no component 999"),
        (lambda: graph.tokens([]), "at least one"),
        (lambda: graph.tokens([600]), "0 to 599"),
    ]:
        with pytest.raises(topolens.InputError, match=cause):
            ask()


@given(seed=st.integers(0, 1000), eps=st.floats(0.1, 0.3), kind=st.sampled_from(KINDS))
def test_loops_are_the_first_betti_number_of_the_nerve(seed, eps, kind):
    points = np.random.default_rng(seed).random((120, 2 + seed % 2))
    graph = topolens.mapper(points, kind=kind, eps=eps, intervals=8, overlap=0.75)
    assert graph.loops == betti_one(graph.nodes)


def test_a_wide_overlap_adds_triangles_but_no_loops(ring, monkeypatch):
    graph = topolens.mapper(ring(), intervals=20, overlap=0.75, eps=0.3)
    assert len(graph.edges) > 2 * len(graph.nodes) and graph.loops == 1
    monkeypatch.setattr(loops, "MOST_TRIANGLES", 10)
    assert topolens.mapper(ring(), intervals=20, overlap=0.75, eps=0.3).loops is None


def test_a_node_that_hangs_by_a_thread_is_less_stable():
    solid, brittle = np.arange(30) / 100, 10 + np.arange(5) * 0.99
    assert topolens.mapper(np.r_[solid, brittle], intervals=1, eps=1).stability.round(2).tolist() == [1, 0.5]
    assert topolens.ball_mapper([0, 0.1, 10, 10.99], eps=1).stability.tolist() == [1, 0.75]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("eps", [1e-6, 0.4])
def test_a_stored_graph_loads_without_the_vectors(blobs, kind, eps):
    graph, file = topolens.mapper(blobs(90), kind=kind, eps=eps), io.BytesIO()
    np.savez(file, allow_pickle=False, **graph.to_arrays())
    file.seek(0)
    loaded = Graph.from_arrays(Cloud(None), np.load(file))
    assert [node.tolist() for node in loaded.nodes] == [node.tolist() for node in graph.nodes]
    for name in ("settings", "edges", "components", "coverage", "notices", "loops"):
        assert getattr(loaded, name) == getattr(graph, name)
    for name in ("jaccard", "stability", "noise", "intervals", "lens_values", "landmarks"):
        assert np.array_equal(getattr(loaded, name), getattr(graph, name))


@pytest.mark.parametrize("lens", ["l2", "centroid", "density", "eccentricity", "pca2"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_graphs_own_points_are_located_in_their_nodes(blobs, lens, metric):
    points = blobs(150, 4) + 1
    graph = topolens.mapper(points, lens=lens, metric=metric)
    graph = Graph.from_arrays(Cloud(points), graph.to_arrays())
    covered = np.setdiff1d(range(150), graph.noise)
    for row, location in zip(covered, graph.locate(points[covered]), strict=True):
        assert (location.row, location.nodes) == (row, graph.nodes_of([row]))


@pytest.mark.parametrize("kind", KINDS)
def test_new_vectors_go_to_the_nearest_point_within_eps_in_their_interval(blobs, kind):
    points, new = blobs(), blobs(200, seed=1) * 1.05
    graph = topolens.mapper(points, kind=kind, lens="l2", intervals=200, eps=0.4)
    found = graph.locate(new)
    assert 10 < found.count(None) < 180
    for vector, location in zip(new, found, strict=True):
        nodes = graph.nodes
        if kind == "classical":
            spans = zip(
                graph.intervals[graph.node_intervals[:, 0], 0],
                graph.intervals[graph.node_intervals[:, 1], 1],
                strict=True,
            )
            nodes = [
                node
                for node, (low, high) in zip(nodes, spans, strict=True)
                if low <= np.linalg.norm(vector) <= high
            ]
        options = [(cdist([vector], points[[row]]).item(), row) for node in nodes for row in node]
        distance, row = min(options, default=(np.inf, None))
        assert (location and (pytest.approx(location.distance), location.row)) == (
            (distance, row) if distance <= 0.4 else None
        )


def test_locating_in_an_empty_graph_or_with_the_wrong_width(blobs):
    graph = topolens.mapper(blobs(), eps=1e-9)
    assert graph.locate(blobs(3)) == [None] * 3
    assert graph.locate([]) == []
    with pytest.raises(topolens.InputError, match="have 5 numbers"):
        graph.locate(blobs(3, 5))
