from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.factories import both_databases, make_corpus, make_member, make_project
from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.models.notes import changes, notes
from topolens.models.notes.content import Content
from topolens.models.targets import targets
from topolens.models.team.actor import acting_as


def make_target(actor, project):
    corpus = make_corpus(actor, project, "one.txt", b"One sentence.")
    return targets.point_at(actor, corpus, "corpus", {}, "The corpus")


@pytest.fixture
def target(actor, project):
    return make_target(actor, project)


@both_databases
def test_of_edits_at_once_one_wins_and_every_text_is_kept(actor, target):
    note = notes.write(actor, target.id, Content("first"))
    actor.session.commit()
    note_id, user_id = note.id, actor.user.id

    def edit(text):
        with suppress(ConflictError), acting_as(user_id) as each:
            return notes.edit(each, note_id, 1, Content(text)).current.text

    with ThreadPoolExecutor() as pool:
        [winner] = filter(None, pool.map(edit, "abcd"))
    actor.session.expire_all()
    steps = notes.history(actor, note.id)
    assert sorted(step.text for step in steps) == [*"abcd", "first"]
    assert [step.change for step in steps].count("conflict") == 3
    assert (note.version, note.current.text) == (2, winner)


def test_deletion_can_be_undone_and_keeps_an_edit_that_came_late(actor, project, target):
    note = notes.write(actor, target.id, Content("kept"))
    notes.write(actor, target.id, Content("a reply"), note.id)
    actor.session.commit()
    stamp = changes.stamp(actor, project.id)
    notes.delete(actor, note.id)
    actor.session.commit()
    assert changes.since(actor, project.id, stamp) == [note]
    assert changes.since(actor, project.id, changes.stamp(actor, project.id)) == []
    assert [notes.search(actor, project.id, "kept", deleted=each) for each in (False, True)] == [[], [note]]
    with pytest.raises(ConflictError, match="deleted"):
        notes.edit(actor, note.id, 1, Content("late"))
    notes.restore(actor, note.id)
    assert (note.version, note.current.text, note.deleted_at) == (1, "kept", None)
    assert [step.change for step in notes.history(actor, note.id)] == [
        "written",
        "deleted",
        "conflict",
        "restored",
    ]


@both_databases
def test_a_form_sent_several_times_is_one_note(actor, target):
    actor.session.commit()
    user_id, target_id = actor.user.id, target.id

    def send(text):
        with acting_as(user_id) as each:
            return notes.write_once(each, "form", target_id, Content(text), None).id

    with ThreadPoolExecutor() as pool:
        [note_id] = set(pool.map(send, ["same"] * 4))
    other_id = send("another text")
    assert [note.id for note in notes.on_target(actor, target_id)] == [note_id, other_id]


def test_a_target_lists_its_latest_threads_whole(actor, target):
    first, second, third = (notes.write(actor, target.id, Content(text)) for text in "abc")
    replies = [notes.write(actor, target.id, Content("reply"), each.id) for each in (second, first)]
    assert notes.on_target(actor, target.id, 2) == [second, third, replies[0]]
    assert notes.on_target(actor, target.id, 2, first.id) == [first, replies[1]]


def test_annotators_change_only_their_own_notes_and_editors_any(actor, project, target):
    annotator, editor = make_member(actor, project, "annotator"), make_member(actor, project, "editor")
    own, other = (notes.write(each, target.id, Content("text")) for each in (annotator, actor))
    with pytest.raises(ForbiddenError):
        notes.delete(annotator, other.id)
    notes.edit(annotator, own.id, 1, Content("mine"))
    notes.edit(editor, own.id, 2, Content("theirs"))
    assert (own.author, own.current.author, own.version) == (annotator.user, editor.user, 3)


@both_databases
def test_search_ignores_case_and_takes_wildcards_literally(actor, project, target):
    first = notes.write(actor, target.id, Content("ÜBER die Straße, 100%\0", ["#To Check"], ["Place"]))
    finding = notes.write(
        actor, target.id, Content("1000 uses", claim="Since marks time", counter_examples="cause")
    )
    reply = notes.write(actor, target.id, Content("to check"), first.id)

    def found(*arguments, **options):
        return notes.search(actor, project.id, *arguments, **options)

    assert found("strasse über") == found("100%") == found("place") == found("", ["to check"]) == [first]
    assert found("#to") == [first]
    assert found("CAUSE since") == found(findings=True) == [finding]
    assert found("corpus owner") == [reply, finding, first]
    assert found("_") == []


def test_a_reply_to_a_reply_stays_in_the_thread(actor, target):
    first = notes.write(actor, target.id, Content("a"))
    second = notes.write(actor, target.id, Content("b"), first.id)
    assert notes.write(actor, target.id, Content("c"), second.id).parent_id == first.id


def test_bad_notes_are_refused_with_their_cause(actor, target):
    foreign = make_target(actor, make_project(actor))
    for cause, content in {
        "empty": Content(" \n", tags=["only"]),
        "20,000": Content("x" * 20_001),
        "State the claim": Content("text", evidence=[target.id]),
        "own project": Content(claim="c", evidence=[foreign.id]),
        "both": Content(claim="c", evidence=[target.id], counter_evidence=[target.id]),
    }.items():
        with pytest.raises(InputError, match=cause):
            notes.write(actor, target.id, content)
    assert notes.on_target(actor, target.id) == []


def test_the_api_edits_single_fields_and_reports_a_conflict(actor, target, client):
    actor.session.commit()
    made = client.post(
        f"/api/v1/targets/{target.id}/notes", json={"claim": "c", "evidence": [target.id]}
    ).json()
    path = f"/api/v1/notes/{made['id']}"
    edited = client.patch(path, json={"version": 1, "tags": ["A", "a "]}).json()
    assert edited == made | {"version": 2, "tags": ["a"]}
    assert client.patch(path, json={"version": 1, "text": "late"}).status_code == 409
    assert [step["text"] for step in client.get(f"{path}/history").json()] == ["", "", "late"]
