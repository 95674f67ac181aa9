"""Every feature through Python, the command line, the HTTP API and the page, on a small and a large input.

    python -m benchmarks.breadth [--size small|large] [--through python cli api page]

Each interface starts from new processes and an empty installation, so its first use of a model includes the
loading. A page's time runs from the request until Chromium shows the result.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import sync_playwright

import topolens
from benchmarks import streusle
from benchmarks.measuring import print_head, print_row
from tests.services import Server, command
from topolens.analysis.model_names import DEFAULT_CAUSAL

LAYER = 4
SENTENCE = "The ferry left the harbour at dawn, and by noon the passengers could see "
# A corpus, its tokens, and a prompt.
SIZES = {
    "small": ("streusle-4.2-dev.conllulex", "role", SENTENCE.strip()),
    "large": (streusle.TRAIN, "*", (SENTENCE * 7).strip()),
}
Times = dict[str, float]
Ask = Callable[
    [str, dict[str, Any], str], str
]  # from a kind, its parameters and what shows it, to the run's id


@contextmanager
def timing(times: Times, name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[name] = time.perf_counter() - start


def through_python(path: Path, where: str, prompt: str) -> Times:
    step = partial(timing, times := {})
    with step("Import a corpus"):
        corpus = topolens.read_corpus(path)
    with step("Embed"):
        cloud = topolens.embed(corpus, layers=[LAYER], where=where)[LAYER]
    with step("Graph and layout"):
        from topolens.analysis.mapper.layout import force_layout

        force_layout(graph := topolens.mapper(cloud, overlap=0.4), 0)
    for method in ("pca", "tsne", "umap"):
        with step(f"Projection: {method}"):
            from topolens.analysis.mapper.projection import project

            project(cloud.vectors, method)
    with step("Explain"):
        explanation = topolens.explain(graph.component(0))
    with step("Verify"):
        topolens.verify(explanation, graph.component(0))
    with step("Attribute"):
        topolens.attribute(DEFAULT_CAUSAL, prompt, " the coast", method="occlusion")
    with step("Place a prompt"):
        topolens.place_prompt(DEFAULT_CAUSAL, prompt)
    with step("Index and search"):
        topolens.Collection(corpus.sentences).nearest(prompt)
    with step("Trace"):
        circuit = topolens.trace(DEFAULT_CAUSAL, prompt)
    with step("Ablate"):
        topolens.intervene(circuit, circuit.strongest(20))
    return times


def as_runs(times: Times, ask: Ask, point: Callable[[str], str], corpus: str, where: str, prompt: str) -> str:
    """The same steps as runs. Gives the graph's id."""
    step = partial(timing, times)
    with step("Embed"):
        embedding = ask("embedding", {"corpus": corpus, "layers": [LAYER], "where": where}, ".legend b")
    layer = {"embedding": embedding, "layer": LAYER}
    with step("Graph and layout"):
        graph = ask("graph", layer | {"overlap": 0.4}, ".legend b")
    for method in ("pca", "tsne", "umap"):
        with step(f"Projection: {method}"):
            ask("projection", layer | {"method": method}, ".scatter .pane-caption:not(:empty)")
    element = point(graph)
    with step("Explain"):
        explanation = ask("explanation", {"element": element}, ".explanation")
    with step("Verify"):
        ask("verification", {"explanation": explanation}, ".verdict-line:has-text('consistency')")
    with step("Attribute"):
        ask(
            "attribution",
            {"prompt": prompt, "continuation": " the coast", "method": "occlusion"},
            ".lit-text",
        )
    with step("Place a prompt"):
        ask("placement", {"space": ask("function_space", {}, ""), "prompt": prompt}, ".bar-row")
    with step("Index and search"):
        ask(
            "influence",
            {"collection": ask("collection", {"corpus": corpus}, ""), "prompt": prompt},
            ".matches",
        )
    with step("Trace"):
        circuit = ask("circuit", {"prompt": prompt}, ".narrative")
    with step("Ablate"):
        ask("intervention", {"circuit": circuit, "top": 20}, ".draws")
    return graph


def through_cli(path: Path, where: str, prompt: str) -> Times:
    from topolens.cli.owner import as_owner
    from topolens.models.mapper import elements, stored
    from topolens.models.runs import runs

    def call(*arguments: Any) -> str:
        return subprocess.run(command(*arguments), check=True, capture_output=True, text=True).stdout

    def ask(kind: str, values: dict[str, Any], _shown: str) -> str:
        typed = (
            f"{name}={each if isinstance(each, str) else json.dumps(each)}" for name, each in values.items()
        )
        return json.loads(call("run", kind, *typed))["id"]

    def point(graph: str) -> str:
        with as_owner() as actor:
            run = runs.get(actor, graph)
            return elements.target_of(actor, run, stored.load_graph(run).component(0)).id

    step = partial(timing, times := {})
    with step("Start"):
        call("--help")
    with step("Import a corpus"):
        corpus = json.loads(call("import-corpus", path, "--json"))["id"]
    as_runs(times, ask, point, corpus, where, prompt)
    with as_owner() as actor:
        project = runs.get(actor, corpus).project_id
    with step("Export a bundle"):
        call("export", project, bundle := Path(os.environ["TOPOLENS_HOME"]) / "bundle")
    with step("Import a bundle"):
        call("import", bundle)
    return times


def through_server(path: Path, where: str, prompt: str, with_page: bool) -> Times:
    step = partial(timing, times := {})
    with step("Start"):
        server = Server()
    with (
        httpx2.Client(base_url=f"{server.url}/api/v1", timeout=600) as client,
        sync_playwright() as playwright,
    ):
        client.get(server.link)
        page, framed = None, []
        if with_page:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(base_url=server.url)
            page.context.add_cookies(
                [{"name": n, "value": v, "url": server.url} for n, v in client.cookies.items()]
            )
            page.goto("/")

        def post(route: str, **body: Any) -> Any:
            return client.post(route, **body).raise_for_status().json()

        def ask(kind: str, values: dict[str, Any], shown: str) -> str:
            run = post(f"{project}/runs/{kind}", json=values)
            if page and shown:
                start = time.perf_counter()
                projection = (
                    f"{project}/mapper?embedding={values.get('embedding')}&projection={values.get('method')}"
                )
                page.goto(projection if kind == "projection" else run["url"])
                page.locator("main").wait_for()
                framed.append(time.perf_counter() - start)
                page.locator(shown).first.wait_for(timeout=600_000)
            while not page and run["status"] != "done":
                assert run["status"] != "failed", run["message"]
                time.sleep(0.05)
                run = client.get(f"/runs/{run['id']}").json()
            return run["id"]

        def point(graph: str) -> str:
            return post(f"/graphs/{graph}/targets", json={"select": "component:0"})["id"]

        try:
            project = f"/projects/{post('/projects', json={'name': 'Timed'})['id']}"
            with step("Import a corpus"):
                corpus = post(f"{project}/corpora", files={"file": (path.name, path.read_bytes())})
                if page:
                    page.goto(corpus["url"])
                    page.locator("#embed-start").wait_for()
            graph = as_runs(times, ask, point, corpus["id"], where, prompt)
            if page:
                return times | {"Until a page shows progress, at worst": max(framed)}
            for file_type in ("svg", "csv"):
                with step(f"Export: {file_type}"):
                    client.get(f"/mapper/export.{file_type}?graph={graph}").raise_for_status()
            with step("Export a bundle"):
                bundle = client.get(f"{project}/bundle").raise_for_status().content
            with step("Import a bundle"):
                post("/bundles", content=bundle)
            return times
        finally:
            server.stop()


INTERFACES = {
    "python": through_python,
    "cli": through_cli,
    "api": partial(through_server, with_page=False),
    "page": partial(through_server, with_page=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    asked = parser.parse_args()
    (name, where, prompt), columns = SIZES[asked.size], []
    for interface in asked.through:
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(TOPOLENS_HOME=home, TOPOLENS_EXAMPLE="0")
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                columns.append(
                    pool.submit(INTERFACES[interface], streusle.DATA / name, where, prompt).result()
                )
        print(
            interface,
            {name: round(each, 2) for name, each in columns[-1].items()},
            file=sys.stderr,
            flush=True,
        )
    print_head("Seconds", *asked.through)
    for step in dict.fromkeys(step for column in columns for step in column):
        print_row(step, *(f"{column[step]:.1f}" if step in column else "–" for column in columns))


if __name__ == "__main__":
    main()
