import logging
import threading
import traceback

import pytest
from pydantic import BaseModel

from tests.llm_stub import PROMPT_TOKENS, REPLY_TOKENS, Answer, StubServer, cut_off, refusal, slow, status
from topolens.analysis.agents.llm import LLM, LLMError, Prompt
from topolens.errors import InputError

KEY = "sk-made-up-for-this-test"
HELLO = Prompt("Be brief.", "Hello", max_tokens=200)


class Note(BaseModel):
    text: str


@pytest.fixture
def stub():
    with StubServer() as server:
        yield server


def test_a_reply_is_parsed_logged_and_reused(stub):
    stub.script({"text": "hi"})
    llm = stub.llm()
    assert llm.ask(HELLO, Note) == llm.ask(HELLO, Note) == Note(text="hi")
    (request,), (exchange,) = stub.requests, llm.ledger.exchanges
    assert (request.form, request.body["seed"], request.body["temperature"]) == ("Note", 0, 0)
    assert (exchange.model, exchange.user, exchange.reply) == ("stub-model", "Hello", '{"text": "hi"}')
    assert llm.ledger.spent() == PROMPT_TOKENS + REPLY_TOKENS
    assert llm.estimate([HELLO], Note) == 0


def test_fenced_json_and_images(stub):
    stub.script('Sure:\n```json\n{"text": "a chart"}\n```')
    assert stub.llm().ask(Prompt("s", "u", images=(b"png",)), Note).text == "a chart"
    assert stub.requests[0].body["messages"][1]["content"][1]["image_url"]["url"].endswith("base64,cG5n")


def test_a_reasoning_model_gets_room_to_think_and_no_temperature(stub, monkeypatch):
    for name, value in (stub.environment | {"TOPOLENS_LLM_THINKING_TOKENS": "1000"}).items():
        monkeypatch.setenv(name, value)
    stub.script(status(400, param="temperature"), {"text": "thought through"})
    llm = LLM.from_environment()
    assert llm.estimate([HELLO], Note) > 1200
    assert llm.ask(HELLO, Note).text == "thought through"
    assert [("temperature" in each.body, each.body["max_tokens"]) for each in stub.requests] == [
        (True, 1200),
        (False, 1200),
    ]
    monkeypatch.setenv("TOPOLENS_LLM_TIMEOUT", "soon")
    with pytest.raises(InputError, match="TOPOLENS_LLM_TIMEOUT must be a whole number"):
        LLM.from_environment()


def test_a_passing_429_is_retried(stub):
    stub.script(status(429), status(429), {"text": "at last"})
    assert stub.llm().ask(HELLO, Note).text == "at last"


@pytest.mark.parametrize(
    ("answer", "cause", "words"),
    [
        (status(429), "rate-limit", "429"),
        (status(401), "key", "OPENAI_API_KEY"),
        (status(404, "no such model"), "rejected", "no such model"),
        (slow(5), "timeout", "within 1 seconds"),
        (refusal("Not today."), "refusal", "Not today."),
        (Answer("", finish="content_filter"), "refusal", "refused"),
        (cut_off(), "cut-off", "200 tokens"),
        ("no JSON here", "malformed", "JSON object"),
        ({"other": 1}, "malformed", "text: Field required"),
        (Answer(body="<html>"), "malformed", "not a chat completion"),
        (Answer(body='{"choices": []}'), "malformed", "not a chat completion"),
    ],
)
def test_failures_name_their_cause_and_are_not_cached(stub, answer, cause, words):
    stub.script(answer, {"text": "better"})
    llm = stub.llm(retries=0, timeout=1 if cause == "timeout" else 30)
    with pytest.raises(LLMError, match=words):
        llm.ask(HELLO, Note)
    assert llm.ask(HELLO, Note).text == "better"
    assert [exchange.error for exchange in llm.ledger.exchanges] == [cause, None]


def test_the_key_is_sent_but_never_shown(stub, caplog):
    caplog.set_level(logging.DEBUG)
    stub.script(status(400, f"bad key {KEY}"), {"text": KEY})
    llm = stub.llm(api_key=KEY)
    with pytest.raises(LLMError) as caught:
        llm.ask(HELLO, Note)
    shown = [traceback.format_exception(caught.value), llm.ask(HELLO, Note), llm, llm.ledger, caplog.text]
    assert stub.requests[0].authorization == f"Bearer {KEY}"
    assert KEY not in repr(shown)


def test_a_key_alone_configures_nothing(monkeypatch, stub):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("TOPOLENS_LLM_MODEL", raising=False)
    assert LLM.from_environment() is None
    for name, value in stub.environment.items():
        monkeypatch.setenv(name, value)
    assert LLM.from_environment().host == f"127.0.0.1:{stub.server_port}"


def test_bulk_work_past_the_limit_sends_nothing(stub):
    prompts = [Prompt("s", str(number), max_tokens=200) for number in range(3)]
    with pytest.raises(LLMError, match="spending limit"):
        stub.llm(token_limit=500).ask_all(prompts, Note)
    assert stub.requests == []


def test_calls_run_together_and_keep_their_order(stub):
    together = threading.Barrier(3)

    def respond(request):
        together.wait(10)
        return {"text": request.user}

    stub.respond = respond
    replies = stub.llm().ask_all([Prompt("s", text) for text in "abca"], Note)
    assert [reply.text for reply in replies] == list("abca")
    assert len(stub.requests) == 3
