from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.factories import both_databases, finish, make_corpus, make_graph, make_member, make_project
from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.attributes import attributes_of
from topolens.models.mapper.elements import ids_of, target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes import notes
from topolens.models.runs import runs
from topolens.models.sessions import answers, presence, results, sessions
from topolens.models.sessions.questions import Question
from topolens.models.targets import targets
from topolens.models.team import members
from topolens.models.team.actor import acting_as
from topolens.workers.sessions import steps
from topolens.workers.submit import record
from topolens.workers.waiting import wait

LABEL = {"kind": "label", "prompt": "Sense?", "options": ["Time", "Place"]}


@pytest.fixture
def people(actor, project):
    return [make_member(actor, project, "annotator", name) for name in "abc"]


def plan_for(people, questions=(LABEL,), needed=2):
    ids = [each.user.id for each in people]
    return sessions.Plan(name="Senses", questions=questions, members=ids, answers_needed=needed)


def start(actor, project, people, count=3, **options):
    corpus = make_corpus(actor, project, "one.txt", b"One sentence.")
    ids = [targets.point_at(actor, corpus, "part", {"n": n}, f"Part {n}").id for n in range(count)]
    session = steps.start(actor, project.id, plan_for(people, **options), None, ids)
    return session, [item.id for item in session.items]


@both_databases
def test_the_queue_gives_each_item_the_answers_that_it_needs(actor, project, people):
    session, items = start(actor, project, people)
    a, b, c = people
    answers.submit(a, items[0], ["time"])
    presence.attend(b, session.id, items[0])
    assert answers.waiting(c, session.id) == [*items[1:], items[0]]
    answers.submit(b, items[0], ["Place"])
    answers.skip(c, items[1])
    assert [answers.waiting(each, session.id) for each in people] == [items[1:], items[1:], items[2:]]
    answers.submit(c, items[0], ["Place"])  # late, but kept
    counts = answers.progress(actor, session.id)
    assert (counts.given, counts.needed, counts.complete, counts.skipped[c.user.id]) == (2, 6, 1, 1)


def test_a_draft_is_private_and_does_not_count(actor, project, people):
    session, [item, *_] = start(actor, project, people)
    answers.submit(people[0], item, ["time"])
    answers.save_draft(people[0], item, ["Pla"])
    answers.save_draft(people[1], item, ["Place"])
    assert [answers.own_values(each, item) for each in people] == [["Pla"], ["Place"], None]
    with pytest.raises(ForbiddenError, match="not asked"):
        answers.submit(actor, item, ["Time"])
    sessions.close(actor, session.id)
    assert answers.table(actor, session.id)[["annotator", "value"]].values.tolist() == [["A", "Time"]]


def test_a_member_who_becomes_a_viewer_cannot_answer(actor, project, people):
    _session, items = start(actor, project, people)
    members.set_role(actor, project.id, people[0].user.id, "viewer")
    with pytest.raises(ForbiddenError):
        answers.submit(people[0], items[0], ["Time"])


@both_databases
def test_no_answer_gets_in_while_the_session_closes(actor, project, people):
    session, _items = start(actor, project, people)
    actor.session.commit()
    read, user_id = Event(), people[0].user.id

    def answer():
        with acting_as(user_id) as late:
            still_open = sessions.get(late, session.id)
            read.set()
            answers.submit(late, still_open.items[0].id, ["Time"])

    sessions.close(actor, session.id)
    with ThreadPoolExecutor() as pool:
        answering = pool.submit(answer)
        read.wait(20)
        actor.session.commit()
    assert isinstance(answering.exception(), ConflictError)


def test_agreement_comes_from_the_answers_and_ignores_decisions(actor, project, people):
    questions = [
        {"kind": "label", "prompt": "Word?"},
        {"kind": "rating", "prompt": "How?"},
        {"kind": "text", "prompt": "More?"},
    ]
    session, items = start(actor, project, people[:2], 13, questions=questions)
    # Krippendorff's (2011) example B, with one person typing capitals.
    for person, labels in zip(people, ["aabbdcccedda", "BABBBCCCEDDD"], strict=False):
        for item, label in zip(items, labels, strict=False):
            answers.submit(person, item, [label, str("abcde".index(label.lower()) + 1), ""])
    answers.submit(people[0], items[12], ["a", "1", "alone"])
    with pytest.raises(InputError, match="Close the session"):
        results.decide(actor, items[0], 0, "b")
    sessions.close(actor, session.id)
    results.decide(actor, items[0], 0, "b")
    labels, ratings = results.agreement(people[2], session.id)
    assert (labels.items, labels.unanimous, round(labels.alpha, 3)) == (12, 9, 0.692)
    assert [(pair.first, pair.second, pair.items) for pair in labels.pairs] == [("A", "B", 12)]
    assert ratings.alpha != labels.alpha
    found = results.outcomes(actor, session.id)
    assert [each.status for each in found[:4]] == ["adjudicated", "disputed", "comments", "agreed"]
    assert [each.status for each in found[-3:]] == ["too few", "too few", "comments"]


def test_results_become_notes_that_keep_the_agents_words_apart(actor, project, people):
    graph = make_graph(actor, project)
    plan = plan_for(people, [LABEL, {"kind": "explanation", "prompt": "Right?"}])
    session = steps.start(actor, project.id, plan, steps.Pick(graph=graph.id, count=2))
    first, second = session.items
    assert first.target == target_of(actor, graph, load_graph(graph).component(0))
    with pytest.raises(InputError, match="not been written yet"):
        answers.submit(people[0], first.id, ["Time", "accept"])
    actor.session.commit()
    wait([item.explanation_run for item in session.items])
    actor.session.expire_all()
    for person, verdict in zip(people, ["accept", "My own words."], strict=False):
        answers.submit(person, first.id, ["Time", "accept"])
        answers.submit(person, second.id, ["Place", verdict])
    sessions.close(actor, session.id)
    [note] = results.publish(actor, session.id)
    results.decide(actor, second.id, 1, "My own words.")
    again, corrected = results.publish(actor, session.id)

    assert (again, again.version, len(notes.search(actor, project.id))) == (note, 1, 2)
    assert (corrected.current.keywords, corrected.quote["writer"]) == (["Place"], "built-in")
    assert "My own words." in corrected.current.text
    assert corrected.quote["text"] not in corrected.current.text
    row = answers.table(actor, session.id).iloc[-1]
    assert (row.value, row.correction, row.explanation) == (
        "correct",
        "My own words.",
        corrected.quote["text"],
    )


def test_results_become_an_attribute_of_the_same_tokens(actor, project, people):
    run = make_graph(actor, project)
    graph = load_graph(run)
    ends = [graph.node(node) for node in graph.edges[0]]
    ids = [target_of(actor, run, each).id for each in ends]
    session = steps.start(actor, project.id, plan_for(people, needed=1), None, ids)
    for item, label in zip(session.items, ["Time", "Place"], strict=True):
        answers.submit(people[0], item.id, [label])
    sessions.close(actor, session.id)
    with pytest.raises(InputError, match="already has"):
        steps.make_attribute(actor, session.id, 0, " Sense")
    [made] = wait([steps.make_attribute(actor, session.id, 0, "agreed")])
    actor.session.expire_all()

    time, place = (set(ids_of(graph)[each.rows]) for each in ends)
    expected = (
        dict.fromkeys(time, "Time")
        | dict.fromkeys(place, "Place")
        | dict.fromkeys(time & place, "Place + Time")
    )
    tokens = load_corpus(made).tokens
    assert tokens.agreed.dropna().to_dict() == expected
    assert tokens.drop(columns="agreed").equals(graph.cloud.corpus.tokens)
    assert attributes_of(actor, runs.source(run, "embedding")).agreed.count() == len(expected)


def test_the_least_supported_explanations_come_first(actor, project):
    run = make_graph(actor, project)
    explained = []
    for node, (verdict, score) in enumerate(
        [("supported", 0.9), ("weak", 0.7), ("weak", 0.6), ("too few", None)]
    ):
        target = target_of(actor, run, load_graph(run).node(node))
        explanation = finish(actor, project, "hypothesis", element=target.id, text="About time.")
        record(
            actor,
            project.id,
            "verification",
            {"explanation": explanation.id},
            {"verdict": verdict, "score": score},
        )
        explained.append((target.id, explanation.id))
    picked = steps.picked(actor, steps.Pick(graph=run.id, by="least-supported", count=3))
    assert [(target.id, each.id) for target, each in picked.items()] == [
        explained[2],
        explained[1],
        explained[3],
    ]


def test_a_session_that_could_not_work_is_refused(actor, project, people):
    with pytest.raises(InputError, match="at least 2 people"):
        start(actor, project, people[:1])
    with pytest.raises(InputError, match="annotators, editors and owners"):
        start(actor, project, [*people, make_member(actor, project, "viewer")])
    with pytest.raises(InputError, match="no explanation to judge"):
        start(actor, project, people, questions=[{"kind": "explanation", "prompt": "Right?"}])
    foreign = start(actor, make_project(actor), [actor], needed=1)[0].items[0].target_id
    with pytest.raises(InputError, match="own project"):
        steps.start(actor, project.id, plan_for(people), None, [foreign])


def test_one_person_presents_at_a_time_and_only_the_projects_pages(actor, project, people):
    session, _items = start(actor, project, people)
    view = presence.View(path=f"/projects/{project.id}/mapper?select=node:3")
    for each in people[:2]:
        presence.show(each, session.id, view, take_over=True)
    with pytest.raises(ConflictError):
        presence.show(people[0], session.id, view)
    assert presence.presenter(actor, session.id).user == people[1].user
    for path in [
        "//localhost:1",
        "/invite/x",
        f"/projects/{project.id}/../../invite/x",
        f"/projects/{project.id}/%2e%2e",
    ]:
        with pytest.raises(InputError):
            presence.show(people[1], session.id, presence.View(path=path))


@given(st.lists(st.text("aAbß, é", min_size=1).filter(str.strip), min_size=1))
def test_every_offered_label_is_accepted_however_it_is_capitalised(options):
    question = Question(kind="label", prompt="?", options=options)
    assert [question.accepted(f" {each.upper()}") for each in question.choices] == question.choices
