"""The steps of a session that need runs: explanations to judge, and results as an attribute."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from topolens.errors import InputError
from topolens.i18n import N_, _, language
from topolens.models.agents.stored import EXPLANATION_KINDS, explanations_of, verdicts_in
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes.carrying import graph_notes
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.sessions import results, sessions
from topolens.models.sessions.tables import AnnotationSession
from topolens.models.targets import targets
from topolens.models.targets.tables import TOKEN_KINDS, Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import Parameters
from topolens.workers.submit import submit

VERDICTS = ("unsupported", "weak", "too few", "supported")
PICKS = {
    "components": N_("The largest components"),
    "nodes": N_("The largest nodes"),
    "least-supported": N_("The least supported explanations"),
    "noted": N_("Elements that have notes"),
}


class Pick(Parameters):
    graph: str
    by: Literal["components", "nodes", "least-supported", "noted"] = "components"
    count: int = Field(40, ge=1, le=sessions.MAX_ITEMS)


def _least_supported(actor: Actor, graph: Run) -> dict[Target, Run | None]:
    ranked = sorted(verdicts_in(actor, graph), key=lambda each: (VERDICTS.index(each[2]), each[3] or 0))
    return {target: run for target, run, _verdict, _score in ranked}


def picked(actor: Actor, pick: Pick) -> dict[Target, Run | None]:
    run = runs.finished(actor, pick.graph, "graph")
    graph = load_graph(run)
    if pick.by == "least-supported":
        items = _least_supported(actor, run)
    elif pick.by == "noted":
        items = {
            note.target: None for note, _place in graph_notes(actor, run) if note.target.run_id == run.id
        }
    else:
        by_size = sorted(range(len(graph.nodes)), key=lambda node: -len(graph.nodes[node]))
        numbers = by_size if pick.by == "nodes" else range(len(graph.components))
        element = graph.node if pick.by == "nodes" else graph.component
        items = {target_of(actor, run, element(number)): None for number in numbers[: pick.count]}
    if not items:
        causes = {
            "least-supported": _("No explanation on this graph has been verified yet."),
            "noted": _("Nothing on this graph has a note yet."),
        }
        raise InputError(causes.get(pick.by, _("This graph has no nodes.")))
    return dict(list(items.items())[: pick.count])


def _explanation(actor: Actor, target: Target) -> Run:
    """The latest one, or else a new one by the built-in explainer."""
    if target.run.kind in EXPLANATION_KINDS:
        return target.run
    if written := explanations_of(actor, target, None):
        return written[0]
    return submit(actor, target.project_id, "explanation", {"element": target.id, "language": language.get()})


def start(
    actor: Actor, project_id: str, plan: sessions.Plan, pick: Pick | None, target_ids: Sequence[str] = ()
) -> AnnotationSession:
    projects.require(actor, project_id, "editor")
    items = (picked(actor, pick) if pick else {}) | {targets.get(actor, each): None for each in target_ids}
    sessions.check(actor, project_id, plan, list(items))
    if not any(question.kind == "explanation" for question in plan.questions):
        return sessions.create(actor, project_id, plan, dict.fromkeys(items))
    for target in items:
        if target.kind not in TOKEN_KINDS and target.run.kind not in EXPLANATION_KINDS:
            raise InputError(_("“{label}” has no explanation to judge.").format(label=target.label))
    judged: dict[Target, Run | None] = {
        target: run or _explanation(actor, target) for target, run in items.items()
    }
    return sessions.create(actor, project_id, plan, judged)


def make_attribute(actor: Actor, session_id: str, number: int, name: str) -> Run:
    """Give the tokens of each settled target its value for one question."""
    session = sessions.get(actor, session_id, "editor")
    if (question := results.question_numbered(session, number)).kind not in ("label", "rating"):
        raise InputError(_("Only labels and ratings can become an attribute."))
    settled = {
        each.item.target: each.value
        for each in results.outcomes(actor, session_id)
        if each.number == number
        and each.value
        and each.item.target.kind in TOKEN_KINDS
        and each.item.target.run.kind == "graph"
    }
    if not settled:
        raise InputError(_("No element of a graph has a settled answer to this question yet."))
    values = {
        "corpus": runs.source(runs.source(next(iter(settled)).run, "embedding"), "corpus").id,
        "name": name,
        "graphs": sorted({target.run_id for target in settled}),
        "values": [{"target": target.id, "value": value} for target, value in settled.items()],
    }
    run = submit(actor, session.project_id, "attribute", values)
    sessions.log(actor, session, "attribute", run=run.id, question=question.prompt, name=name)
    return run
