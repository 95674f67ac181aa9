from playwright.sync_api import expect

from tests.factories import make_member
from topolens.models.team import projects


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_reset_a_new_password_a_token_and_signing_out(page, open_page, actor, project):
    login = make_member(actor, project, "viewer", f"viewer-{project.id}").user.login
    page.goto("/admin")
    page.locator("tr", has_text=login).get_by_role("button", name="Reset password").click()
    theirs = open_page(None)
    theirs.goto(page.locator(".secret-box code").inner_text())
    theirs.get_by_label("New password").fill("the first password")
    press(theirs, "Save and sign in")
    theirs.locator(".shell-bar .account").click()
    theirs.get_by_label("Current password").fill("the first password")
    theirs.get_by_label("New password").fill("the second password")
    press(theirs, "Change password")
    expect(theirs.locator("#toast")).to_contain_text("saved")

    theirs.get_by_label("What it is for").fill("A script")
    press(theirs, "Create token")
    token = {"Authorization": f"Bearer {theirs.locator('.secret-box code').inner_text()}"}
    assert page.request.get("/api/v1/me", headers=token).json()["login"] == login
    press(theirs, "Revoke")
    expect(theirs.locator("#token-list")).to_be_empty()
    assert page.request.get("/api/v1/me", headers=token).status == 401

    press(theirs, "Sign out")
    expect(theirs.get_by_role("heading", name="Sign in")).to_be_visible()
    theirs.goto(f"/projects/{project.id}/settings")
    theirs.get_by_label("User name").fill(login)
    theirs.get_by_label("Password").fill("the second password")
    press(theirs, "Sign in")
    expect(theirs.get_by_text("Only an owner can change these.")).to_be_visible()


def test_an_owner_changes_roles_and_removes_a_member(page, actor, project):
    member = make_member(actor, project, None, f"member-{project.id}")
    page.goto(f"/projects/{project.id}/settings")
    page.get_by_label("Who", exact=True).fill(member.user.login)
    press(page, "Add by user name")
    page.get_by_label(f"Role of {member.user.name}").select_option("editor")
    expect(page.locator("#toast")).to_contain_text("now has the role editor")
    assert projects.role_in(member, project.id) == "editor"
    page.get_by_label("Role of Owner").select_option("viewer")
    expect(page.locator("#toast")).to_contain_text("needs an owner")
    expect(page.get_by_label("Role of Owner")).to_have_value("owner")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Remove")
    expect(page.locator("#member-list")).not_to_contain_text(member.user.login)
