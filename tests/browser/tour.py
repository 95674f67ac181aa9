"""A German user's project with something on every page, and the addresses that show it."""

from unittest.mock import patch

from tests.circuit_models import PROMPT, circuit_model
from tests.factories import finish, make_corpus
from tests.study import make_study
from tests.tuning_data import QUICK, base_model, table
from topolens.i18n import speaking
from topolens.models.agents.stored import target_of
from topolens.models.boards import boards, links
from topolens.models.circuits.stored import load_circuit
from topolens.models.runs import runs
from topolens.models.sessions import sessions
from topolens.workers.execute import execute
from topolens.workers.kind import page_of
from topolens.workers.provenance.reproducing import reproduce
from topolens.workers.waiting import wait

LISTS = [
    "upload",
    "prompts",
    "circuits",
    "notes",
    "sessions",
    "boards",
    "review",
    "runs",
    "settings",
    "keeping",
]


def make_tour(actor, project):
    """By a short name, the address of each view."""
    base = f"/projects/{project.id}"
    stops = {"projects": "/", "account": "/account", "admin": "/admin", "workers": "/admin/workers"}
    stops |= {"data": base, **{name: f"{base}/{name}" for name in LISTS}}
    with speaking("de"), patch("topolens.workers.waiting.execute", speaking("en")(execute)):  # as workers do
        stops |= _mapper_and_team(actor, project) | _prompts_and_circuits(actor, project)
        wait(runs.search(actor, project.id, statuses=["queued", "running"]))
    actor.session.commit()
    return stops


def _mapper_and_team(actor, project):
    base, study = f"/projects/{project.id}", make_study(actor, project)
    graph, corpus = study.graph, runs.inputs(actor.session, study.embedding)["corpus"]
    source, target = study.target.anchor["parts"][0][:2]
    ends = {"source": source, "target": target}
    trajectory = finish(actor, project, "trajectory", graph=graph.id, **ends, steps=2, language="de")
    explanation = finish(actor, project, "explanation", element=study.target.id, language="de")
    labelled = make_corpus(actor, project, "senses.csv", table())
    tuning = finish(actor, project, "tuning", corpus=labelled.id, model=base_model(), epochs=2, **QUICK)
    reproduction = reproduce(actor, corpus)
    kinds = ("label", "rating", "explanation", "text")
    questions = [{"kind": kind, "prompt": f"{kind}?"} for kind in kinds]
    plan = sessions.Plan(name="Bedeutungen", questions=questions, members=[actor.user.id], answers_needed=1)
    session = sessions.create(actor, project.id, plan, {study.target: explanation})
    boards.pin(actor, study.board.id, target_of(actor, explanation))
    return {
        "corpus": page_of(corpus),
        "mapper": page_of(graph),
        "selection": f"{page_of(graph)}&select=component:0",
        "explanation": page_of(explanation),
        "trajectory": page_of(trajectory),
        "tuning": page_of(tuning),
        "note": f"{base}/notes/{study.finding.id}",
        "new session": f"{base}/sessions/new",
        "open session": sessions.url_of(session),
        "queue": f"{sessions.url_of(session)}/queue",
        "closed session": sessions.url_of(study.session),
        "board": f"{base}/boards/{study.board.id}",
        "shared board": f"/shared/{links.create(actor, study.board.id)[1]}",
        "finding": f"{base}/review/findings/{study.finding.id}",
        "activity": f"{base}/review/activity",
        "difference": f"{base}/review/diff?first={graph.id}&second={study.embedding.id}",
        "reproduction": f"{base}/review/reproductions/{reproduction.id}",
        "run": f"{base}/runs/{graph.id}",
    }


def _prompts_and_circuits(actor, project):
    model = circuit_model()
    asked = {"model": model, "prompt": PROMPT}
    words = finish(actor, project, "attribution", **asked, steps=4, new_tokens=2)
    space = finish(actor, project, "function_space", model=model)
    tasks = finish(actor, project, "placement", space=space.id, prompt=PROMPT)
    texts = make_corpus(actor, project, "texts.txt", b"Paris is big.\n\nKnead the dough.")
    collection = finish(actor, project, "collection", corpus=texts.id)
    documents = finish(actor, project, "influence", collection=collection.id, **asked)
    transcoder = finish(actor, project, "transcoder", model=model, active=8, steps=12)
    circuit = finish(actor, project, "circuit", **asked)
    finish(actor, project, "feature_survey", circuit=circuit.id, tokens=2000)
    ablation = finish(actor, project, "intervention", circuit=circuit.id, top=3)
    feature = load_circuit(circuit).of_kind("feature")[0]
    return {
        "words": page_of(words),
        "documents": page_of(documents),
        "tasks": page_of(tasks),
        "task map": f"{page_of(tasks)}&view=map",
        "transcoder": page_of(transcoder),
        "circuit": page_of(circuit),
        "feature": f"{page_of(circuit)}?view=feature&node={feature.id}",
        "ablation": page_of(ablation),
    }
