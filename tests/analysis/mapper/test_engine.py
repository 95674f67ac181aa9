"""Awkward input, and the reuse of distances."""

import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import topolens
from topolens.analysis.embeddings.cloud import Cloud
from topolens.analysis.mapper import engine, landmarks
from topolens.analysis.mapper.engine import Mapper
from topolens.analysis.mapper.settings import MapperSettings


def members(graph):
    return [node.tolist() for node in graph.nodes]


@pytest.fixture
def builds(monkeypatch):
    calls, build = [], engine.build_skeleton
    monkeypatch.setattr(engine, "build_skeleton", lambda *args: calls.append(1) or build(*args))
    return calls


@pytest.mark.parametrize("settings", [{}, {"intervals": 1}, {"intervals": 50}])
def test_an_empty_graph_says_why_and_suggests_an_eps_that_works(settings):
    graph = topolens.mapper([[0], [10], [20]], eps=1, **settings)
    assert (graph.nodes, graph.edges, graph.components, graph.coverage, graph.loops) == ([], [], [], 0, 0)
    assert "empty" in graph.notices[0]
    suggestion = float(graph.notices[0].rpartition("eps ")[2].split()[0].rstrip(".,"))
    assert members(topolens.mapper([[0], [10], [20]], eps=suggestion)) == [[0, 1, 2]]


def test_noise_is_counted_and_listed():
    graph = topolens.mapper([0, 0.1, 0.2, 50], intervals=1, eps=1)
    assert (members(graph), graph.noise.tolist(), graph.coverage) == ([[0, 1, 2]], [3], 0.75)
    assert graph.notices == ["3 of 4 covered; the rest are noise."]


@pytest.mark.parametrize("build", [topolens.mapper, topolens.ball_mapper])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_bad_number_is_refused_with_its_row(blobs, build, value):
    points = blobs().astype(np.float32)
    points[417, 1] = value
    with pytest.raises(topolens.InputError, match="Row 417"):
        build(points)


@pytest.mark.parametrize("points", [[], [[]], [[1, 2], [3]], [["a", "b"]], np.ones((2, 2, 2)), None, [[1j]]])
def test_what_is_not_a_table_of_numbers_is_refused(points):
    with pytest.raises(topolens.InputError, match="The vectors must be"):
        topolens.mapper(points)


def test_a_zero_vector_has_no_cosine_distance():
    with pytest.raises(topolens.InputError, match="Row 1"):
        topolens.mapper([[1, 2], [0, 0]], metric="cosine")


@pytest.mark.parametrize(
    "setting",
    [
        {"eps": 0},
        {"eps": float("nan")},
        {"eps": "knee"},
        {"intervals": 0},
        {"intervals": 10**9},
        {"overlap": 1},
        {"overlap": 50},
        {"min_points": 0},
        {"metric": "manhattan"},
        {"cover": "balanced"},
        {"lens": np.ones(3)},
        {"n_cubes": 5},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(topolens.InputError, match=next(iter(setting))):
        topolens.mapper(np.eye(3), **setting)


def test_balls_that_overlap_too_much_are_refused(ring, monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_OVERLAPS", 100)
    with pytest.raises(topolens.InputError, match="smaller eps"):
        topolens.ball_mapper(ring(), eps=0.3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"intervals": 1}, "more intervals"),
        ({"overlap": 0.9, "min_points": 100}, "less overlap"),
        ({"kind": "ball"}, "classical"),
    ],
)
def test_too_much_work_is_refused_at_once(settings, cause):
    with pytest.raises(topolens.InputError, match=cause):
        topolens.mapper(np.arange(700_000), **settings)


def test_numpy_settings_and_read_only_input(ring):
    points = ring(width=70).astype(np.float32)
    points.flags.writeable = False
    graph = topolens.mapper(points, eps=np.float32(0.02), intervals=np.int64(5), metric="cosine")
    assert graph.settings.intervals == 5


def test_the_resolved_settings_give_the_same_graph(ring):
    graph = topolens.mapper(ring())
    assert "auto" not in graph.settings.model_dump().values()
    assert members(Mapper(ring()).graph(graph.settings)) == members(graph)


def test_the_defaults_for_a_large_cloud_are_those_of_the_paper(blobs):
    settings = topolens.mapper(blobs(4000, 30, apart=3) + 2, eps=1).settings
    assert (settings.lens, settings.cover, settings.intervals, settings.min_points) == (
        "l2",
        "uniform",
        50,
        3,
    )


def test_threads_share_one_computation_of_the_distances(blobs, builds):
    cloud = Cloud(blobs())
    asked = [{"eps": eps, "min_points": count} for eps in (0.3, "auto", 1.0) for count in (1, 3, 10)]
    with ThreadPoolExecutor(4) as pool:
        graphs = list(pool.map(lambda settings: topolens.mapper(cloud, **settings), asked))
    assert len(builds) == 1
    for settings, graph in zip(asked, graphs, strict=True):
        assert members(graph) == members(topolens.mapper(blobs(), **settings))


def test_several_threads_build_the_same_graph_as_one(blobs):
    from threadpoolctl import threadpool_limits

    graphs = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            graphs.append(members(topolens.mapper(blobs(5000, 8), intervals=6, cover="quantile", eps=1.5)))
    assert graphs[0] == graphs[1]


def test_vectors_changed_in_place_are_not_mistaken_for_the_old_ones(blobs):
    cloud = Cloud(blobs())
    topolens.mapper(cloud, eps=0.5)
    cloud.vectors[:] *= 3
    assert members(topolens.mapper(cloud, eps=0.5)) == members(topolens.mapper(3 * blobs(), eps=0.5))


def test_nothing_outlives_its_cloud(blobs):
    points = blobs()
    reference = weakref.ref(points)
    graph = topolens.mapper(Cloud(points), lens="density")
    graph.locate(points[:2])
    del graph, points
    assert reference() is None


@pytest.mark.parametrize("kind", ["classical", "ball"])
def test_progress_rises_to_one_and_can_cancel(blobs, kind):
    def cancel(share):
        raise KeyboardInterrupt

    mapper, settings, shares = Mapper(blobs()), MapperSettings(kind=kind, eps=0.2), []
    with pytest.raises(KeyboardInterrupt):
        mapper.graph(settings, cancel)
    mapper.graph(settings, shares.append)
    assert shares == sorted(shares) and shares[-1] == 1


def test_the_mapper_does_not_import_torch():
    code = (
        "import sys, topolens; topolens.ball_mapper([0, 1, 2]).to_arrays(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
