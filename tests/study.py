"""A project in which a team has done a little of everything."""

from hashlib import sha256
from types import SimpleNamespace

from tests.factories import finish, make_graph, make_member
from topolens.models.boards import boards
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.models.provenance import log, reviews
from topolens.models.runs import runs
from topolens.models.sessions import answers, sessions
from topolens.models.targets import targets
from topolens.workers.submit import record


def make_upload(actor, project, name="notes.txt", data=b"words"):
    """The cheapest run, and a target on it."""
    values = {"name": name, "sha256": sha256(data).hexdigest()}
    run = record(actor, project.id, "upload", values, {"bytes": len(data)}, {"file": [data]})
    target = targets.point_at(actor, run, "file", {}, name)
    actor.session.commit()
    return run, target


def make_finding(actor, target, claim="Bank splits by sense", **content):
    finding = notes.write(actor, target.id, Content(claim=claim, **content))
    actor.session.commit()
    return finding


def make_session(actor, project, target, answered):
    """An open session. `answered` gives each member's free text."""
    questions = [{"kind": "text", "prompt": "Which sense?"}]
    members = [each.user.id for each in answered]
    plan = sessions.Plan(name="Senses", questions=questions, members=members, answers_needed=1)
    session = sessions.create(actor, project.id, plan, {target: None})
    for member, text in answered.items():
        answers.submit(member, session.items[0].id, [text])
    actor.session.commit()
    return session


def make_study(actor, project, graph=None):
    colleague = make_member(actor, project, "editor", f"colleague-{project.id[:4]}")
    graph = graph or make_graph(actor, project)
    drawn = load_graph(graph)
    target, other = (target_of(actor, graph, element) for element in (drawn.component(0), drawn.node(0)))
    explanation = finish(actor, project, "explanation", element=target.id)
    cited = targets.point_at(actor, explanation, "explanation", {}, "An explanation")
    finding = make_finding(
        actor,
        target,
        text=f"See /projects/{project.id}/runs/{graph.id}",
        evidence=[cited.id, other.id],
        tags=["sense"],
    )
    notes.write(colleague, target.id, Content(text="Agreed, ümlaut and all 😀"), finding.id)
    reviews.review(colleague, finding.id, 1, "approved")
    session = make_session(actor, project, target, {actor: "river", colleague: "=money"})
    sessions.close(actor, session.id)
    board = boards.create(actor, project.id, "Senses of bank", shared=True)
    boards.pin(actor, board.id, None, caption="What we **found**")
    for subject in (target, finding, session):
        boards.pin(actor, board.id, subject)
    log.record_view(actor, project.id, f"/projects/{project.id}/mapper?graph={graph.id}", "Layer 3")
    actor.session.commit()
    embedding = runs.inputs(actor.session, graph)["embedding"]
    return SimpleNamespace(**{name: value for name, value in locals().items() if name != "drawn"})
