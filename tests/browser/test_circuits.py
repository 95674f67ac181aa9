import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.circuit_models import PROMPT, circuit_model
from tests.factories import finish, make_corpus, make_member
from tests.services import until
from topolens.models.circuits.stored import load_circuit
from topolens.workers.kind import page_of

CY = "document.querySelector('.circuit-picture .pane > div')._cyreg.cy"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def drawn(page, selector):
    expect(page.locator(".circuit-picture canvas").first).to_be_visible()
    return page.evaluate(f"{CY}.$({json.dumps(selector)}).map(each => each.id())")


def click_node(page, id):
    until(lambda: id in drawn(page, "node"))
    place = page.evaluate(f"{CY}.$id({json.dumps(id)}).renderedPosition()")
    page.locator(".circuit-picture .pane").click(position=place)


@pytest.mark.parametrize("basis", ["neurons", "transcoder"])
def test_a_typed_prompt_is_traced_and_a_path_is_ablated_and_pinned(page, project, basis):
    page.goto(f"/projects/{project.id}/circuits")
    if basis == "transcoder":
        page.get_by_text("Train a transcoder").click()
        page.locator("#train-model").fill(circuit_model())
        page.locator("#train-active").fill("8")
        page.locator("#train-steps").fill("12")
        expect(page.locator("#train-estimate")).to_contain_text("under a minute")
        press(page, "Train")
        expect(page.locator(".facts")).to_contain_text("Dead features")
        expect(page.locator("#transcoder-nmse .js-line")).to_be_visible()
        page.get_by_text("Trace with it").click()
    else:
        page.get_by_text("and other options").click()
        page.locator("#trace-model").fill(circuit_model())
    page.locator("#trace-prompt").fill(PROMPT)
    press(page, "Trace")
    expect(page.locator(".circuit > header")).to_contain_text(basis)
    expect(page.locator(".circuit > header")).to_contain_text("% unexplained")
    expect(page.locator(".narrative .tag.good").first).to_contain_text("verified")
    until(lambda: 20 <= len(drawn(page, "node[keys]")) <= 40)

    press(page, "Ablation")
    press(page, "Ablate path")
    expect(page.locator(".circuit-outcome")).to_contain_text("Random paths")
    expect(page.locator(".draws").first.locator("i")).to_have_count(22)
    until(lambda: len(drawn(page, "edge.tested")) >= 2)
    press(page, "Pin to a board")
    press(page, "Create and pin")
    page.locator("#toast").get_by_role("link").click()
    expect(page.locator(".board-tile .circuit-answer")).to_contain_text("takes")
    until(lambda: drawn(page, "edge.tested"))


def test_nodes_are_explored_grouped_annotated_and_exported(page, open_page, actor, project):
    run = finish(actor, project, "circuit", model=circuit_model(), prompt=PROMPT)
    finish(actor, project, "feature_survey", circuit=run.id, tokens=2000)
    embedding = finish(
        actor, project, "embedding", corpus=make_corpus(actor, project).id, model=circuit_model()
    )
    circuit = load_circuit(run)
    first, second = circuit.of_kind("feature")[:2]
    page.goto(page_of(run))
    until(lambda: drawn(page, "node"))
    page.locator(".claim.passed").first.click()
    until(lambda: drawn(page, ".lit") == [circuit.top_logit.id])
    for node in (first, second):
        click_node(page, node.id)
        expect(page.locator(".circuit-side h2")).to_have_text(circuit.name(node))
        page.get_by_text("Add to a supernode").click()
        page.locator("#circuit-group").fill("<b>Places</b>")
        press(page, "Add")
        expect(page.locator(".circuit-side h2")).to_have_text("<b>Places</b>")
    until(lambda: second.id not in drawn(page, "node"))
    page.locator(".note-thread textarea").first.fill("These two go together.")
    press(page, "Save note")
    expect(page.locator(".note")).to_contain_text("go together")

    page.locator(".node-link").first.click()
    press(page, "Pin node")
    press(page, "Subnetwork")
    press(page, "Upstream")
    press(page, "2")
    wanted = set(circuit.subnetwork(first.id, "upstream", 2))
    until(lambda: set(drawn(page, ".feature")) == {id for id in wanted if circuit.node(id).kind == "feature"})
    page.go_back()
    expect(page.get_by_role("button", name="1", exact=True)).to_contain_class("active")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    press(page, "Feature")
    expect(page.locator(".concordance mark").first).to_be_attached()
    expect(page.locator(".histogram")).to_be_visible()
    page.get_by_text("Colour a mapper graph").click()
    page.get_by_role("button", name="ambiguous-words").last.click()
    expect(page.locator(".legend")).to_contain_text(circuit.name(first).partition("@")[0])
    assert embedding.id in page.url or "graph=" in page.url

    page.goto(f"/projects/{project.id}/circuits")
    page.get_by_text("Import a graph").click()
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files(Path(download.value.path()))
    until(lambda: drawn(page, ".group"))
    viewer = open_page(make_member(actor, project, "viewer", f"viewer-{project.id}"))
    viewer.goto(f"{page_of(run)}?view=feature&node={first.id}")
    until(lambda: drawn(viewer, ".pinned") == [first.id])
    expect(viewer.get_by_role("button", name="Ablate")).to_have_count(0)
