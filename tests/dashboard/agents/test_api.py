"""The agents over HTTP, as docs/explanations.md describes them."""

import numpy as np
import pytest

from tests.factories import client_of, make_graph, make_member
from tests.llm_stub import StubServer, status
from tests.planted import literal_reader
from topolens.models.mapper.elements import ids_of
from topolens.models.mapper.stored import load_graph
from topolens.workers.execute import execute


class Api:
    def __init__(self, client, run):
        self.client, self.run, self.graph = client, run, load_graph(run)
        self.project = f"/api/v1/projects/{run.project_id}"
        self.largest = np.argsort([-len(rows) for rows in self.graph.nodes])[:2].tolist()
        self.node, self.other = (self.target(f"node:{node}") for node in self.largest)

    def target(self, selection):
        answer = self.client.post(f"/api/v1/graphs/{self.run.id}/targets", json={"select": selection})
        return answer.raise_for_status().json()["id"]

    def ask(self, kind, **values):
        return self.client.post(f"{self.project}/runs/{kind}", json=values)

    def finish(self, kind, **values):
        run_id = self.ask(kind, **values).raise_for_status().json()["id"]
        execute(run_id)
        return self.client.get(f"/api/v1/runs/{run_id}").json()


@pytest.fixture
def api(actor, project, client):
    return Api(client, make_graph(actor, project, layer=1))


def test_every_type_of_selection_is_explained_and_verified(api):
    edge = "{}-{}".format(*max(api.graph.edges, key=lambda edge: len(api.graph.edge(*edge).rows)))
    selections = [{"element": api.target(each)} for each in (f"edge:{edge}", f"path:{edge}", "component:0")]
    made = []
    for selection in [*selections, {"element": api.node, "other": api.other}]:
        written = api.finish("explanation", **selection)
        assert len(written["result"]["explanation"]["keywords"]) == 3
        checks = api.finish("verification", explanation=written["id"], sample=0)["result"]["checks"]
        made.append(checks[-1]["name"])
    assert made == ["direction", "direction", "held-out", "difference"]


def test_rules_candidates_and_trajectories(api):
    word = api.graph.cloud.tokens.word[api.graph.nodes[api.largest[0]][0]]
    for rule, verdict in ((f"word = {word}", "supported"), (f"word != {word}", "unsupported")):
        stated = api.finish("hypothesis", element=api.node, text=rule, rule=True)
        assert api.finish("verification", explanation=stated["id"], sample=0)["result"]["verdict"] == verdict
    assert api.finish("candidates", element=api.node)["result"]["candidates"][0]["verdict"] == "supported"

    source, target = (int(ids_of(api.graph)[api.graph.nodes[node][0]]) for node in api.largest)
    ends = {"graph": api.run.id, "source": source, "target": target}
    made = api.finish("trajectory", **ends, steps=3)
    steps = made["result"]["steps"]
    assert (len(steps), steps[0]["token"], steps[-1]["token"]) == (5, source, target)
    edited = api.finish("trajectory", **ends, steps=[f"Only {word} here"], original=made["id"])
    assert [step["sentence"] for step in edited["result"]["steps"][1:-1]] == [["Only ", word, " here"]]


def test_keywords_come_first_and_their_verification_follows(api):
    states = []
    for verified in (False, True, None):
        answer = api.client.post(f"/api/v1/graphs/{api.run.id}/keywords").json()
        states.append((bool(answer["keywords"]), answer["verified"], answer["pending"]))
        if verified is not None:
            api.finish("keywords", graph=api.run.id, verified=verified)
    assert states == [(False, False, True), (True, False, True), (True, True, False)]


def test_bad_requests_name_their_cause(api, actor, project):
    for kind, values, cause in [
        ("hypothesis", {"element": api.node, "text": "colour = red", "rule": True}, "no field “colour”"),
        ("explanation", {"element": api.node, "other": api.target("component:0")}, "same type"),
        ("trajectory", {"graph": api.run.id, "source": 10**6, "target": 0}, "not one of this graph's"),
    ]:
        assert cause in api.finish(kind, **values)["message"]
    for values, cause in [({"aspects": []}, "Choose aspects"), ({"llm": "any#0"}, "No LLM is set up")]:
        refused = api.ask("explanation", element=api.node, **values)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)
    with client_of(make_member(actor, project, "viewer")) as viewer:
        assert viewer.post(f"{api.project}/runs/explanation", json={"element": api.node}).status_code == 403


def test_the_llm_is_estimated_turned_on_and_its_failure_reported(api, monkeypatch):
    with StubServer(literal_reader) as stub:
        for name, value in stub.environment.items():
            monkeypatch.setenv(name, value)
        setup = api.client.put(f"{api.project}/llm", json={"enabled": True}).json()["setup"]
        estimate = api.client.get(f"/api/v1/targets/{api.node}/llm-estimate").json()
        assert 0 < estimate["tokens"] < estimate["tokens_left"]
        assert stub.requests == []

        stub.script(*[status(429)] * 3)
        failed = api.finish("explanation", element=api.node, llm=setup)
        assert (failed["status"], "429" in failed["message"]) == ("failed", True)
        assert not failed["result"]
        written = api.finish("explanation", element=api.node, llm=setup)
        assert written["result"]["explanation"]["writer"] == "llm"
        tested = api.finish("verification", explanation=written["id"], llm=setup, sample=0)
        assert tested["result"]["verdict"] == "supported"
