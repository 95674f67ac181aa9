import io
import re
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.mapper_page import MapperPage
from tests.factories import finish, make_corpus, make_graph, make_member
from tests.services import until
from topolens.models.mapper.stored import load_graph
from topolens.models.runs import runs
from topolens.workers.kind import page_of


@pytest.fixture
def run(actor, project):
    return make_graph(actor, project)


@pytest.fixture
def graph(run):
    return load_graph(run)


@pytest.fixture
def mapper(page, run):
    return MapperPage(page, page_of(run))


def test_each_selection_mode_and_a_comparison(mapper, graph):
    a, b = graph.edges[int(np.argmax(graph.jaccard))]
    mapper.click(f"n{a}")
    expect(mapper.title).to_contain_text(f"Node {a}{len(graph.nodes[a])} tokens")
    top = graph.cloud.tokens.sense.iloc[graph.nodes[a]].value_counts()
    expect(mapper.side.locator(".frequencies .bar").first).to_have_text(str(top.iloc[0]))
    expect(mapper.side.locator(".concordance mark").first).to_have_text(
        graph.cloud.tokens.word[graph.nodes[a][0]]
    )

    mapper.press("Edge")
    mapper.click(f"n{a}")
    mapper.click(f"n{b}")
    shared = len(graph.edge(a, b).parts[1])
    mapper.press(rf"Shared \({shared}\)")
    expect(mapper.page.locator("#lines-count")).to_contain_text(f"of {shared}")

    nodes = max(graph.components, key=len)
    number = graph.components.index(nodes)
    other = int(not number)
    mapper.page.keyboard.press("p")
    mapper.click(f"n{nodes[0]}")
    mapper.click(f"n{graph.components[other][0]}")
    expect(mapper.page.get_by_text("No path joins")).to_be_visible()
    mapper.click(f"n{nodes[-1]}")
    expect(mapper.title).to_contain_text(f"Path {nodes[0]} → {nodes[-1]}")
    assert len(mapper.marked()) == len(graph.path(nodes[0], nodes[-1]).nodes)

    mapper.press("Component")
    mapper.click(f"n{nodes[1]}")
    expect(mapper.title).to_contain_text(f"Component {number}")
    mapper.press("Compare")
    mapper.click(f"n{graph.components[other][0]}")
    expect(mapper.title).to_contain_text(f"Component {other}")
    assert (mapper.marked(), mapper.marked("second")) == (nodes, graph.components[other])

    mapper.page.go_back()
    expect(mapper.title).not_to_contain_text(f"Component {other}")
    mapper.page.go_forward()
    expect(mapper.title).to_contain_text(f"Component {other}")
    mapper.page.reload()
    expect(mapper.title).to_contain_text(f"Component {other}")
    mapper.page.keyboard.press("Escape")
    expect(mapper.page.get_by_text("Reading the graph")).to_be_visible()
    mapper.click(f"e{a}-{b}")
    expect(mapper.title).to_contain_text("Component")


def test_the_concordance_pages_sorts_and_searches(mapper, graph):
    mapper.page.keyboard.press("c")
    mapper.page.keyboard.press("j")
    rows = graph.component(0).rows
    count, lines = mapper.page.locator("#lines-count"), mapper.side.locator(".concordance li")
    expect(count).to_have_text(f"1–10 of {len(rows)}")
    mapper.press("Next")
    expect(count).to_contain_text("11–")
    mapper.page.get_by_label("Order").select_option("label")
    expect(lines.first).to_have_attribute("data-label", graph.cloud.tokens.sense[rows].min())
    sentence = "".join(graph.cloud.corpus.context(graph.cloud.token_ids[rows[5]]))
    mapper.page.get_by_label("Find in sentences").fill(sentence.upper())
    expect(lines).to_have_text([re.compile(re.escape(sentence[-20:]))])


def test_settings_make_a_draft_that_is_stored_only_when_kept(mapper, actor, project, graph):
    mapper.click("n3")
    mapper.press("Settings")
    mapper.control("slider").fill("60")
    expect(mapper.page.get_by_text("Draft", exact=True)).to_be_visible()
    expect(mapper.title).to_contain_text(f"Selected tokens{len(graph.nodes[3])} tokens")
    for name, value in {"lens": "pca1", "cover": "quantile", "metric": "cosine"}.items():
        mapper.control(name).select_option(value)
    for name, value in {"intervals": "6", "overlap": "0.3", "min_points": "2", "eps": "0,1"}.items():
        mapper.type(name, value)
    until(lambda: mapper.view.get("eps") == "0.1")
    assert len(runs.search(actor, project.id, ["graph"])) == 3

    mapper.press("Keep this graph")
    expect(mapper.page.get_by_text("Draft", exact=True)).to_be_hidden()
    kept = runs.search(actor, project.id, ["graph"])[0]
    asked = {
        "lens": "pca1",
        "cover": "quantile",
        "metric": "cosine",
        "intervals": 6,
        "overlap": 0.3,
        "min_points": 2,
    }
    assert kept.parameters.items() >= (asked | {"eps": 0.1}).items()
    until(lambda: mapper.view.get("graph") == kept.id)

    mapper.type("eps", "1e-9")
    expect(mapper.page.locator(".pane-status").first).to_contain_text("eps")
    mapper.press("Use the elbow")
    until(lambda: mapper.cy("nodes().length"))
    mapper.control("kind").select_option("ball")
    expect(mapper.control("lens")).to_be_hidden()
    expect(mapper.caption).to_contain_text("100% covered")


def test_going_back_undoes_a_step_of_a_number(mapper):
    mapper.press("Settings")
    expect(mapper.control("min_points")).to_have_value("3")
    mapper.control("min_points").press("ArrowUp")
    expect(mapper.page.get_by_text("Draft", exact=True)).to_be_visible()
    mapper.page.go_back()
    expect(mapper.control("min_points")).to_have_value("3")


def test_a_graph_that_arrives_leaves_half_typed_text_alone(mapper):
    mapper.control("eps").fill("0.123")
    mapper.page.evaluate("topolens.mapper.set({layer: 2})")
    expect(mapper.caption).to_contain_text("Layer 2")
    expect(mapper.page.locator(".mapper-strip .layer.active b")).to_have_text("2")
    expect(mapper.control("eps")).to_have_value("0.123")


def test_appearance_search_and_dragging(mapper, graph):
    mapper.press("Settings")
    before = mapper.cy("nodes().map(node => node.position())")
    mapper.control("colour").select_option(":lens")
    expect(mapper.page.locator(".legend")).to_contain_text("Lens value")
    mapper.control("size").select_option("constant")
    mapper.eventually("nodes().every((node, i, all) => node.width() === all[0].width())", True)
    mapper.control("width").select_option("constant")
    mapper.eventually("edges().every(edge => edge.width() === 2)", True)
    mapper.type("jaccard", "0.3")
    mapper.eventually("edges().length", (graph.jaccard >= 0.3).sum())
    assert mapper.cy("nodes().map(node => node.position())") == before

    x, y = mapper.place("n0")
    with mapper.page.expect_response("**/positions/0"):
        mapper.drag((x, y), (x + 30, y + 20))
    moved = mapper.cy("$id('n0').position()")
    mapper = MapperPage(mapper.page, mapper.page.url)
    assert mapper.cy("$id('n0').position()") == moved != before[0]
    mapper.press("Settings")
    mapper.press("Undo dragging")
    mapper.eventually("$id('n0').position()", before[0])
    mapper.control("layout").select_option("anchored")
    until(lambda: mapper.cy("$id('n0').position()") != before[0])

    mapper.control("colour").select_option("sense")
    mapper.page.locator(".legend").get_by_role("button", name="Price").click()
    holding = graph.nodes_of(graph.cloud.tokens.sense == "Price")
    mapper.eventually("nodes().not('.dimmed').length", len(holding))
    mapper.page.get_by_label("Only these nodes").check()
    mapper.eventually("nodes().length", len(holding))
    mapper.type("search", "until")
    mapper.press("Select 22 matches")
    expect(mapper.title).to_contain_text("22 tokens")
    mapper.press(f"{len(graph.noise)} noise")
    expect(mapper.title).to_contain_text(f"0 nodes · {len(graph.noise)} noise")

    mapper.press("Export")
    with mapper.page.expect_download() as download:
        mapper.press("Figure as SVG")
    assert "centroids" in Path(download.value.path()).read_text(encoding="utf-8")


PIXELS = """async (cytoscapes) => {
  const { cy } = topolens.mapper.graph, renderer = cy.renderer(), ours = renderer.drawLayeredElements;
  if (cytoscapes) renderer.drawLayeredElements = (pen, elements) => renderer.drawElements(pen, elements);
  await cy.forceRender().promiseOn("render");
  renderer.drawLayeredElements = ours;
  return cy.container().querySelector("[data-id$=node]").toDataURL().split(",")[1];
}"""


def test_our_painting_matches_cytoscapes_also_for_a_large_graph_and_a_dragged_node(mapper):
    mapper.page.evaluate("topolens.GraphView.LARGE_FROM = 0; topolens.mapper.set({layer: 2, search: 'for'})")
    mapper.eventually("nodes('.dimmed').length > 0", True)
    x, y = mapper.place("n0")
    with mapper.page.expect_response("**/positions/0"):
        mapper.drag((x, y), (x, mapper.page.locator(".pane").first.bounding_box()["y"] + 14))
    mapper.click("n0")
    expect(mapper.title).to_contain_text("Node 0")
    ours, theirs = (
        np.array(Image.open(io.BytesIO(b64decode(mapper.page.evaluate(PIXELS, each)))).convert("RGBa"), int)
        for each in (False, True)
    )
    assert (theirs[..., 3] > 200).sum() > 1000
    assert (np.abs(ours - theirs).max(axis=2) > 60).sum() < 0.01 * (theirs[..., 3] > 0).sum()


def test_a_selection_follows_its_tokens_to_other_layers_and_the_projection(
    mapper, actor, project, run, graph
):
    earlier = load_graph(finish(actor, project, "graph", embedding=run.parameters["embedding"], layer=2))
    node = max(graph.components, key=len)[1]
    mapper.click(f"n{node}")
    mapper.page.keyboard.press("ArrowLeft")
    expect(mapper.caption).to_contain_text("Layer 2")
    until(lambda: mapper.marked() == list(earlier.nodes_of(graph.nodes[node])))
    expect(mapper.page.locator(".mapper-strip img")).to_be_visible()

    mapper.press("Settings")
    mapper.control("beside").select_option(label="Layer 3")
    until(lambda: mapper.marked(side="beside") == list(graph.nodes_of(graph.nodes[node])))
    mapper.press("Settings")
    mapper.click("n0", "beside")
    until(lambda: mapper.marked() == list(earlier.nodes_of(graph.nodes[0])))

    mapper.press("Projection")
    expect(mapper.page.locator(".scatter")).to_contain_text("PCA of all 660 tokens")
    assert mapper.page.evaluate("topolens.mapper.projection.chosen[0].size") == len(graph.nodes[0])
    box = mapper.page.locator(".scatter canvas").bounding_box()
    left, top, right, bottom = (
        box["x"] + 3,
        box["y"] + 3,
        box["x"] + box["width"] - 3,
        box["y"] + box["height"] - 42,
    )
    mapper.drag((left, top), (right, top), (right, bottom), (left, bottom))
    expect(mapper.title).to_contain_text("660 tokens")
    mapper.press("Box")
    xs = np.array(mapper.page.evaluate("[...topolens.mapper.projection.places]")).reshape(-1, 2)
    mapper.drag((left, top), (box["x"] + 100, bottom))
    expect(mapper.title).to_contain_text(f"{(xs[:, 0] <= 100).sum()} tokens")
    mapper.page.mouse.click(box["x"] + xs[0, 0], box["y"] + xs[0, 1])
    expect(mapper.title).to_contain_text("1 token ·")
    mapper.control("projection").select_option("mds")
    expect(mapper.page.locator(".scatter")).to_contain_text("MDS of all")


def test_a_typed_sentence_lands_in_the_graph(mapper, graph):
    token = graph.cloud.token_ids[graph.nodes[0][0]]
    mapper.page.get_by_text("Try your own sentence").click()
    mapper.page.get_by_label("Put one word in").fill("{}[{}]{}".format(*graph.cloud.corpus.context(token)))
    mapper.press("Find its place")
    mapper.page.locator("#landing-result").get_by_role("button", name="Node 0").click()
    expect(mapper.title).to_contain_text("Node 0")
    assert mapper.cy("nodes('[landed]').length") == 1


def test_markup_is_shown_as_typed_to_a_viewer(open_page, actor, project):
    data = (Path(__file__).parents[1] / "inputs" / "markup.csv").read_bytes()
    run = make_graph(
        actor, project, corpus=make_corpus(actor, project, "markup.csv", data), eps=100.0, intervals=1
    )
    mapper = MapperPage(
        open_page(make_member(actor, project, "viewer", f"viewer-{project.id}")), page_of(run)
    )
    mapper.click("n0")
    expect(mapper.side).to_contain_text("<img src=x onerror=alert(1)> sits in the box")
    expect(mapper.page.locator(".legend")).to_contain_text("<b>Locus</b>")
