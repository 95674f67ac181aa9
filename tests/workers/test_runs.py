import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select, update

import topolens
from tests.factories import (
    EXAMPLE,
    both_databases,
    example_model,
    finish,
    make_corpus,
    make_graph,
    make_member,
    make_project,
)
from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.models.database import transaction
from topolens.models.mapper import stored
from topolens.models.runs import attempts, files, runs
from topolens.models.runs.tables import Chunk, Run
from topolens.models.schema import now
from topolens.models.team.actor import acting_as
from topolens.workers import submit as asking
from topolens.workers.execute import execute
from topolens.workers.job import Abandoned, Job
from topolens.workers.submit import submit


def embedding_request(actor, project, **values):
    values = {"corpus": make_corpus(actor, project).id, "model": example_model()} | values
    return submit(actor, project.id, "embedding", values)


def claimed(run):
    with transaction() as session:
        return attempts.claim(session, run.id)


def expire_leases():
    with transaction() as session:
        session.execute(update(Run).values(lease_until=now() - timedelta(seconds=1)))
        attempts.recover(session)


def status(actor, run):
    actor.session.refresh(run)
    return run.status


@both_databases
def test_what_is_stored_equals_what_python_computes(actor, project, monkeypatch):
    monkeypatch.setattr("topolens.workers.job.CHUNK_BYTES", 10_001)  # cuts through rows and floats
    run = make_graph(actor, project, layer=2)
    cloud = topolens.embed(topolens.read_corpus(EXAMPLE), example_model())[2]
    expected, graph = topolens.mapper(cloud), stored.load_graph(run)
    np.testing.assert_allclose(graph.cloud.vectors, cloud.vectors, atol=1e-5)
    assert [rows.tolist() for rows in graph.nodes] == [rows.tolist() for rows in expected.nodes]
    assert run.result["edges"] == len(expected.edges)

    upload, _corpus, embedding, _graph = chain = runs.lineage(actor.session, run)
    assert [step.kind for step in chain] == ["upload", "corpus", "embedding", "graph"]
    assert files.read(upload, "file") == EXAMPLE.read_bytes()
    assert embedding.model_revision and "torch" in embedding.versions
    assert len(runs.search(actor, project.id, ["graph"])) == 3


@both_databases
def test_reuse_is_by_project_whoever_asks(actor, project):
    first = embedding_request(actor, project, layers=[2, 1])
    execute(first.id)
    assert embedding_request(make_member(actor, project, "editor"), project, layers=[1, 2, 2]).id == first.id
    assert embedding_request(actor, project, layers=[1]).id != first.id
    assert embedding_request(actor, make_project(actor), layers=[1, 2]).id != first.id


@both_databases
@pytest.mark.parametrize("kind", ["embedding", "graph"])
def test_a_request_restarts_a_run_that_failed_behind_the_sessions_back(actor, project, kind):
    held = embedding_request(actor, project)
    with transaction() as session:
        attempts.fail(session, attempts.claim(session, held.id), "The disk was full.")
    assert held.status == "queued"
    values = held.parameters if kind == "embedding" else {"embedding": held.id, "layer": 1}
    assert finish(actor, project, kind, **values).status == "done"


def test_a_changed_model_folder_is_not_reused(actor, project, tmp_path):
    folder = shutil.copytree(example_model(), tmp_path / "model")
    first = embedding_request(actor, project, model=str(folder))
    (folder / "model.safetensors").touch()
    assert embedding_request(actor, project, model=str(folder)).id != first.id


@both_databases
def test_the_same_request_twice_at_once_is_one_run_and_one_attempt(actor, project):
    values = {"corpus": make_corpus(actor, project).id, "model": example_model()}

    def ask(_):
        with acting_as(actor.user.id) as same:
            run = submit(same, project.id, "embedding", values)
        return run.id, claimed(run) is not None

    with ThreadPoolExecutor(6) as pool:
        ids, claims = zip(*pool.map(ask, range(6)), strict=True)
    assert len(set(ids)) == sum(claims) == 1


@both_databases
def test_an_attempt_past_its_lease_cannot_overwrite_the_next(actor, project):
    run = embedding_request(actor, project)
    stale = Job(claimed(run), None, {})
    stale.write("layer-1", b"half")
    expire_leases()
    execute(run.id)
    with pytest.raises(Abandoned):
        stale.write("layer-1", b"late")
    with transaction() as session:
        assert not attempts.finish(session, stale.run, result={"tokens": 0})
        attempts.fail(session, stale.run, "late")
    assert (status(actor, run), run.attempt, run.result["tokens"]) == ("done", 2, 660)
    assert set(actor.session.scalars(select(Chunk.attempt).filter_by(run_id=run.id))) == {2}


def test_a_run_that_keeps_killing_its_worker_fails(actor, project):
    run = embedding_request(actor, project)
    for _ in range(attempts.MAX_CRASHES):
        assert claimed(run)
        expire_leases()
    assert status(actor, run) == "failed"
    assert "died 3 times" in run.message


@both_databases
def test_cancel_and_retry_reach_the_runs_that_wait(actor, project):
    embedding = embedding_request(actor, project)
    graph = submit(actor, project.id, "graph", {"embedding": embedding.id, "layer": 1, "eps": 2.0})
    assert claimed(graph) is None
    job = Job(claimed(embedding), None, {})
    asking.cancel(actor, embedding.id)
    actor.session.commit()
    assert status(actor, graph) == "cancelled"
    with pytest.raises(Abandoned):
        job.write("tokens", b"")
    asking.retry(actor, graph.id)
    execute(embedding.id)
    execute(graph.id)
    assert status(actor, graph) == "done"


def test_a_failure_gives_its_reason_to_the_runs_that_wait(actor, project, tmp_path):
    embedding = embedding_request(actor, project, model=str(tmp_path))
    graph = submit(actor, project.id, "graph", {"embedding": embedding.id, "layer": 1})
    execute(embedding.id)
    assert status(actor, graph) == "failed"
    assert "cannot be loaded" in graph.message


def test_who_may_ask_for_what(actor, project):
    corpus, editor = make_corpus(actor, project), make_member(actor, project, "editor")
    values = {"corpus": corpus.id, "model": example_model()}
    with pytest.raises(ForbiddenError, match="Only an admin"):
        submit(editor, project.id, "embedding", values)
    with pytest.raises(ForbiddenError, match="editor"):
        submit(make_member(actor, project, "viewer"), project.id, "embedding", {"corpus": corpus.id})
    outsider = make_member(actor, project, None)
    with pytest.raises(NotFoundError):
        submit(outsider, make_project(outsider).id, "embedding", {"corpus": corpus.id})
    with pytest.raises(InputError, match="own project"):
        submit(actor, make_project(actor).id, "embedding", values)
    finish(actor, project, "embedding", **values)
    assert finish(editor, project, "embedding", **values, layers=[1]).author_id == editor.user.id


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("embedding", {"where": "colour"}, "no attribute “colour”"),
        ("embedding", {"layers": [-1]}, "layers"),
        ("embedding", {"layer": 1}, "layer: Extra inputs"),
        ("embeding", {}, "no run kind"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(actor, project, kind, values, cause):
    with pytest.raises(InputError, match=cause):
        submit(actor, project.id, kind, {"corpus": make_corpus(actor, project).id} | values)
    assert not runs.search(actor, project.id, ["embedding"])
