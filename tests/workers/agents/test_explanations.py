from dataclasses import asdict

import numpy as np
import pytest
from sqlalchemy import func, select

import topolens
from tests.factories import both_databases, client_of, finish, make_graph, make_member
from tests.llm_stub import PROMPT_TOKENS, REPLY_TOKENS, StubServer, cut_off
from tests.planted import literal_reader
from topolens.errors import ForbiddenError, InputError
from topolens.models.agents import consent, exchanges, prompts
from topolens.models.agents.stored import explanation_of, explanations_of, verdicts_in, verification_of
from topolens.models.agents.tables import TokenWork
from topolens.models.mapper.elements import element_of, target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.schema import all_tables
from topolens.workers.execute import execute
from topolens.workers.submit import submit

KEY = "sk-made-up-for-this-test"


@pytest.fixture
def nodes(actor, project):
    """The two largest nodes of a graph."""
    run = make_graph(actor, project, layer=1)
    graph = load_graph(run)
    largest = np.argsort([-len(rows) for rows in graph.nodes])[:2].tolist()
    found = [target_of(actor, run, graph.node(node)) for node in largest]
    actor.session.commit()
    return found


@pytest.fixture
def stub(monkeypatch):
    with StubServer(literal_reader) as server:
        for name, value in (server.environment | {"OPENAI_API_KEY": KEY}).items():
            monkeypatch.setenv(name, value)
        yield server


@both_databases
def test_explain_verify_and_edit(actor, project, nodes):
    node, other = nodes
    written = finish(actor, project, "explanation", element=node.id)
    assert asdict(explanation_of(written)) == asdict(topolens.explain(element_of(node)))
    tested = finish(actor, project, "verification", explanation=written.id)
    assert tested.result["verdict"] == topolens.verify(explanation_of(written), element_of(node)).verdict
    [(target, run, verdict, score)] = verdicts_in(actor, node.run)
    assert (target, run.id, verdict) == (node, written.id, tested.result["verdict"])
    assert score == pytest.approx(tested.result["score"])

    edit = finish(actor, project, "hypothesis", element=node.id, original=written.id, text="Just words.")
    compared = finish(actor, project, "explanation", element=node.id, other=other.id)
    assert (explanation_of(edit).writer, verification_of(actor, edit)) == ("person", None)
    assert [run.id for run in explanations_of(actor, node, None)] == [edit.id, written.id]
    assert [run.id for run in explanations_of(actor, node, other)] == [compared.id]

    cached = actor.session.scalar(select(func.count()).select_from(TokenWork))
    assert finish(actor, project, "verification", explanation=edit.id).result["verdict"] == "unsupported"
    assert actor.session.scalar(select(func.count()).select_from(TokenWork)) == cached > 20


def test_nothing_is_sent_without_the_owner_s_consent(actor, project, nodes, stub, monkeypatch):
    values = {"element": nodes[0].id, "llm": "stub-model#0"}
    with pytest.raises(ForbiddenError, match="has not allowed"):
        submit(actor, project.id, "explanation", values)
    with client_of(make_member(actor, project, "editor")) as editor:
        assert editor.put(f"/api/v1/projects/{project.id}/llm", json={"enabled": True}).status_code == 403

    assert consent.decide(actor, project.id, True).setup == values["llm"]
    queued = submit(actor, project.id, "explanation", values)
    consent.decide(actor, project.id, False)
    actor.session.commit()
    execute(queued.id)
    actor.session.refresh(queued)
    assert (queued.status, stub.requests) == ("failed", [])

    consent.decide(actor, project.id, True)
    with StubServer() as elsewhere:
        monkeypatch.setenv("TOPOLENS_LLM_BASE_URL", elsewhere.url)
        assert not consent.status(actor, project.id).enabled
    monkeypatch.delenv("TOPOLENS_LLM_MODEL")
    with pytest.raises(InputError, match="No LLM is set up"):
        consent.decide(actor, project.id, True)


def test_exchanges_are_stored_reused_and_limited(actor, project, nodes, stub, client):
    def explain(node):
        return finish(
            actor, project, "explanation", element=node.id, llm=consent.status(actor, project.id).setup
        )

    consent.decide(actor, project.id, True)
    stub.script(cut_off())
    with pytest.raises(InputError, match="cut off"):
        explain(nodes[0])
    actor.session.expire_all()
    written = explain(nodes[0])
    assert (explanation_of(written).writer, written.model) == ("llm", "stub-model")
    logged = client.get(f"/api/v1/runs/{written.id}/exchanges").json()
    assert [(each["error"], each["user"]) for each in logged] == [
        ("cut-off", stub.requests[0].user),
        (None, stub.requests[1].user),
    ]

    prompts.revise(actor, project.id, {"judge": "Be strict."})
    again = explain(nodes[0])  # a new run, but the same prompt
    assert (again.id != written.id, len(stub.requests), len(exchanges.of_run(actor.session, again))) == (
        True,
        2,
        1,
    )
    assert consent.status(actor, project.id).tokens_spent == 2 * (PROMPT_TOKENS + REPLY_TOKENS)

    changed = client.post(
        f"/api/v1/projects/{project.id}/llm/prompts", json={"templates": {"summary": "Be brief."}}
    )
    assert (changed.json()["version"], changed.json()["templates"]["judge"]) == (2, "Be strict.")
    explain(nodes[0])
    assert stub.requests[-1].system.startswith("Be brief.")

    consent.decide(actor, project.id, True, token_limit=500)
    with pytest.raises(InputError, match="spending limit"):
        explain(nodes[1])
    assert len(stub.requests) == 3
    assert not any(
        KEY in repr(actor.session.execute(select(table)).all()) for table in all_tables().sorted_tables
    )
