"""Faults, done to real processes. A run is caught in mid-flight by a download that the test holds up."""

import json
import signal
import socket
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import psutil
import pytest
from huggingface_hub import constants as hub
from sqlalchemy import event, select, update
from sqlalchemy.exc import DBAPIError

from tests.factories import (
    both_databases,
    client_of,
    example_model,
    make_corpus,
    make_graph,
    make_project,
)
from tests.services import Process, Server, until
from topolens import settings
from topolens.models.agents import consent
from topolens.models.database import engine, transaction
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph, root_corpus
from topolens.models.runs import attempts, files
from topolens.models.runs.tables import Chunk, Run
from topolens.models.schema import now
from topolens.workers import delivery
from topolens.workers.execute import execute
from topolens.workers.submit import submit


@pytest.fixture
def gate(monkeypatch):
    """Downloads wait until this is set."""
    opened = Event()

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            opened.wait(120)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"whole")

    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as source:
        Thread(target=source.serve_forever, daemon=True).start()
        monkeypatch.setenv("TOPOLENS_STREUSLE_URL", f"http://127.0.0.1:{source.server_port}/")
        yield opened
        opened.set()
        source.shutdown()


@pytest.fixture
def start_worker(database, request, gate):
    """With RQ on Postgres, and without on SQLite."""
    if database == "postgres":
        request.getfixturevalue("redis")

    def start():
        request.addfinalizer((worker := Process("worker", "--lane", "short")).stop)
        return worker

    return start


def download(actor):
    return submit(actor, make_project(actor).id, "download", {"name": "streusle-4.2"})


def reaches(run, status, attempt):
    def look():
        with transaction() as session:
            found = session.get(Run, run.id)
        return found if (found.status, found.attempt) == (status, attempt) else None

    return until(look, what=f"attempt {attempt} to be {status}")


def lane_of(worker):
    return until(psutil.Process(worker.process.pid).children)[0]


def let_the_lease_run_out():
    with transaction() as session:
        session.execute(update(Run).values(lease_until=now() - timedelta(seconds=1)))


def assert_one_result(run):
    assert files.read(run, "file") == b"whole"
    with transaction() as session:
        assert session.scalars(select(Chunk.attempt).filter_by(run_id=run.id)).all() == [run.attempt]


@both_databases
def test_a_killed_lane_is_restarted_and_its_run_done_again(actor, start_worker, gate):
    worker, run = start_worker(), download(actor)
    assert reaches(run, "running", 1).lease_until - now() < timedelta(seconds=25)
    [scratch] = settings.home().glob("scratch-*")
    lane_of(worker).kill()
    let_the_lease_run_out()
    gate.set()
    assert_one_result(reaches(run, "done", 2))
    assert json.loads(worker.output.splitlines()[1])["levelname"] == "WARNING"
    assert not scratch.exists()


def test_a_paused_worker_cannot_overwrite_the_newer_attempt(actor, start_worker, gate):
    worker, run = start_worker(), download(actor)
    reaches(run, "running", 1)
    paused = lane_of(worker)
    while True:  # a pause inside the heartbeat's transaction would hold its row lock
        paused.suspend()
        time.sleep(0.1)
        with transaction() as session:
            if session.scalar(select(Run.id).with_for_update(skip_locked=True)):
                break
        paused.resume()
    let_the_lease_run_out()
    reaches(run, "queued", 1)
    gate.set()
    execute(run.id)
    done = reaches(run, "done", 2)
    paused.resume()
    reaches(download(actor), "done", 1)
    assert reaches(run, "done", 2).finished_at == done.finished_at
    assert_one_result(done)


def test_a_worker_paused_inside_a_transaction_loses_its_lock_with_its_lease(actor, monkeypatch):
    monkeypatch.setattr(attempts, "LEASE", timedelta(seconds=1))
    run = download(actor)
    with transaction() as session:
        first = attempts.claim(session, run.id)

    def taken_over():
        with transaction() as session:
            attempts.recover(session)
            return attempts.claim(session, run.id)

    with pytest.raises(DBAPIError) as woken, transaction() as paused:
        assert attempts.finish(paused, first, result={"from": "the paused worker"})
        until(taken_over)
    assert woken.value.connection_invalidated
    assert reaches(run, "running", 2).result == {}


def test_queued_runs_finish_after_redis_is_wiped_or_down(actor, redis, start_worker, gate):
    gate.set()
    before = download(actor)
    assert delivery.queue(redis.url, "short", False).count == 1
    redis.stop()
    during = download(actor)
    redis.start()
    start_worker()
    for run in (before, during):
        assert_one_result(reaches(run, "done", 1))
    redis.stop()
    redis.start()
    assert_one_result(reaches(download(actor), "done", 1))


def test_a_run_changes_queue_with_its_urgency(actor, redis):
    run = download(actor)
    queues = [delivery.queue(redis.url, "short", background) for background in (False, True)]
    for background in (True, False):
        with transaction() as session:
            session.execute(update(Run).values(background=background))
        delivery.deliver()
        assert [job.args[0] for job in queues[background].jobs] == [run.id]
        assert not queues[not background].count and len(queues[0].connection.keys("rq:job:*")) == 1


def test_a_run_past_its_time_fails_with_the_reason_and_the_worker_goes_on(
    actor, start_worker, gate, monkeypatch
):
    monkeypatch.setenv("TOPOLENS_RUN_SECONDS", "6")
    start_worker()
    assert "stopped after 6 s" in reaches(download(actor), "failed", 1).message
    gate.set()
    assert_one_result(reaches(download(actor), "done", 1))


def test_a_run_out_of_memory_fails_with_the_reason(actor, project, monkeypatch):
    import torch

    monkeypatch.setattr("topolens.workers.mapper.embedding.plan_embedding", lambda *asked: torch.empty(2**50))
    run = submit(
        actor, project.id, "embedding", {"corpus": make_corpus(actor, project).id, "model": example_model()}
    )
    execute(run.id)
    assert "ran out of memory" in reaches(run, "failed", 1).message


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_full_disk_is_named_and_stored_work_stays_readable(actor, project):
    corpus = make_corpus(actor, project)
    run = submit(actor, project.id, "embedding", {"corpus": corpus.id, "model": example_model()})
    with client_of(actor, raise_server_exceptions=False) as client:
        # SQLite reports its page limit exactly as it does a full disk.
        event.listen(
            engine(), "checkout", lambda connection, *rest: connection.execute("PRAGMA max_page_count=1")
        )
        execute(run.id)
        refused = client.post(
            f"/api/v1/projects/{project.id}/corpora", files={"file": ("a.txt", b"Go on. " * 9000)}
        )
        assert (refused.status_code, "disk is full" in refused.text) == (503, True)
        assert "disk is full" in client.get(f"/api/v1/runs/{run.id}").json()["message"]
        assert client.get(f"/api/v1/corpora/{corpus.id}/tokens.csv").status_code == 200


@pytest.fixture
def dead_end():
    """An address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@both_databases
def test_an_unreachable_hub_or_llm_is_named_and_stored_work_stays_readable(
    actor, project, client, dead_end, monkeypatch
):
    graph = make_graph(actor, project)
    node, corpus = target_of(actor, graph, load_graph(graph).node(0)), root_corpus(graph)
    monkeypatch.setattr(hub, "ENDPOINT", dead_end)
    monkeypatch.setattr(hub, "HUGGINGFACE_CO_URL_TEMPLATE", dead_end + "/{repo_id}/{revision}/{filename}")
    monkeypatch.setenv("TOPOLENS_LLM_MODEL", "absent")
    monkeypatch.setenv("TOPOLENS_LLM_BASE_URL", dead_end)
    llm = consent.decide(actor, project.id, True).setup
    for kind, values, cause in (
        ("embedding", {"corpus": corpus.id, "model": "lab/not-downloaded"}, "not be fetched from the hub"),
        ("explanation", {"element": node.id, "llm": llm}, "cannot be reached"),
    ):
        execute((run := submit(actor, project.id, kind, values)).id)
        assert cause in reaches(run, "failed", 1).message
    assert client.get(f"/api/v1/mapper/drawing?graph={graph.id}").status_code == 200


@both_databases
def test_ctrl_c_leaves_no_process_and_hands_the_run_back(actor, database, gate, request):
    if database == "postgres":
        request.getfixturevalue("redis")
    server = Process("worker") if database == "postgres" else Server()
    request.addfinalizer(server.stop)
    run = download(actor)
    reaches(run, "running", 1)
    parent = psutil.Process(server.process.pid)
    lanes, family = parent.children(), parent.children(recursive=True)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(20) == 0
    assert len(lanes) == 3 and not any(process.is_running() for process in family)
    assert "Traceback" not in server.output
    assert reaches(run, "queued", 1).crashes == 0
    assert not delivery.worker_hosts("short") and not list(settings.home().glob("scratch-*"))
