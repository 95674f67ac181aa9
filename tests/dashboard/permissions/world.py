"""A project with one of everything, and the values that requests to it need."""

from types import SimpleNamespace
from urllib.parse import urlencode

from tests.circuit_models import circuit_model
from tests.factories import example_model, finish, make_member, make_project
from tests.study import make_finding, make_session, make_study, make_upload
from topolens.dashboard.circuits.actions import ACTIONS
from topolens.dashboard.prompts.pages import TABS
from topolens.models.boards import boards, links
from topolens.models.circuits.stored import load_circuit
from topolens.models.provenance import reviews
from topolens.models.runs import runs
from topolens.models.sessions import answers, sessions
from topolens.models.team import members
from topolens.workers.kind import page_of
from topolens.workers.provenance.reproducing import reproduce
from topolens.workers.submit import submit

BLIND = "a blind answer"
PROMPT = "The cat sat"


def populate(actor):
    project = make_project(actor)
    study, annotator = make_study(actor, project), make_member(actor, project, "annotator")
    blind = make_session(actor, project, study.target, {study.colleague: BLIND})
    answers.save_draft(study.colleague, blind.items[0].id, [BLIND])
    sessions.set_members(actor, blind.id, [each.user.id for each in (actor, annotator, study.colleague)])
    boards.pin(actor, study.board.id, blind)
    plan = sessions.Plan(
        name="Labels", questions=[{"kind": "label", "prompt": "?"}], members=[actor.user.id], answers_needed=1
    )
    unsettled = sessions.create(actor, project.id, plan, {study.target: None})
    sessions.close(actor, unsettled.id)

    corpus, graph = runs.inputs(actor.session, study.embedding)["corpus"], study.graph
    asked = {"prompt": PROMPT, "model": circuit_model()}
    attribution = finish(actor, project, "attribution", **asked, steps=2, new_tokens=2)
    circuit = finish(actor, project, "circuit", **asked)
    node = load_circuit(circuit).of_kind("feature")[0].id
    transcoder = submit(actor, project.id, "transcoder", {"model": circuit_model()})
    tuning = submit(
        actor, project.id, "tuning", {"corpus": corpus.id, "label": "sense", "model": example_model()}
    )
    edit = finish(
        actor, project, "hypothesis", element=study.target.id, original=study.explanation.id, text="Time"
    )
    theirs, uncited = make_finding(study.colleague, study.target), make_upload(actor, project)[0]
    link, link_secret = links.create(actor, study.board.id)

    # By the name of a parameter or field; `special` replaces them on the paths that match.
    known = {
        "project_id": project.id,
        **dict.fromkeys(["run_id", "other_id", "subject_id", "graph", "first", "second", "result"], graph.id),
        **dict.fromkeys(["target_id", "element"], study.target.id),
        **dict.fromkeys(["space", "collection", "survey"], graph.id),
        **{name: [attribution.id] for name in ("attributions", "graphs")},
        "corpus": corpus.id,
        "circuit": circuit.id,
        "embedding": study.embedding.id,
        "explanation": study.explanation.id,
        "note_id": study.finding.id,
        "session_id": blind.id,
        "item_id": blind.items[0].id,
        "board_id": study.board.id,
        "tile_id": study.board.tiles[0].id,
        "link_id": link.id,
        "invite_id": members.invite(actor, project.id, "owner")[0].id,
        "reproduction_id": reproduce(actor, corpus).id,
        "user_id": study.colleague.user.id,
        "members": [study.colleague.user.id],
        "path": f"/projects/{project.id}",
        "url": f"/projects/{project.id}",
    }
    special = {
        "^/api/v1/embeddings/": {"run_id": study.embedding.id},
        "^/api/v1/corpora/": {"run_id": corpus.id},
        "^/api/v1/circuits/": {"run_id": circuit.id, "node": node, "nodes": [node]},
        "/files/": {"name": "graph"},
        "/runs/tuning|/model$": {"run_id": tuning.id},
        "/runs/feature_labels": {"llm": "model#1"},
    }
    pages = [page_of(run) for run in (corpus, edit, graph, attribution, tuning, transcoder, uncited)]
    pages += [reviews.url_of(theirs)]
    pages += [f"{page_of(circuit)}?node={node}", *map(sessions.url_of, (blind, unsettled, study.session))]
    pages += [f"{sessions.url_of(blind)}/queue?item={blind.items[0].id}"]
    untraced = asked | {"prompt": "Another"}
    pages += [f"/projects/{project.id}/prompts?{urlencode(untraced | {'tab': tab})}" for tab in TABS]
    set_by_scripts = {
        "mapper-view": [{"graph": graph.id, "select": "node:0"}],
        '"part":"asked","thread"': [{"note": study.finding.id, "do": do} for do in ("edit", "delete")],
        "use-made": [{"run": corpus.id}],
        "queue-wanted": [{"item": blind.items[0].id}],
        "circuit-asked": [{"do": do, "with": {"embedding": study.embedding.id}} for do in ACTIONS],
    }
    # Controls that only rare states bring up, with the Stores that they read.
    place = {"project": project.id, "prompt": PROMPT, "model": circuit_model(), "back": ""}
    rare = {
        **dict.fromkeys(["documents-go", "causal-go", "causal-task", "causal-pairs", "faithfulness-tick"]),
        **dict.fromkeys(["documents-place", "causal-place"], place),
        "documents-source": {"corpus": corpus.id},
        "faithfulness-project": project.id,
        **dict.fromkeys(["tasks-apply", "tasks-own", "tasks-metric", "tuning-epoch", "tuning-map"]),
        "tasks-run": attribution.id,
        "tuning-run": tuning.id,
        "tuning-shown": {"embedding": study.embedding.id},
    }
    return SimpleNamespace(**locals())
