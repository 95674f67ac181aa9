"""Write each outcome as a finding, and put it on a board with its evidence."""

from dataclasses import dataclass, field
from typing import Any

from topolens.i18n import _
from topolens.models.agents import stored as explanations
from topolens.models.boards import boards
from topolens.models.boards.tables import Board
from topolens.models.notes import notes
from topolens.models.notes.content import Content
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.workers.kind import describe
from topolens.workers.replication.outcome import Figure, Outcome, Part
from topolens.workers.replication.study import Study


@dataclass(frozen=True)
class Evidence:
    target: Target
    view: dict[str, Any] = field(default_factory=dict)
    caption: str = ""


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    with_auto_eps: Outcome | None  # the same criteria on graphs with Topolens's own choice of eps
    evidence: list[Evidence]


def evidence_for(study: Study, figure: Figure) -> list[Evidence]:
    """The graph, and beside it the explanation with its verification."""
    actor, graph_run = study.bench.actor, study.runs[figure.graph]
    view = {"search": figure.search, "colour": figure.colour}
    caption = _("Layer {layer}, eps {eps:.3g}").format(
        layer=graph_run.parameters["layer"], eps=figure.graph.eps
    )
    if figure.element is None:
        return [Evidence(targets.point_at(actor, graph_run, "graph", {}, describe(graph_run)), view, caption)]
    if figure.other is not None:
        view["compare"] = f"tokens:{study.target(figure.other).id}"
    explanation, _verification = study.explained(figure.element, figure.other)
    return [
        Evidence(study.target(figure.element), view, caption),
        Evidence(explanations.target_of(actor, explanation)),
    ]


def mark(part: Part) -> str:
    return _("Met") if part.holds else _("Not met")


def text_of(finding: Finding) -> str:
    """Markdown."""
    lines = [f"**{finding.outcome.verdict}**", ""]
    lines += [f"- {mark(part)}. {part.criterion}: {part.measured}." for part in finding.outcome.parts]
    if finding.with_auto_eps:
        lines += ["", _("With automatic eps: {verdict}.").format(verdict=finding.with_auto_eps.verdict)]
    return "\n".join(lines)


def publish(actor: Actor, project_id: str, findings: list[Finding]) -> Board:
    board = boards.create(actor, project_id, _("Replication"), shared=True)
    introduction = _(
        "Claims of the Explainable Mapper and ELIA papers. Each verdict is computed from criteria that were "
        "fixed beforehand; nobody judged by eye. A component “holds” a word if it has three of its tokens."
    )
    verdicts = [f"1. {each.outcome.claim}: **{each.outcome.verdict}**" for each in findings]
    boards.pin(actor, board.id, None, caption="\n".join([introduction, "", *verdicts]))
    for finding in findings:
        side = "evidence" if finding.outcome.replicated else "counter_evidence"
        cited: dict[str, Any] = {side: [each.target.id for each in finding.evidence]}
        tags = ["replicated" if finding.outcome.replicated else "not replicated"]
        content = Content(text_of(finding), tags, claim=finding.outcome.claim, **cited)
        note = notes.write(actor, finding.evidence[0].target.id, content)
        boards.change_tile(actor, boards.pin(actor, board.id, note).id, width=boards.COLUMNS)
        for each in finding.evidence:
            boards.pin(actor, board.id, each.target, each.view, each.caption)
    actor.session.commit()
    return board
