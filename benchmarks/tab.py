"""A browser tab without a browser. It sends what Dash and our scripts send, one request at a time."""

import json
import re
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

from tests.dash_page import CALLBACK, DashPage, changes_in, components_in, fits, parsed, written
from topolens.dashboard.guard import COOKIE


class Sent(NamedTuple):
    kind: str  # static, poll, read or write
    name: str
    seconds: float
    error: str | None


class Tab:
    def __init__(self, port: int, cookie: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Cookie": f"{COOKIE}={cookie}", "Content-Type": "application/json"}
        self.sent: list[Sent] = []
        self.cache: dict[str, str | None] = {}  # by address: the ETag, or None if it need not be asked again
        self.sources: list[tuple[Any, Any, Any]] = []

    def send(self, kind: str, name: str, method: str, path: str, body: Any = None) -> bytes:
        known = {"If-None-Match": etag} if (etag := self.cache.get(path)) else {}
        started, data, error = time.perf_counter(), b"", None
        try:
            self.connection.request(
                method, path, None if body is None else json.dumps(body), self.headers | known
            )
            data = (response := self.connection.getresponse()).read()
            # A callback reports its failure as a red message, with status 200.
            if response.status >= 400 or re.search(rb'"toast":\{[^{}]*"danger"', data):
                error = f"{response.status} {data[:300]!r}"
            elif kind == "static":
                lasts = "max-age" in response.getheader("Cache-Control", "")
                self.cache[path] = None if lasts else response.getheader("ETag", "none")
        except (OSError, HTTPException) as failure:
            self.connection.close()
            error = repr(failure)
        self.sent.append(Sent(kind, name, time.perf_counter() - started, error))
        return b"" if error else data

    def api(self, kind: str, method: str, path: str, body: Any = None) -> Any:
        name = re.sub(r"[0-9a-f]{16}", "ID", path.partition("?")[0])
        return json.loads(self.send(kind, name, method, f"/api/v1{path}", body) or "null")

    def open(self, address: str) -> None:
        self.page, self.inside, self.due = DashPage(address), {}, {}
        self.timers: dict[str, tuple[float, Callable[[], object]]] = {}
        index = self.send("read", "index", "GET", address).decode()
        for path in re.findall(r'(?:src|href)="(/[^"]+)"', index):
            if self.cache.get(path, "unknown"):
                self.send("static", "asset", "GET", path)
        self.send("read", "layout", "GET", "/_dash-layout")
        listed = self.send("read", "dependencies", "GET", "/_dash-dependencies")
        if not self.sources:
            served = [each for each in json.loads(listed) if not each["clientside_function"]]
            self.sources = [
                (each, source, parsed(source["id"])) for each in served for source in each["inputs"]
            ]
        self.change("route", "data", self.page.components["route"]["data"])

    def change(self, component_id: Any, prop: str, value: Any, kind: str = "read") -> None:
        """Set a prop, and call each callback that follows from it."""
        self.page.components[written(component_id)][prop] = value
        waiting = self._listening(component_id, prop)
        while waiting:
            callback, trigger, source, appeared = waiting.pop(next(iter(waiting)))
            if written(trigger) not in self.page.components:
                continue
            body = self.page.request(callback, trigger, source) | ({"changedPropIds": []} if appeared else {})
            name = re.sub(r"@\w+|\[\"\w+\"\]|[\"{}]", "", callback["output"].strip(".").split("...")[0])
            answer = self.send(kind, name, "POST", CALLBACK, body)
            waiting |= self._absorb(json.loads(answer or "{}"), callback)
            kind = "read"

    def _listening(self, trigger: Any, prop: str | None, new: set[str] | None = None) -> dict[Any, Any]:
        """The callbacks for a changed prop, or else for a component that has appeared among `new`."""
        found = {}
        for callback, source, pattern in self.sources:
            if prop in (None, source["property"]) and fits(pattern, trigger):
                body = self.page.request(callback, trigger, source)
                outputs = body["outputs"] if isinstance(body["outputs"], list) else [body["outputs"]]
                ids = {written(each["id"]) for each in outputs if isinstance(each, dict)}
                quiet = new is not None and callback["prevent_initial_call"] and ids <= new
                if not quiet and ids <= self.page.components.keys():
                    found[callback["output"], *sorted(ids)] = callback, trigger, source, prop is None
        return found

    def _absorb(self, response: dict[str, Any], callback: Any) -> dict[Any, Any]:
        components, changed, new = self.page.components, [], set()
        for name, prop, value in changes_in(response):
            if name in components:
                components[name][prop] = value
                changed.append((components[name]["id"], prop))
            if name in components and prop == "children":
                self._empty(name)
                self.inside[name] = {written(props["id"]): props for props in components_in(value)}
                components |= self.inside[name]
                new |= self.inside[name].keys()
        found = {}
        for component_id, prop in changed:
            found |= {k: v for k, v in self._listening(component_id, prop).items() if v[0] is not callback}
        for name in new:
            found = self._listening(components[name]["id"], None, new) | found
        return found

    def _empty(self, name: str) -> None:
        for child in self.inside.pop(name, ()):
            self._empty(child)
            self.page.components.pop(child, None)

    def find(self, **pattern: Any) -> dict[str, Any]:
        """The props of the component with this id. Give `[]` for a part that may be anything."""
        return self.page.components[written(self.page.matching(pattern)[0])]

    def stay(self, seconds: float) -> None:
        """Do nothing but poll: with each `dcc.Interval` of the page, and with `timers`."""
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            timers = self.timers | {
                name: (props["interval"] / 1000, lambda props=props: self._tick(props))
                for name, props in self.page.components.items()
                if "interval" in props and not props.get("disabled") and props.get("max_intervals") != 0
            }
            self.due = {name: self.due.get(name, now + period) for name, (period, _do) in timers.items()}
            name = min(self.due, key=self.due.__getitem__, default=None)
            time.sleep(max(0, min(self.due.get(name, end), end) - now))
            if name and self.due[name] <= end:
                self.due[name] = time.monotonic() + timers[name][0]
                timers[name][1]()

    def _tick(self, props: dict[str, Any]) -> None:
        self.change(props["id"], "n_intervals", props.get("n_intervals", 0) + 1, "poll")
