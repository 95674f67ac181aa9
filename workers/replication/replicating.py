"""Build a project from STREUSLE, put each claim to its test, and publish the findings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from topolens.analysis.corpus.source import read_bytes
from topolens.analysis.model_names import DEFAULT_CAUSAL, DEFAULT_ENCODER
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.agents.stored import target_of
from topolens.models.runs.tables import Run
from topolens.models.tuning import checkpoints
from topolens.workers.corpus.estimating import model_shape
from topolens.workers.corpus.importing import import_corpus
from topolens.workers.examples import streusle
from topolens.workers.replication import graph_claims, word_claims
from topolens.workers.replication.findings import Evidence, Finding, Trial, evidence_for
from topolens.workers.replication.outcome import Outcome
from topolens.workers.replication.prompt_study import prompt_finding
from topolens.workers.replication.study import Bench, Study
from topolens.workers.tuning.exploring import explore

CLAIMS = (
    word_claims.my_drifts,
    word_claims.pronouns_branch,
    word_claims.as_splits,
    word_claims.since_separates,
    word_claims.times_separate,
    graph_claims.roles_cluster,
    graph_claims.balls_cluster,
    graph_claims.pretrained_layers,
)
PAPER_EPOCHS = 7


@dataclass(frozen=True)
class Materials:
    streusle: Path | None = None  # the training split; fetched if absent
    dev: Path | None = None
    treebank: Path | None = None  # for the pre-trained model; by default STREUSLE, which is part of one
    tuned: str | None = None  # a model that is already fine-tuned on the roles
    epochs: int = PAPER_EPOCHS
    encoder: str = DEFAULT_ENCODER
    causal: str = DEFAULT_CAUSAL


def replicate(bench: Bench, given: Materials) -> list[Finding]:
    for model in filter(None, (given.encoder, given.tuned)):
        _require_layers(model)
    corpus = _imported(bench, given.streusle) if given.streusle else _fetched(bench)
    treebank = _imported(bench, given.treebank) if given.treebank else corpus
    _require(corpus, "role", "function", "lexcat")
    _require(treebank, "upos")
    tuned = _tuned_embedding(bench, given, corpus)
    pretrained = bench.finish("embedding", corpus=treebank.id, model=given.encoder, where="*")
    paper, automatic = (Study(bench, tuned, pretrained, eps) for eps in ("elbow", "auto"))
    findings = []
    for claim in CLAIMS:
        outcome, other = claim(paper), claim(automatic)
        # The second set of figures is shown only where it leads to another verdict.
        shown = _evidence(automatic, other) if other.replicated != outcome.replicated else []
        findings.append(Finding(Trial(outcome, _evidence(paper, outcome)), Trial(other, shown)))
        paper.trajectories.clear()
        automatic.trajectories.clear()
    return [*findings, prompt_finding(bench, given.causal)]


def _evidence(study: Study, outcome: Outcome) -> list[Evidence]:
    figures = [each for figure in outcome.figures for each in evidence_for(study, figure)]
    return figures + [Evidence(target_of(study.bench.actor, run), wide=True) for run in study.trajectories]


def _imported(bench: Bench, file: Path) -> Run:
    return import_corpus(bench.actor, bench.project_id, file.name, read_bytes(file))


def _fetched(bench: Bench) -> Run:
    return bench.finish("corpus", file=bench.ask("download", name="streusle-4.2").id, name=streusle.FILE)


def _require(corpus: Run, *attributes: str) -> None:
    for name in attributes:
        if not corpus.result["attributes"].get(name):
            message = _("The replication needs the attribute “{name}”, and “{file}” does not have it.")
            advice = " " + _("Name a treebank that does.") if name == "upos" else ""
            raise InputError(message.format(name=name, file=corpus.parameters["name"]) + advice)


def _require_layers(model: str) -> None:
    if (shape := model_shape(model, fetch=True)) and shape.depth != len(graph_claims.LAYERS):
        message = _("The claims are about a model with 12 layers, and “{name}” has {count}.")
        raise InputError(message.format(name=model, count=shape.depth))


def _tuned_embedding(bench: Bench, given: Materials, corpus: Run) -> Run:
    if given.tuned:
        predicted = bench.finish("prediction", corpus=corpus.id, model=given.tuned, label="role")
        if not predicted.result["accuracy"]:
            raise InputError(_("The model “{name}” does not predict these roles.").format(name=given.tuned))
        return bench.finish("embedding", corpus=predicted.id, model=given.tuned, where="role")
    dev = given.dev and _imported(bench, given.dev).id
    values: dict[str, Any] = {"corpus": corpus.id, "validation": dev, "held_out": 0}
    values |= {"model": given.encoder, "label": "role", "epochs": given.epochs}
    tuning = bench.finish(checkpoints.KIND, **values)
    return bench.finished(explore(bench.actor, tuning, every_epoch=False))
