"""Lenses and covers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import topolens
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper.cover import cover_of


def with_attributes(points, **attributes):
    count = len(points)
    tokens = pd.DataFrame({"sentence_id": "s", "position": range(count), "word": "w", **attributes})
    return Cloud(
        np.array(points, float), Corpus(tokens, ["w"], np.tile([0, 0, 1], (count, 1))), np.arange(count)
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_lenses_follow_their_definitions(blobs, metric):
    points = blobs(200, 6) + 1
    seen = points / np.linalg.norm(points, axis=1, keepdims=True) if metric == "cosine" else points
    distances = cdist(points, points, metric)
    expected = {
        "l2": np.linalg.norm(points, axis=1),
        "centroid": cdist(points, [seen.mean(axis=0)], metric)[:, 0],
        "eccentricity": distances.mean(axis=1),
        "density": -np.sort(distances)[:, :15].mean(axis=1),
        "pca1": PCA(2).fit_transform(seen)[:, 0],
        "pca2": PCA(2).fit_transform(seen)[:, 1],
    }
    for lens, values in expected.items():
        graph = topolens.mapper(points, lens=lens, metric=metric)
        np.testing.assert_allclose(graph.lens_values, values, atol=1e-6, err_msg=lens)
        assert graph.settings.lens == lens


def test_a_numeric_attribute_is_a_lens():
    cloud = with_attributes(
        np.zeros((6, 2)), year=["1990", "1991", "1992", "2020", "2021", "2.022e3"], l2=list("123456")
    )
    graph = topolens.mapper(cloud, lens="year", intervals=2, overlap=0, eps=1)
    assert [node.tolist() for node in graph.nodes] == [[0, 1, 2], [3, 4, 5]]
    assert topolens.mapper(cloud, lens="position").lens_values.tolist() == [0, 1, 2, 3, 4, 5]
    assert topolens.mapper(cloud, lens="attribute:l2").lens_values.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("lens", "cause"),
    [("gaps", "row 1"), ("word", "not a number"), ("height", "eccentricity"), ("pca3", "have 2")],
)
def test_a_lens_that_cannot_be_computed_is_refused(lens, cause):
    with pytest.raises(topolens.InputError, match=cause):
        topolens.mapper(with_attributes(np.eye(3, 2), gaps=["1", None, "3"]), lens=lens)


@pytest.mark.parametrize(("lens", "dtype"), [("auto", np.float32), ("auto", np.float16), ("l2", np.float32)])
def test_unit_vectors_get_another_lens_and_a_line_that_says_so(blobs, lens, dtype):
    points = blobs(width=40, apart=25) + 25 * np.eye(40)[5]
    graph = topolens.mapper((points / np.linalg.norm(points, axis=1, keepdims=True)).astype(dtype), lens=lens)
    assert graph.settings.lens == "pca1"
    assert "L2 norm" in graph.notices[0] and "first principal component" in graph.notices[0]
    assert len(graph.components) == 3 and graph.coverage > 0.98


def test_a_few_huge_norms_do_not_wreck_the_default_cover(blobs):
    points = blobs(width=10) + 5
    points[::20] *= 100
    graph = topolens.mapper(points)
    assert graph.settings.cover == "quantile" and "quantile cover" in graph.notices[0]
    low, high = graph.intervals.T[:, :, None]
    assert ((low <= graph.lens_values) & (graph.lens_values <= high)).mean(axis=1).max() < 0.2
    assert topolens.mapper(points, cover="uniform").settings.cover == "uniform"


def test_uniform_intervals_follow_the_formula():
    centres, radius = 2 + (np.arange(4) + 0.5) * 8 / 4, 8 / (2 * 4 * (1 - 0.3))
    bounds = cover_of(np.array([10.0, 2, 5]), "uniform", 4, 0.3).bounds
    np.testing.assert_allclose(bounds, np.column_stack([centres - radius, centres + radius]))


def test_quantile_intervals_hold_equally_many_points():
    cover = cover_of(np.random.default_rng(0).lognormal(0, 3, 1000), "quantile", 10, 0.5)
    np.testing.assert_allclose(np.diff(cover.ranges).ravel(), [150, *[200] * 8, 150], atol=1)


@given(
    values=st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.1, 0.3, 0.7]), min_size=1, max_size=60),
    kind=st.sampled_from(["uniform", "quantile"]),
    intervals=st.integers(1, 60),
    overlap=st.sampled_from([0, 0, 0.2, 0.5]),
)
def test_every_point_lies_in_an_interval(values, kind, intervals, overlap):
    graph = topolens.mapper(values, cover=kind, intervals=intervals, overlap=overlap, eps=1, min_points=1)
    assert graph.coverage == 1
