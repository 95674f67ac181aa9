import gzip
import json

from playwright.sync_api import expect

from tests.causal_models import causal_model
from tests.factories import finish, make_member
from tests.llm_stub import StubServer
from tests.services import until
from topolens.analysis.narratives.narrating import narrate
from topolens.models.narratives.stored import narrative_result
from topolens.models.prompts.stored import result_of
from topolens.models.runs import runs
from topolens.workers.kind import page_of
from topolens.workers.submit import record

PROMPT = "The Eiffel Tower is in the city of"
DOCUMENTS = {
    "bread": "Knead the dough. Let it rise.",
    "tower": "Wir reisen. Der Eiffelturm steht in Paris.",
}


def test_a_prompt_goes_through_all_three_analyses_to_a_pinned_annotated_narrative(page, project):
    page.goto(f"/projects/{project.id}/prompts")
    page.locator("#prompt-text").fill(PROMPT)
    page.get_by_text("and other options").click()
    page.get_by_label("Tokens to write").fill("2")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".explanation")).to_contain_text(
        "“Eiffel” does most to make the model choose “Paris”"
    )
    page.locator(".lit-text").get_by_role("button", name=",").click()
    expect(page.locator(".bars h3")).to_contain_text("Why “,”?")
    expect(page.locator(".word.output.for, .word.output.against")).to_have_text("Paris")

    page.get_by_role("link", name="What kind of task is it?").click()
    expect(page.locator(".sunburst [data-item]")).to_have_count(120, timeout=180_000)  # reads 600 prompts
    expect(page.locator(".bar-row").first).to_contain_text("Country capital")
    page.get_by_role("link", name="Map", exact=True).click()
    dot = page.locator(".dot.prompt")
    before = dot.bounding_box()
    page.locator(".task-map").press("ArrowLeft")
    until(lambda: dot.bounding_box() != before)

    page.get_by_role("link", name="Which texts are similar?").click()
    lines = "\n".join(json.dumps({"id": name, "text": text}) for name, text in DOCUMENTS.items())
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(
        {"name": "d.json.gz", "mimeType": "application/gzip", "buffer": gzip.compress(lines.encode())}
    )
    expect(page.locator(".matches mark").first).to_have_text("Der Eiffelturm steht in Paris.")
    expect(page.locator(".view-picture")).to_contain_text("not training data")

    page.get_by_role("link", name="Which words mattered?").click()
    page.locator(".claim.passed").first.click()
    expect(page.locator(".word.lit")).to_have_text("Eiffel")
    expect(page.locator(".claim-evidence")).to_contain_text("is number 1 of")
    page.locator(".note-thread textarea").first.fill("The name alone gives the city away.")
    page.get_by_role("button", name="Save note").click()
    expect(page.locator(".note-thread")).to_contain_text("gives the city away")
    page.get_by_role("button", name="Pin to a board").click()
    page.get_by_role("button", name="Create and pin").click()
    page.locator("#toast").get_by_role("link").click()
    expect(page.locator(".view-tile .word.chosen")).to_have_text("Paris")
    expect(page.locator(".view-tile .tag.good").first).to_contain_text("verified")


def test_a_viewer_sees_false_claims_struck_out_and_markup_as_typed(open_page, actor, project):
    asked = {"prompt": "<b>foot</b><|endoftext|> Paris", "continuation": " is a", "method": "occlusion"}
    run = finish(actor, project, "attribution", model=causal_model(), **asked)
    with StubServer() as stub:
        claim = {"kind": "value", "item": "Paris", "value": "99.5", "measure": "score"}
        stub.script({"text": "“Paris” scores 99.5. <i>Odd</i>."}, {"claims": [claim]}, "no JSON")
        story = narrate(result_of(run), llm=stub.llm())
    values = {"result": run.id, "llm": "stub-model#0"}
    told = record(actor, project.id, "narrative", values, narrative_result(story, "Occlusion"))
    page = open_page(make_member(actor, project, "viewer", f"viewer-{project.id}"))
    page.goto(page_of(told))
    expect(page.locator(".claim.failed")).to_have_css("text-decoration-line", "line-through")
    expect(page.locator(".claim.untested")).to_have_text("<i>Odd</i>.")
    page.locator(".claim.failed").press("Enter")
    expect(page.locator(".word.lit")).to_have_text("Paris")
    expect(page.locator(".lit-text")).to_contain_text("<b>foot</b>")
    expect(page.locator(".word.marker")).to_have_attribute("title", "Score 0")
    expect(page.get_by_role("button", name="Analyse")).to_have_count(0)

    page.get_by_role("button", name="Heatmap").click()
    expect(page.locator(".heatmap-label text").get_by_text("0", exact=True).first).to_be_visible()
    page.get_by_role("link", name="Prompts").click()
    expect(page.locator(".faithfulness.llm tbody tr")).to_contain_text("0/1")


def test_contrast_deletion_test_causal_test_and_a_large_collections_cost(page, actor, project):
    asked = {"prompt": PROMPT, "continuation": " Paris", "steps": 2}
    page.goto(page_of(finish(actor, project, "attribution", model=causal_model(), **asked)))
    page.locator("#contrast-word").fill("London")
    page.locator("#contrast-word").press("Enter")
    expect(page.locator(".bars h3")).to_contain_text("Why “Paris” and not “L")
    page.get_by_role("button", name="Run the deletion test").click()
    expect(page.get_by_text("of 39 random orders")).to_be_visible()

    page.get_by_role("link", name="What kind of task is it?").click()
    page.get_by_role("link", name="Causal test").click()
    page.get_by_role("button", name="Run the causal test").click()
    expect(page.locator(".bars h3").first).to_contain_text("right answers on 30 new words")

    page.get_by_role("link", name="Which texts are similar?").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    packed = gzip.compress((json.dumps({"text": "word " * 80}) + "\n").encode() * 2000)
    chooser.value.set_files({"name": "d.json.gz", "mimeType": "application/gzip", "buffer": packed})
    expect(page.locator(".collection-cost")).to_contain_text("About 2,000 passages. It takes")
    assert not runs.search(actor, project.id, ["upload", "collection"])
    page.get_by_role("button", name="Index and search").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".run-progress")).to_contain_text("cancelled")
    assert runs.search(actor, project.id, ["collection"], ["cancelled"])
