"""Review, boards and bundles as people use them."""

import re

from dash import dcc
from playwright.sync_api import expect

from tests.factories import make_project
from tests.services import until
from tests.study import make_finding, make_study, make_upload
from topolens.dashboard.app import dash_app
from topolens.dashboard.boards.standalone import standalone
from topolens.models.boards import boards
from topolens.models.provenance import reviews

CANVAS_NODES = "[...document.querySelectorAll('{} div')].find(each => each._cyreg)?._cyreg.cy.nodes().length"


def drawn_nodes(page, inside):
    return page.wait_for_function(f"() => {CANVAS_NODES.format(inside)}").json_value()


def test_a_reviewer_traces_approves_and_reproduces_a_finding(open_page, actor, project):
    study = make_study(actor, project)
    finding = make_finding(actor, study.target, "Rivers form one component", evidence=[study.cited.id])
    page = open_page(study.colleague)
    page.goto(f"/projects/{project.id}/review")
    page.get_by_role("link", name="Rivers form one component").click()

    assert drawn_nodes(page, ".lineage") == 8, "five runs, the model, the finding and its author"
    page.locator("#lineage-graph").scroll_into_view_if_needed()
    place = page.evaluate("document.getElementById('lineage-graph')._cyreg.cy.$('.model').renderedPosition()")
    page.locator("#lineage-graph").click(position=place)
    expect(page.locator("#lineage-details")).to_contain_text(study.embedding.model_revision)

    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#toast")).to_contain_text("Say in the comment")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".review-standing")).to_contain_text("approved")
    page.get_by_role("button", name="Reproduce").click()
    expect(page.get_by_text("Reproduced: every step gave the same result.")).to_be_visible()

    page.goto(f"/projects/{project.id}/review/activity")
    expect(page.locator("#activity-table")).to_contain_text(finding.current.claim)
    page.get_by_role("button", name="Check the chain").click()
    expect(page.locator("#activity-checked")).to_contain_text("intact")
    page.get_by_label("Person").select_option(label="Owner")
    page.get_by_label("What").select_option(label="Exploration trail")
    page.get_by_role("link", name="Reopen").click()
    page.wait_for_url(f"**/mapper?graph={study.graph.id}*")


def test_a_board_is_arranged_shared_and_opened_offline(page, open_page, actor, project, tmp_path):
    study = make_study(actor, project)
    page.goto(reviews.url_of(make_finding(actor, study.target, "Rivers form one component")))
    page.get_by_role("button", name="Pin to a board").click()
    page.get_by_role("button", name="Senses of bank").click()
    page.locator("#toast").get_by_role("link", name="Senses of bank").click()
    tiles = page.locator(".board-tile")
    expect(tiles).to_have_count(5)
    nodes = drawn_nodes(page, ".board-tile")
    assert nodes == study.graph.result["nodes"]

    tiles.last.get_by_role("button", name="Caption").click()
    tiles.last.get_by_label("Caption").fill("Still *open*")
    tiles.last.get_by_role("button", name="Save").click()
    expect(tiles.last.locator(".tile-caption em")).to_have_text("open")
    tiles.last.get_by_role("button", name="Resize").press("ArrowLeft")
    tiles.last.get_by_role("button", name="Move", exact=True).press("ArrowUp")
    tiles.first.get_by_role("button", name="Move", exact=True).drag_to(tiles.nth(1).locator("header").first)

    def stored():
        actor.session.expire_all()
        return [(tile.caption, tile.width) for tile in boards.get(actor, study.board.id).tiles]

    until(lambda: stored() == [("", 6), ("What we **found**", 12), ("", 6), ("Still *open*", 5), ("", 6)])

    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Create link").click()
    link = page.locator("#link-url").input_value()
    (tmp_path / "board.html").write_bytes(page.request.get(f"/api/v1/boards/{study.board.id}/export").body())
    visitor, requests = open_page(None), []
    visitor.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))
    for address in (link, (tmp_path / "board.html").as_uri()):
        visitor.goto(address)
        expect(visitor.locator(".board-tile")).to_contain_text(
            ["Component", "What we found", "approved", "not reviewed", "Senses"]
        )
        assert drawn_nodes(visitor, ".board-tile") == nodes
        expect(visitor.get_by_role("button", name="Remove")).to_have_count(0)
        assert requests.pop() == address and not requests

    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("#link-list")).to_be_empty()
    assert visitor.request.get(link).status == 404


def test_charts_work_offline_and_a_broken_tile_harms_no_other(
    open_page, actor, project, tmp_path, monkeypatch
):
    def render(actor, target, view):
        return dcc.Graph(figure={"data": [{"type": "bar", "y": view["heights"]}]})

    dash_app()
    monkeypatch.setattr("topolens.dashboard.boards.grid.render_tile", render)
    board, target = boards.create(actor, project.id, "Charts"), make_upload(actor, project)[1]
    for view in ({}, {"heights": [1, 3, 2]}):
        boards.pin(actor, board.id, target, view)
    actor.session.commit()
    (file := tmp_path / "board.html").write_text(
        standalone(actor, board, "http://127.0.0.1")[0], encoding="utf-8"
    )
    page = open_page(None)
    page.context.set_offline(True)
    page.goto(file.as_uri())
    expect(page.locator(".board-tile").first).to_contain_text("cannot be shown")
    page.locator(".bars .point").nth(1).hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("3")


def test_a_project_is_exported_deleted_and_imported(page, actor, tmp_path):
    project = make_project(actor, "Travelling")
    kept, unwanted = (make_upload(actor, project, name)[0] for name in ("kept.txt", "unwanted.txt"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/projects/{project.id}/runs/{unwanted.id}")
    page.get_by_role("button", name="Delete this run").click()
    expect(page.locator("#runs-table tbody tr")).to_have_text([re.compile("kept.txt")])

    page.goto(f"/projects/{project.id}/keeping")
    page.get_by_role("button", name="Archive the project").click()
    expect(page.get_by_text("It is read-only for everyone.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download the bundle").click()
    download.value.save_as(bundle := tmp_path / download.value.suggested_filename)
    page.get_by_label("Type its name").fill("Travelling")
    page.get_by_role("button", name="Delete the project").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a bundle").click()
    expect(page.get_by_role("link", name="Travelling")).to_have_count(0)
    chooser.value.set_files(bundle)
    expect(page.locator(".project-name")).to_have_text("Travelling")
    page.get_by_role("link", name="Runs").click()
    expect(page.locator("#runs-table")).to_contain_text(kept.parameters["name"])
