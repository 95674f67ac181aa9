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
    wide: bool = False  # it has no partner to stand beside


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    evidence: list[Evidence]


@dataclass(frozen=True)
class Finding:
    main: Trial  # as the paper did it; this one decides
    with_auto_eps: Trial | None = None  # the same criteria on graphs with Topolens's own choice of eps

    @property
    def trials(self) -> list[Trial]:
        return [self.main, *filter(None, [self.with_auto_eps])]


def evidence_for(study: Study, figure: Figure) -> list[Evidence]:
    """The graph, and beside it the explanation with its verification."""
    actor, graph_run = study.bench.actor, study.runs[figure.graph]
    view = {"search": figure.search, "colour": figure.colour}
    caption = _("Layer {layer}, eps {eps:.3g} ({rule})").format(
        layer=graph_run.parameters["layer"], eps=figure.graph.eps, rule=study.eps
    )
    if figure.element is None:
        whole = targets.point_at(actor, graph_run, "graph", {}, describe(graph_run))
        return [Evidence(whole, view, caption, wide=True)]
    if figure.other is not None:
        view["compare"] = f"tokens:{study.target(figure.other).id}"
    explanation, _verification = study.explained(figure.element, figure.other)
    return [
        Evidence(study.target(figure.element), view, caption),
        Evidence(explanations.target_of(actor, explanation)),
    ]


def _line(part: Part) -> str:
    return f"- {_('Met') if part.holds else _('Not met')}. {part.criterion}: {part.measured}."


def _auto_verdict(trial: Trial) -> str:
    return _("With automatic eps: {verdict}.").format(verdict=trial.outcome.verdict)


def text_of(finding: Finding) -> str:
    """Markdown."""
    lines = [f"**{finding.main.outcome.verdict}**", "", *map(_line, finding.main.outcome.parts)]
    if other := finding.with_auto_eps:
        lines += ["", _auto_verdict(other), "", *map(_line, other.outcome.parts)]
    return "\n".join(lines)


def _summary(finding: Finding) -> str:
    outcome, other = finding.main.outcome, finding.with_auto_eps
    return f"1. {outcome.claim}: **{outcome.verdict}**. {_auto_verdict(other) if other else ''}"


def publish(actor: Actor, project_id: str, findings: list[Finding]) -> Board:
    board = boards.create(actor, project_id, _("Replication"), shared=True)
    introduction = _(
        "Claims of the Explainable Mapper and ELIA papers. Each verdict is computed from criteria that were "
        "fixed beforehand, with the paper's elbow rule for eps. A component “holds” a word if it has three "
        "of its tokens."
    )
    boards.pin(actor, board.id, None, caption="\n".join([introduction, "", *map(_summary, findings)]))
    for finding in findings:
        outcome = finding.main.outcome
        cited: dict[str, Any] = {"evidence": [], "counter_evidence": []}
        for trial in finding.trials:
            side = "evidence" if trial.outcome.replicated else "counter_evidence"
            cited[side] += [each.target.id for each in trial.evidence]
        tags = ["replicated" if outcome.replicated else "not replicated"]
        content = Content(text_of(finding), tags, claim=outcome.claim, **cited)
        note = notes.write(actor, finding.main.evidence[0].target.id, content)
        boards.change_tile(actor, boards.pin(actor, board.id, note).id, width=boards.COLUMNS)
        for each in (each for trial in finding.trials for each in trial.evidence):
            tile = boards.pin(actor, board.id, each.target, each.view, each.caption)
            if each.wide:
                boards.change_tile(actor, tile.id, width=boards.COLUMNS)
    actor.session.commit()
    return board
