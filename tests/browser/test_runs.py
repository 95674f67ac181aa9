from playwright.sync_api import expect

from tests.factories import make_corpus
from tests.services import until
from topolens.workers.submit import submit


def test_a_failed_run_gives_its_reason_and_can_be_retried(page, actor, project, tmp_path):
    run = submit(
        actor, project.id, "embedding", {"corpus": make_corpus(actor, project).id, "model": str(tmp_path)}
    )
    page.goto(f"/projects/{project.id}/runs")
    page.get_by_role("link", name="Embedding").click()
    expect(page.get_by_role("status")).to_contain_text("cannot be loaded")
    expect(page.locator(".run-chain")).to_contain_text("Uploaded file: ambiguous-words.csv")

    page.get_by_role("button", name="Retry").click()
    until(lambda: actor.session.refresh(run) or (run.attempt, run.status) == (2, "failed"))
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
