"""A scriptable OpenAI-compatible server on loopback.

with StubServer() as stub:
    stub.script(status(429), {"text": "fine"})     # one answer per request, in order
    stub.respond = lambda request: {"text": request.user}    # once the script is used up
    stub.llm().ask(prompt, Form)

An answer is a dict (sent as the reply's JSON), a string (sent as it is) or an `Answer`.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from topolens.analysis.agents.llm import LLM

PROMPT_TOKENS, REPLY_TOKENS = 100, 20


@dataclass(frozen=True)
class Answer:
    content: str | None = None
    finish: str = "stop"
    refusal: str | None = None
    status: int = 200
    body: str | None = None  # replaces the whole completion
    delay: float = 0.0


def status(code, message="scripted failure", **details):
    return Answer(status=code, body=json.dumps({"error": {"message": message, **details}}))


def refusal(reason="I cannot help with that."):
    return Answer(refusal=reason)


def cut_off(content='{"text": "It beg'):
    return Answer(content, finish="length")


def slow(seconds, answer="{}"):
    return replace(_answer(answer), delay=seconds)


def _answer(value):
    if isinstance(value, Answer):
        return value
    return Answer(value if isinstance(value, str) else json.dumps(value))


@dataclass(frozen=True)
class Request:
    body: dict
    authorization: str

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def form(self):
        """The name of the pydantic model asked for."""
        return self.body["response_format"]["json_schema"]["name"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answer(Request(body, self.headers.get("Authorization", "")))
        self.server.closing.wait(answer.delay)
        message = {"role": "assistant", "content": answer.content, "refusal": answer.refusal}
        completion = {
            "object": "chat.completion",
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": answer.finish}],
            "usage": {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": REPLY_TOKENS},
        }
        payload = (json.dumps(completion) if answer.body is None else answer.body).encode()
        with suppress(ConnectionError):  # the client may have timed out
            self.send_response(answer.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


class StubServer(ThreadingHTTPServer):
    def __init__(self, respond=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = respond or (lambda request: status(400, "the stub has no answer left"))
        self.requests = []
        self.closing = threading.Event()
        self._script = []
        self._lock = threading.Lock()

    def script(self, *answers):
        self._script.extend(answers)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if self._script:
                return _answer(self._script.pop(0))
        return _answer(self.respond(request))

    def llm(self, **options):
        return LLM("stub-model", self.url, **options)

    @property
    def environment(self):
        return {"TOPOLENS_LLM_MODEL": "stub-model", "TOPOLENS_LLM_BASE_URL": self.url}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
