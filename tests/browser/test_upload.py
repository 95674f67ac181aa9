import io
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from tests.factories import example_model, make_corpus, make_member
from topolens import settings
from topolens.models.runs import runs

INPUTS = Path(__file__).parents[1] / "inputs"


def choose(page, button, name, data):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": data})


def test_correct_a_file_import_it_and_embed_it(page, actor, project):
    page.goto(f"/projects/{project.id}")
    page.get_by_text("Add data").click()
    choose(page, "Choose a file", "a.conllu", (INPUTS / "short-row.conllu").read_bytes())
    expect(page.locator("#upload-preview")).to_contain_text("Line 3 has 9 columns")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()

    text = (
        "Utterance;Target\nThe café is in town;in\nOn and on;on\n<img src=x onerror=alert(1)> in a box;in\n"
    )
    choose(page, "Choose a file", "mine.csv", text.encode("cp1252"))
    page.get_by_label("utterance").select_option("sentence")
    expect(page.get_by_text("3 sentences")).to_be_visible()
    page.get_by_label("target").select_option("focus")
    expect(page.locator("#upload-preview")).to_contain_text("Line 3: “on” occurs 2 times")
    page.get_by_label("Keep unclear rows").check()
    expect(page.locator(".corpus-contents mark")).to_have_text(["in", "in"])
    expect(page.locator(".corpus-contents li").last).to_contain_text("<img src=x onerror=alert(1)>")
    assert runs.search(actor, project.id) == []

    page.get_by_role("button", name="Import").click()
    page.locator("#embed-model").select_option("another model")
    page.get_by_label("Hub name or folder").fill(example_model())
    page.get_by_label("Layers").fill("9")
    expect(page.locator("#embed-estimate")).to_contain_text("Its layers are 0 to 3")
    page.get_by_label("Layers").fill("2-3")
    expect(page.locator("#embed-estimate")).to_contain_text("2 vectors a layer")
    page.get_by_role("button", name="Embed and build graphs").click()
    page.wait_for_url("**/mapper?embedding=*")
    page.goto(f"/projects/{project.id}")
    expect(page.locator(".corpus-embedding")).to_contain_text("2 vectors · layers 2–3")
    assert not any(
        path.read_bytes().startswith(b"Utterance") for path in (settings.home() / "staged").iterdir()
    )


def test_pasted_text_gets_automatic_tags(page, project):
    page.goto(f"/projects/{project.id}/upload")
    page.get_by_role("radio", name="Paste text").click()
    page.locator("textarea").fill("A first try.")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("button", name="Import")).to_be_visible()
    page.locator("textarea").fill("We met [on] Friday. Leave it [on] the shelf.")
    expect(page.get_by_role("button", name="Import")).to_be_hidden()
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Add parts of speech").check()
    expect(page.locator(".corpus-contents .tag")).to_have_text(["model-labelled"] * 2)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("heading", name="Pasted text")).to_be_visible()
    expect(page.locator(".corpus-contents .tag")).to_have_text(["model-labelled"] * 2)


def test_ready_made_vectors_are_checked_against_their_metadata(page, actor, project):
    file = io.BytesIO()
    np.savez(file, small=np.eye(3), large=np.random.default_rng(0).normal(size=(30, 5)))
    page.goto(f"/projects/{project.id}/upload")
    page.get_by_role("radio", name="Ready-made vectors").click()
    choose(page, "Choose the vectors", "v.npz", file.getvalue())
    page.get_by_label("Sheet or array").select_option("large")
    expect(page.get_by_text("30 vectors of 5 dimensions")).to_be_visible()
    choose(page, "Choose the metadata", "m.tsv", b"word\tkind\n" + b"in\ta\n" * 20)
    expect(page.locator("#upload-preview")).to_contain_text("30 vectors but 20 rows")
    choose(page, "Choose the metadata", "m.tsv", b"class\tentry\n" + b"a\tinside\n" * 30)
    page.get_by_label("entry").select_option("word")
    expect(page.locator(".corpus-contents li").first).to_contain_text("inside")
    page.get_by_role("button", name="Import").click()
    page.wait_for_url("**/mapper?embedding=*")
    assert runs.search(actor, project.id, ["vectors"])[0].result["width"] == 5


def test_a_viewer_sees_the_data_but_no_way_to_change_it(open_page, actor, project):
    make_corpus(actor, project)
    page = open_page(make_member(actor, project, "viewer", login="data viewer"))
    page.goto(f"/projects/{project.id}")
    page.get_by_role("link", name="ambiguous-words.csv").click()
    expect(page.get_by_text("First sentences")).to_be_visible()
    expect(page.locator("#embed-start")).to_have_count(0)
