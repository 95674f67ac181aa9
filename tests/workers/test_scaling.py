"""Several workers and several web processes on one database."""

import json

import httpx2
import numpy as np

from tests.dash_page import CALLBACK, DashPage
from tests.factories import EXAMPLE, finish, make_corpus, make_project
from tests.services import Process, Server, until
from tests.tiny_models import tiny_bert
from topolens.dashboard.corpus.checking import DEFAULTS
from topolens.models.runs import files, runs
from topolens.workers import delivery
from topolens.workers.waiting import wait


def sweep(actor, model):
    """The graphs of all layers, queued, in the order of the layers."""
    project = make_project(actor)
    finish(actor, project, "embedding", corpus=make_corpus(actor, project).id, model=model)
    return sorted(runs.search(actor, project.id, ["graph"]), key=lambda run: run.parameters["layer"])


def test_two_workers_with_separate_folders_share_a_sweep_and_agree_with_one(
    actor, redis, tmp_path, monkeypatch, request
):
    model = tiny_bert(tmp_path / "model", EXAMPLE.read_text(encoding="utf-8").splitlines(), layers=12)
    with monkeypatch.context() as single:
        single.delenv("TOPOLENS_REDIS_URL")
        alone = wait(sweep(actor, model))
    workers = [
        Process("worker", "--lane", "instant", TOPOLENS_HOME=str(tmp_path / name), TOPOLENS_LOG_LEVEL="INFO")
        for name in "ab"
    ]
    for worker in workers:
        request.addfinalizer(worker.stop)
    until(lambda: len(delivery.worker_hosts("instant")) == 2, what="both workers")
    shared = wait(sweep(actor, model))

    def shares():
        logs = [
            [json.loads(line) for line in each.output.splitlines() if '"run"' in line] for each in workers
        ]
        return sum(map(len, logs)) == 12 and [{entry["run"] for entry in log} for log in logs]

    first, second = until(shares, what="the workers' logs")
    assert first and second and first | second == {run.id for run in shared}
    for one, other in zip(alone, shared, strict=True):
        for name in ("graph", "layout"):
            np.testing.assert_equal(files.read_arrays(one, name), files.read_arrays(other, name))


def test_one_person_can_be_served_by_two_web_processes_in_turn(actor, project, redis, request):
    one, other = servers = Server(), Server()
    for server in servers:
        request.addfinalizer(server.stop)
    with httpx2.Client(trust_env=False, timeout=60) as person:
        person.get(one.link.replace(one.url, other.url))
        callbacks = [
            person.get(f"{each.url}/_dash-dependencies").raise_for_status().json() for each in servers
        ]
        assert callbacks[0] == callbacks[1]

        sent = {"file": ("few.txt", b"We met on Friday.")}
        staged = person.post(f"{one.url}/api/v1/projects/{project.id}/staged", files=sent).json()
        asked = {"source": "file", "files": [staged], "controls": DEFAULTS, "columns": {}}
        page = DashPage(f"/projects/{project.id}/upload")
        for name, data in (
            ("upload-import", None),
            ("upload-request", asked),
            ("upload-project", project.id),
        ):
            page.components[name] = {"id": name, "data": data, "n_clicks": 1}
        click = {"id": "upload-import", "property": "n_clicks"}
        [importing] = [each for each in callbacks[0] if each["inputs"] == [click]]
        person.post(other.url + CALLBACK, json=page.request(importing, "upload-import", click))

        [corpus] = person.get(f"{one.url}/api/v1/projects/{project.id}/runs?kind=corpus").json()
        assert (corpus["parameters"]["name"], corpus["status"]) == ("few.txt", "done")
