import pytest
from sqlalchemy import func, select

from tests.factories import both_databases, make_corpus, make_member
from tests.study import make_finding, make_session, make_study, make_upload
from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.models.boards import boards
from topolens.models.keeping import deleting, layout, storage
from topolens.models.provenance import log
from topolens.models.runs import runs
from topolens.workers.submit import submit


@both_databases
def test_an_uncited_run_goes_with_its_files_and_if_asked_its_dependents(actor, project):
    corpus = make_corpus(actor, project)
    upload = runs.inputs(actor.session, corpus)["file"]
    assert storage.usage(actor, project.id).files["upload"] == upload.result["bytes"]
    with pytest.raises(ForbiddenError):
        deleting.delete_run(make_member(actor, project, "annotator"), corpus.id)
    with pytest.raises(ConflictError, match="1 other run was made from it"):
        deleting.delete_run(actor, upload.id)
    assert deleting.delete_run(actor, upload.id, with_dependents=True) == [upload.id, corpus.id]
    actor.session.commit()
    assert (runs.search(actor, project.id), storage.usage(actor, project.id).files) == ([], {})
    assert log.search(actor, project.id)[0].facts["runs"] == [upload.id, corpus.id]


@pytest.mark.parametrize("place", ["notes", "evidence", "session items", "board tiles"])
def test_a_cited_run_stays(actor, project, place):
    run, target = make_upload(actor, project)
    cite = {
        "notes": lambda: make_finding(actor, target),
        "evidence": lambda: make_finding(
            actor, make_upload(actor, project, "other")[1], evidence=[target.id]
        ),
        "session items": lambda: make_session(actor, project, target, {actor: "yes"}),
        "board tiles": lambda: boards.pin(actor, boards.create(actor, project.id, "Board").id, target),
    }
    cite[place]()
    with pytest.raises(ConflictError, match=place):
        deleting.delete_run(actor, run.id, with_dependents=True)


def test_an_archived_project_is_read_only_until_it_is_brought_back(actor, project):
    corpus, editor = make_corpus(actor, project), make_member(actor, project, "editor")
    queued = submit(actor, project.id, "embedding", {"corpus": corpus.id})
    with pytest.raises(ForbiddenError):
        deleting.archive(editor, project.id, True)
    deleting.archive(actor, project.id, True)
    assert runs.get(editor, queued.id).status == "cancelled"
    for change in (
        lambda: deleting.delete_run(actor, queued.id),
        lambda: boards.create(editor, project.id, "Late"),
    ):
        with pytest.raises(ForbiddenError, match="archived"):
            change()
    deleting.archive(actor, project.id, False)
    assert boards.create(editor, project.id, "Late").title == "Late"


@both_databases
def test_deleting_a_project_leaves_none_of_its_rows(actor, project):
    study = make_study(actor, project)
    with pytest.raises(ForbiddenError):
        deleting.delete_project(study.colleague, project.id, project.name)
    with pytest.raises(InputError, match="type its name"):
        deleting.delete_project(actor, project.id, "Another")
    deleting.delete_project(actor, project.id, project.name)
    actor.session.commit()
    assert not any(
        actor.session.scalar(select(func.count()).select_from(table)) for table in layout.project_tables()
    )
