"""The mapper page in Chromium: first paint, click to details, change of layer, and panning."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks import streusle
from benchmarks.measuring import print_head, print_row, verdict
from tests.services import Server
from topolens.cli.owner import as_owner
from topolens.dashboard.guard import COOKIE
from topolens.models.runs.files import pack_arrays
from topolens.models.runs.tables import Run
from topolens.models.team import accounts, projects
from topolens.models.team.actor import Actor
from topolens.workers.corpus.importing import import_corpus
from topolens.workers.kind import page_of
from topolens.workers.submit import record, submit
from topolens.workers.waiting import wait

LAYERS = [6, 12]
CLICKS = 40

# Each of these resolves just after the frame that shows the result.
HELPERS = """
window.painted = () => new Promise(done =>
  requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
window.firstPaint = new Promise(done => document.addEventListener("topolens:graph", () => done(painted())));
window.when = (holds) => new Promise(done => {
  const watcher = new MutationObserver(() => holds() && (watcher.disconnect(), done(painted())));
  watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
});
for (const name of ["mouseup", "keydown"])
  addEventListener(name, (event) => { window.acted = event.timeStamp; }, true);
"""
NODE = """(i) => {
  const cy = topolens.mapper.graph.cy, box = cy.container().getBoundingClientRect();
  const node = cy.nodes().sort((a, b) => b.data("count") - a.data("count"))[i];
  cy.zoom(1).center(node);
  const title = () => document.querySelector("#mapper-title h2")?.textContent;
  window.shown = when(() => title() === `Node ${node.id().slice(1)}`);
  return painted().then(() => [box.x + node.renderedPosition().x, box.y + node.renderedPosition().y]);
}"""
LAYER = """() => {
  const { graph } = topolens.mapper, old = graph.shortcuts.nodes;
  window.drawn = new Promise(done => graph.cy.on("render", function check() {
    if (graph.shortcuts.nodes === old) return;
    graph.cy.off("render", check);
    setTimeout(() => done(performance.now()));
  }));
  window.shown = new Promise(done =>
    document.addEventListener("topolens:graph", () => done(painted()), {once: true}));
}"""
PAN = """async () => {
  const cy = topolens.mapper.graph.cy, box = cy.container().getBoundingClientRect();
  const send = (type, x) => cy.container().querySelector("canvas").dispatchEvent(
    new MouseEvent(type, {bubbles: true, clientX: box.x + 5 + x, clientY: box.y + 30, buttons: 1}));
  let frames = 0;
  cy.on("render", () => frames++);
  send("mousedown", 0);
  const start = performance.now(), before = cy.pan().x;
  while (performance.now() - start < 3000) {
    send("mousemove", 10 + (performance.now() - start) / 30);
    await new Promise(requestAnimationFrame);
  }
  const rate = frames / (performance.now() - start) * 1000;
  send("mouseup", 110);
  if (cy.pan().x === before) throw new Error("The view did not move.");
  return rate;
}"""


def stored_embedding(actor: Actor, where: str) -> Run:
    """Real BERT vectors from the benchmarks' cache, stored as an embedding run would store them."""
    project = projects.create(actor, where)
    corpus = import_corpus(actor, project.id, streusle.TRAIN, (streusle.DATA / streusle.TRAIN).read_bytes())
    ids = streusle.corpus().select(where)
    files = {
        f"layer-{layer}": [np.load(path).tobytes()]
        for layer, path in streusle.vector_files(LAYERS, where).items()
    }
    files["tokens"] = [pack_arrays({"token_ids": ids})]
    result = {
        "tokens": len(ids),
        "layers": LAYERS,
        "width": 768,
        "model": streusle.DEFAULT_ENCODER,
        "pooling": "mean",
    }
    return record(
        actor,
        project.id,
        "embedding",
        {"corpus": corpus.id, "where": where},
        result | {"notices": []},
        dict(files),
    )


def graphs_of(actor: Actor, embedding: Run, **settings: Any) -> list[Run]:
    asked = [{"embedding": embedding.id, "layer": layer, **settings} for layer in LAYERS]
    return wait([submit(actor, embedding.project_id, "graph", values) for values in asked])


def first_paint(page: Page, graph: Run) -> float:
    page.goto(page_of(graph))
    return page.evaluate("firstPaint")


def click(page: Page, rank: int) -> float:
    page.mouse.click(*page.evaluate(NODE, rank))
    return page.evaluate("shown.then(time => time - acted)")


def change_layer(page: Page, step: int) -> list[float]:
    """Until the graph is on screen, and until it takes clicks."""
    page.evaluate(LAYER)
    page.keyboard.press(["ArrowRight", "ArrowLeft"][step % 2])
    return page.evaluate("Promise.all([drawn, shown]).then(times => times.map(time => time - acted))")


def repeated(action: Callable[[int], Any], times: int) -> list[Any]:
    results = []
    for number in range(times):
        time.sleep(0.7)  # as a person would look before acting again
        results.append(action(number))
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ.update(TOPOLENS_HOME=home, TOPOLENS_EXAMPLE="0")
        with as_owner() as actor:
            cookie = accounts.issue(actor.session, actor.user.id, "session")
            small, large = (stored_embedding(actor, where) for where in ("role", "*"))
            cases = [graphs_of(actor, small), graphs_of(actor, large), graphs_of(actor, large, intervals=120)]
        server = Server()
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 720})
            context.add_cookies([{"name": COOKIE, "value": cookie, "url": server.url}])
            context.add_init_script(HELPERS)
            print_head(
                "Tokens",
                "Nodes drawn",
                "First paint",
                "Another layer, on screen / taking clicks",
                "Panning",
                "Click to details, median / 95th percentile",
            )
            for tokens, (graph, _other) in zip((small, large, large), cases, strict=True):
                measure(context.new_page(), tokens.result["tokens"], graph)
        finally:
            server.stop()


def measure(page: Page, tokens: int, graph: Run) -> None:
    paints = repeated(lambda _: first_paint(page, graph), 4)
    nodes = page.evaluate("topolens.mapper.graph.cy.nodes().length")
    layer, ready = np.median(repeated(lambda step: change_layer(page, step), 10), axis=0)
    [rate] = repeated(lambda _: page.evaluate(PAN), 1)
    median, slow = np.percentile(repeated(lambda rank: click(page, rank), CLICKS), [50, 95])
    print_row(
        f"{tokens:,}",
        f"{nodes:,}",
        f"{np.median(paints[1:]) / 1000:.2f} s (the first time {paints[0] / 1000:.2f} s)",
        verdict(f"{layer:.0f} / {ready:.0f} ms", layer < 300),
        verdict(f"{rate:.0f} frames/s", rate >= 30),
        verdict(f"{median:.0f} / {slow:.0f} ms", slow < 150),
    )
    page.close()


if __name__ == "__main__":
    main()
