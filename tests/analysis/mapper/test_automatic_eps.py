import numpy as np
import pytest
from kneed import KneeLocator
from sklearn.neighbors import NearestNeighbors

import topolens
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.settings import MapperSettings


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("count", "noise", "width", "shift"),
    [(200, 0.05, 2, 0), (500, 0.1, 2, 3), (2000, 0.05, 2, 0), (800, 0.03, 80, 0)],
)
def test_a_noisy_circle_is_one_loop(ring, count, noise, width, shift, seed):
    graph = topolens.mapper(ring(count, noise, width, shift, seed))
    assert (len(graph.components), graph.loops) == (1, 1)
    assert len(graph.edges) == len(graph.nodes)
    assert graph.coverage > 0.98


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["classical", "ball"])
@pytest.mark.parametrize(
    ("count", "width", "apart"), [(150, 2, 12), (1500, 2, 15), (600, 10, 15), (600, 80, 25)]
)
def test_three_blobs_are_three_components(blobs, count, width, apart, kind, seed):
    graph = topolens.mapper(blobs(count, width, apart, seed), kind=kind)
    found = sorted(
        set((graph.component(number).rows % 3).tolist()) for number in range(len(graph.components))
    )
    assert sorted(map(list, found)) == [[0], [1], [2]]
    assert graph.coverage > 0.98


@pytest.mark.parametrize("shape", ["normal", "uniform"])
def test_one_lump_is_not_shattered(shape):
    graph = topolens.mapper(4 + getattr(np.random.default_rng(0), shape)(size=(800, 2)))
    assert len(graph.components) == 1
    assert graph.coverage > 0.98


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_unit_of_length_does_not_matter(ring, scale):
    points = ring(width=64, noise=0.02).astype(np.float32)
    assert topolens.mapper(points * scale).eps == pytest.approx(topolens.mapper(points).eps * scale, rel=0.02)


@pytest.mark.parametrize("eps", ["auto", "elbow"])
@pytest.mark.parametrize("kind", ["classical", "ball"])
@pytest.mark.parametrize(
    "points",
    [
        [[1, 1]] * 8 + [[2, 3], [5, 1]],
        [[1, 1]] * 8,
        [[1, 1]] * 4 + [[1, 1.1]] * 4,
        [[1, 2]],
        [[1, 2], [2, 2]],
    ],
)
def test_repeated_or_few_points_give_an_eps_above_zero(points, kind, eps):
    graph = topolens.mapper(points, kind=kind, eps=eps)
    assert graph.eps > 0
    assert graph.coverage >= 0.8 or "only" in graph.notices[-1]


def test_two_repeated_points_stay_apart():
    assert len(topolens.mapper([[1, 0]] * 4 + [[0.8, 0.6]] * 4, intervals=1).components) == 2


def test_the_elbow_is_that_of_the_usual_recipe(blobs):
    points = blobs()
    curve = np.sort(NearestNeighbors(n_neighbors=4).fit(points).kneighbors(points)[0][:, -1])
    np.testing.assert_allclose(Mapper(points).k_distances(MapperSettings(min_points=4)), curve, atol=1e-9)
    expected = KneeLocator(range(len(curve)), curve, curve="convex", direction="increasing").knee_y
    assert topolens.mapper(points, eps="elbow", min_points=4).eps == pytest.approx(expected)


@pytest.mark.parametrize("min_points", [2, 3, 5])
def test_evenly_spaced_points_have_no_elbow(min_points):
    graph = topolens.mapper(np.linspace(0, 1, 101), eps="elbow", min_points=min_points)
    assert "no elbow" in graph.notices[0]
    assert (len(graph.components), graph.coverage) == (1, 1)


@pytest.mark.parametrize("kind", ["classical", "ball"])
def test_the_slider_range_surrounds_the_automatic_eps(ring, kind):
    mapper, settings = Mapper(Cloud(ring())), MapperSettings(kind=kind)
    low, high = mapper.eps_range(settings)
    assert 0 < low < mapper.graph(settings).eps < high
    assert mapper.eps_range(MapperSettings(kind=kind, eps=low)) == (low, high)
    assert mapper.eps_range(MapperSettings(kind=kind, eps=99)) == (low, 99)


@pytest.mark.parametrize(
    ("model", "layer", "least_coverage", "least_purity"),
    [("google-bert/bert-base-uncased", 6, 0.6, 0.55), ("distilbert/distilgpt2", 3, 0.5, 0.45)],
)
def test_real_vectors_do_not_collapse(shared_data, model, layer, least_coverage, least_purity):
    corpus = topolens.read_corpus(shared_data / "streusle-4.2-dev.conllulex")
    cloud = topolens.embed(corpus, model, layers=[layer], where="role")[layer]
    graph, roles = topolens.mapper(cloud), cloud.tokens.role.factorize()[0]
    purity = sum(np.bincount(roles[node]).max() for node in graph.nodes) / graph.membership.nnz
    assert len(graph.component(0).rows) < 0.35 * len(cloud)
    assert graph.coverage > least_coverage and purity > least_purity
    assert graph.settings.lens == "l2"
    assert graph.settings.cover == ("quantile" if "gpt2" in model else "uniform")
