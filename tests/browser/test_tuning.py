from playwright.sync_api import expect

from tests.factories import make_corpus, make_member
from tests.services import until
from tests.tuning_data import base_model, table
from topolens.models.runs import approved_models, runs

SHOWN = "topolens.mapper.drawing.asked.embedding"


def test_from_the_form_to_each_epoch_and_the_held_out_tokens(page, open_page, actor, project):
    approved_models.approve(actor, base_model())
    corpus = make_corpus(actor, project, "senses.csv", table())
    page.goto(f"/projects/{project.id}/corpora/{corpus.id}")
    page.get_by_text("Teach a model").click()
    form = page.locator(".tune-form")
    form.get_by_label("Model").select_option(base_model())
    form.get_by_label("Epochs").fill("0")
    expect(form.get_by_role("status")).to_contain_text("“Epochs” needs a number")
    expect(form.get_by_role("button")).to_be_disabled()
    form.get_by_label("Epochs").fill("2")
    form.get_by_label("Learning rate").fill("0.003")
    expect(form.get_by_role("status")).to_contain_text("It takes under a minute")
    form.get_by_role("button").click()

    expect(page.get_by_role("link", name="Download")).to_have_count(2)
    expect(page.locator("#tuning-accuracy .point")).to_have_count(2)
    page.get_by_role("button", name="Open graphs").click()
    page.get_by_label("Held-out tokens").check()
    expect(page.locator("#tuning-attached")).to_contain_text("of 6 land in a node")
    expect(page.locator(".tuning-badge").first).to_be_visible()
    expect(page.locator("option", has_text="predicted role")).to_have_count(1)

    embeddings = runs.search(actor, project.id, ["embedding"])
    first = next(each for each in embeddings if each.parameters["model"].endswith("epoch-1"))
    page.get_by_label("Epoch", exact=True).press("ArrowLeft")
    expect(page.locator("#tuning-epoch-text")).to_contain_text("1 of 2")
    until(lambda: page.evaluate(SHOWN) == first.id)

    viewer = open_page(make_member(actor, project, "viewer", "tuning viewer"))
    viewer.goto(f"/projects/{project.id}/corpora/{corpus.id}")
    expect(viewer.get_by_text("of held-out tokens right")).to_be_visible()
    expect(viewer.locator(".tune-form")).to_have_count(0)
