"""The one client for OpenAI-compatible endpoints: structured replies, a cache and a spending limit.

A reply is either a valid instance of the model asked for or an `LLMError` that names the cause.
"""

import base64
import hashlib
import json
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import N_, _

Reply = TypeVar("Reply", bound=BaseModel)

OPENAI_URL = "https://api.openai.com/v1"
_BYTES_PER_TOKEN = 3  # English runs at about four, so estimates err on the high side
_TOKENS_PER_IMAGE = 1500

_FAILURES = {
    "refusal": N_("The LLM refused to answer. {detail}"),
    "timeout": N_("The LLM did not answer within {detail} seconds."),
    "rate-limit": N_("The LLM's endpoint is over its rate limit or quota (429). Try again later."),
    "cut-off": N_("The LLM's reply was cut off at its limit of {detail} tokens."),
    "malformed": N_("The LLM's reply was malformed: {detail}"),
    "unreachable": N_("The LLM's endpoint at {detail} cannot be reached."),
    "key": N_("The LLM's endpoint did not accept the key. Check OPENAI_API_KEY."),
    "rejected": N_("The LLM's endpoint rejected the request: {detail}"),
    "spending": N_("This would pass the spending limit: it needs up to {detail} tokens more than are left."),
}


class LLMError(InputError):
    def __init__(self, cause: str, detail: object = "") -> None:
        super().__init__(_(_FAILURES[cause]).format(detail=detail).strip())
        self.cause = cause


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    images: tuple[bytes, ...] = ()  # PNG files
    temperature: float = 0.0
    seed: int = 0
    max_tokens: int = 600
    purpose: str = ""  # for the log, such as the template's name and version

    @property
    def most_tokens(self) -> int:
        """A high estimate of what asking costs, reply included."""
        return count_tokens(self.system + self.user) + _TOKENS_PER_IMAGE * len(self.images) + self.max_tokens


@dataclass(frozen=True)
class Exchange:
    key: str  # equal for equal requests
    model: str
    purpose: str
    system: str
    user: str
    reply: str = ""
    prompt_tokens: int = 0
    reply_tokens: int = 0
    error: str | None = None  # an `LLMError.cause`; failures are logged but never reused


class Ledger(Protocol):
    """Where exchanges are kept. It is called from several threads."""

    def find(self, key: str) -> Exchange | None:
        """A successful exchange with this key."""

    def record(self, exchange: Exchange) -> None: ...

    def spent(self) -> int:
        """All tokens used so far."""


@dataclass
class MemoryLedger:
    exchanges: list[Exchange] = field(default_factory=list)

    def find(self, key: str) -> Exchange | None:
        return next((each for each in self.exchanges if each.key == key and each.error is None), None)

    def record(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)

    def spent(self) -> int:
        return sum(each.prompt_tokens + each.reply_tokens for each in self.exchanges)


def count_tokens(text: str) -> int:
    """A high estimate; every endpoint has its own tokenizer."""
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)


def quote(value: object) -> str:
    """Corpus or user text as one line of JSON, so that a prompt holds it as data."""
    return json.dumps(value, ensure_ascii=False)


@dataclass(eq=False)
class LLM:
    model: str
    base_url: str = field(default=OPENAI_URL, repr=False)  # may hold a password
    api_key: str = field(default="", repr=False)
    ledger: Ledger = field(default_factory=MemoryLedger, repr=False)
    token_limit: int | None = None  # on `ledger.spent()`
    timeout: float = 120.0
    thinking_tokens: int = 0  # added to each reply's limit, which a reasoning model also thinks within
    retries: int = 2
    concurrency: int = 4
    guard: Callable[[], object] = field(default=lambda: None, repr=False)  # raises to forbid a request
    _takes_temperature: bool = field(default=True, init=False, repr=False)
    _reserved: int = field(default=0, init=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @classmethod
    def from_environment(cls, **options: Any) -> "LLM | None":
        """The configured endpoint, or None: a key alone configures nothing."""
        if not (model := os.environ.get("TOPOLENS_LLM_MODEL", "").strip()):
            return None
        url = os.environ.get("TOPOLENS_LLM_BASE_URL") or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        for option in ("timeout", "thinking_tokens"):
            if value := os.environ.get(name := f"TOPOLENS_LLM_{option.upper()}", "").strip():
                if not value.isdecimal():
                    raise InputError(_("{name} must be a whole number.").format(name=name))
                options.setdefault(option, int(value))
        return cls(model, url.strip(), os.environ.get("OPENAI_API_KEY", "").strip(), **options)

    @property
    def host(self) -> str:
        """Where text is sent; safe to show."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def estimate(self, prompts: Sequence[Prompt], form: type[BaseModel]) -> int:
        """The most tokens that these prompts will use; cached ones are free."""
        return sum(self._most(each) for each in prompts if self.ledger.find(self._key(each, form)) is None)

    def afford(self, tokens: int) -> None:
        if self.token_limit is None or not tokens:
            return
        if (excess := self.ledger.spent() + self._reserved + tokens - self.token_limit) > 0:
            raise LLMError("spending", f"{excess:,}")

    def ask(self, prompt: Prompt, form: type[Reply]) -> Reply:
        key = self._key(prompt, form)
        if (known := self.ledger.find(key)) is not None:
            return _parse(known.reply, form)
        self.guard()
        with self._lock:
            self.afford(self._most(prompt))
            self._reserved += self._most(prompt)
        exchange = Exchange(key, self.model, prompt.purpose, prompt.system, prompt.user)
        try:
            exchange, finish = self._read(self._send(prompt, form), exchange)
            if finish in ("refusal", "content_filter"):
                raise LLMError("refusal", exchange.reply[:300])
            if finish == "length":
                raise LLMError("cut-off", prompt.max_tokens + self.thinking_tokens)
            reply = _parse(exchange.reply, form)
        except LLMError as error:
            self.ledger.record(replace(exchange, error=error.cause))
            raise
        else:
            self.ledger.record(exchange)
            return reply
        finally:
            with self._lock:
                self._reserved -= self._most(prompt)

    def ask_all(
        self, prompts: Sequence[Prompt], form: type[Reply], progress: Progress = silent
    ) -> list[Reply]:
        """Replies in order. Nothing is sent unless all is affordable, and the first failure ends the rest."""
        distinct = list(dict.fromkeys(prompts))
        self.afford(self.estimate(distinct, form))
        pool = ThreadPoolExecutor(self.concurrency)
        try:
            futures = {each: pool.submit(copy_context().run, self.ask, each, form) for each in distinct}
            for done, future in enumerate(futures.values(), 1):
                future.result()
                progress(done / len(futures))
            return [futures[each].result() for each in prompts]
        finally:
            pool.shutdown(cancel_futures=True)

    @cached_property
    def _client(self) -> Any:
        from openai import OpenAI

        # The client wants a key even for a local server that ignores it.
        key = self.api_key or "none"
        return OpenAI(base_url=self.base_url, api_key=key, timeout=self.timeout, max_retries=self.retries)

    def _most(self, prompt: Prompt) -> int:
        return prompt.most_tokens + self.thinking_tokens

    def _key(self, prompt: Prompt, form: type[BaseModel]) -> str:
        request = [self.host, self._request(prompt), form.model_json_schema()]
        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        content: Any = prompt.user
        if prompt.images:
            urls = [f"data:image/png;base64,{base64.b64encode(image).decode()}" for image in prompt.images]
            content = [{"type": "text", "text": prompt.user}]
            content += [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        # OpenAI has replaced the name that the other servers read.
        length = "max_completion_tokens" if self.base_url == OPENAI_URL else "max_tokens"
        return {
            "model": self.model,
            "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}],
            "temperature": prompt.temperature,
            "seed": prompt.seed,
            length: prompt.max_tokens + self.thinking_tokens,
        }

    def _send(self, prompt: Prompt, form: type[BaseModel]) -> str:
        """The response's body. Raw, so that a failed reply's text and cost are logged too."""
        import openai

        request = self._request(prompt)
        if not self._takes_temperature:
            del request["temperature"]
        # Causes are dropped, since an endpoint's error may repeat the key.
        try:
            completions = self._client.chat.completions.with_raw_response
            return completions.parse(response_format=form, **request).text
        except openai.APITimeoutError:
            raise LLMError("timeout", f"{self.timeout:g}") from None
        except openai.APIConnectionError:
            raise LLMError("unreachable", self.host) from None
        except openai.RateLimitError:
            raise LLMError("rate-limit") from None
        except openai.AuthenticationError:
            raise LLMError("key") from None
        except openai.OpenAIError as error:
            if getattr(error, "param", None) == "temperature" and "temperature" in request:
                self._takes_temperature = False  # OpenAI's reasoning models take only their own
                return self._send(prompt, form)
            raise LLMError("rejected", self._redact(str(error))[:300]) from None

    def _read(self, body: str, exchange: Exchange) -> tuple[Exchange, str | None]:
        try:
            completion = json.loads(body)
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            refusal = choice["message"].get("refusal")
            reply = self._redact(refusal or choice["message"].get("content") or "")
            asked = int(usage.get("prompt_tokens") or count_tokens(exchange.system + exchange.user))
            written = int(usage.get("completion_tokens") or count_tokens(reply))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise LLMError("malformed", _("it is not a chat completion.")) from None
        finish = "refusal" if refusal else choice.get("finish_reason")
        return replace(exchange, reply=reply, prompt_tokens=asked, reply_tokens=written), finish

    def _redact(self, text: str) -> str:
        # A short key is a placeholder for a local server, and may well be an ordinary word.
        return text.replace(self.api_key, "[key]") if len(self.api_key) >= 12 else text


def _parse(text: str, form: type[Reply]) -> Reply:
    # Servers that do not enforce the schema let a model wrap its JSON in prose or a code fence.
    try:
        return form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        detail = f"{place}: {first['msg']}" if place else _("it is not the JSON object that was asked for.")
        raise LLMError("malformed", detail) from None
