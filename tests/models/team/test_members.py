from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import select

from tests.factories import both_databases, make_member
from topolens.errors import ForbiddenError, InputError, NotFoundError
from topolens.models.runs import approved_models
from topolens.models.schema import now
from topolens.models.team import admin, members, projects
from topolens.models.team.actor import acting_as
from topolens.models.team.tables import ROLES, Membership


def test_each_role_includes_those_below_until_the_project_is_archived(actor, project):
    people = [make_member(actor, project, role, f"a {role}") for role in ROLES]

    def allowed():
        return [sum(projects.may(each, project.id, role) for role in ROLES) for each in people]

    assert allowed() == [1, 2, 3, 4]
    project.archived_at = now()
    assert allowed() == [1, 1, 1, 1]
    with pytest.raises(ForbiddenError, match="archived"):
        projects.describe(actor, project.id, "New", "")


def test_the_last_owner_cannot_go(actor, project):
    editor = make_member(actor, project, "editor")
    with pytest.raises(InputError, match="needs an owner"):
        members.remove(actor, project.id, actor.user.id)
    with pytest.raises(ForbiddenError):
        members.set_role(editor, project.id, editor.user.id, "owner")
    members.set_role(actor, project.id, editor.user.id, "owner")
    members.remove(actor, project.id, actor.user.id)
    actor.session.commit()
    with pytest.raises(NotFoundError):  # being an admin gives no way back in
        members.add(actor, project.id, "owner", "owner")


@both_databases
def test_two_owners_who_leave_at_once_leave_one(actor, project):
    def leave(user_id):
        with suppress(InputError), acting_as(user_id) as each:
            members.remove(each, project.id, user_id)

    with ThreadPoolExecutor() as pool:
        list(pool.map(leave, [actor.user.id, make_member(actor, project, "owner", "second").user.id]))
    assert actor.session.scalars(select(Membership.role)).all() == ["owner"]


def test_a_name_from_a_bundle_cannot_be_given_access(actor, project):
    name_only = make_member(actor, project, None).user
    name_only.is_stand_in = True
    with pytest.raises(InputError):
        members.add(actor, project.id, name_only.login, "viewer")
    with pytest.raises(NotFoundError):
        admin.reset_link(actor, name_only.id)


def test_only_admins_add_models_and_folders(actor, project, tmp_path):
    owner, folder = make_member(actor, project, "owner", "second"), str(tmp_path.resolve())
    with pytest.raises(ForbiddenError):
        admin.add_model(owner, folder)
    admin.add_model(actor, folder)
    assert approved_models.resolve(owner, folder) == folder
    admin.remove_model(actor, folder)
    with pytest.raises(ForbiddenError):
        approved_models.resolve(owner, folder)
