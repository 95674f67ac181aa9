import pytest

from tests.factories import make_member
from tests.study import make_finding, make_upload
from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.models.provenance import reviews


@pytest.fixture
def finding(actor, project):
    return make_finding(actor, make_upload(actor, project)[1])


def status(actor, finding):
    return reviews.status(finding, reviews.of(actor, finding.id))


def test_an_edit_voids_the_approval(actor, project, finding):
    reviewer = make_member(actor, project, "annotator")
    assert status(actor, finding) == "open"
    reviews.review(reviewer, finding.id, 1, "approved")
    assert status(actor, finding) == "approved"

    notes.edit(actor, finding.id, 1, Content(claim="A bolder claim"))
    assert status(actor, finding) == "edited"
    with pytest.raises(ConflictError, match="edited since you opened it"):
        reviews.review(reviewer, finding.id, 1, "approved")
    reviews.review(reviewer, finding.id, 2, "approved")
    assert status(actor, finding) == "approved"


def test_authors_editors_of_it_and_viewers_cannot_review(actor, project, finding):
    editor, viewer = make_member(actor, project, "editor"), make_member(actor, project, "viewer")
    notes.edit(editor, finding.id, 1, Content(claim="Reworded"))
    for person in (actor, editor, viewer):
        with pytest.raises(ForbiddenError):
            reviews.review(person, finding.id, 2, "approved")


def test_an_objection_stands_until_its_author_withdraws_it(actor, project, finding):
    critic, friend = make_member(actor, project, "editor"), make_member(actor, project, "annotator")
    with pytest.raises(InputError, match="what is wrong"):
        reviews.review(critic, finding.id, 1, "rejected", " ")
    reviews.review(critic, finding.id, 1, "rejected", "Too few tokens")
    reviews.review(friend, finding.id, 1, "approved")
    assert status(actor, finding) == "rejected"
    reviews.review(critic, finding.id, 1, "changes", "Add the counts")
    assert status(actor, finding) == "changes"
    reviews.review(critic, finding.id, 1, "approved")
    assert status(actor, finding) == "approved"
