"""Put an explanation to tests that it can fail.

The verdict is a function of the explanation's text and claims and of the element that it is tested on.
Nothing records which element it was written for.
"""

from dataclasses import dataclass, field
from typing import Literal

from topolens.analysis.agents.angles import QUICK
from topolens.analysis.agents.consistency import consistency_checks, second_opinion
from topolens.analysis.agents.explaining import explainer_for, prompter_for
from topolens.analysis.agents.explanation import Check, Explanation
from topolens.analysis.agents.heldout import RuleJudge, held_out_checks
from topolens.analysis.agents.llm import LLM
from topolens.analysis.agents.llm_agents import LLMJudge
from topolens.analysis.agents.material import LEAST_MEMBERS, Side, elements_of, split
from topolens.analysis.agents.perturbing import Perturbation
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.survey import Survey
from topolens.analysis.mapper.graph import Element
from topolens.analysis.model_names import MINILM
from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _

Verdict = Literal["supported", "weak", "unsupported", "too few"]

SAMPLE, MOST_SAMPLE = 20, 200
_RANKS = {"supported": 3, "weak": 2, "too few": 1, "unsupported": 0}
_DECISIVE = ("held-out", "direction", "difference")


@dataclass(frozen=True)
class Verification:
    verdict: Verdict
    checks: list[Check]
    perturbations: list[Perturbation] = field(default_factory=list)
    second: Explanation | None = None  # written about the perturbed members

    @property
    def score(self) -> float | None:
        """The lowest AUC of the held-out tests: 0.5 is chance, 1 is perfect."""
        scores = [check.score for check in self.checks if check.name in _DECISIVE and check.score is not None]
        return min(scores, default=None)

    @property
    def consistency(self) -> float | None:
        """The paper's score. It has no part in the verdict, except against the control."""
        return next((check.score for check in self.checks if check.name == "consistency"), None)

    @property
    def share_kept(self) -> float | None:
        kept = [each.kept is not None for each in self.perturbations]
        return sum(kept) / len(kept) if kept else None

    @property
    def rank(self) -> tuple[int, float]:
        return _RANKS[self.verdict], self.score or 0.0


def verify(
    explanation: Explanation | str,
    element: Element,
    other: Element | None = None,
    *,
    llm: LLM | Prompter | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
    store: Store = MEMORY,
    encoder: str = MINILM,
    progress: Progress = silent,
) -> Verification:
    """Free text, such as an LLM's or an edit, needs `llm` as its judge.

    `sample` members are perturbed. With 0 only the held-out tests are made, which need no model.
    """
    if isinstance(explanation, str):
        explanation = Explanation(explanation, [], writer="person")
    if not 0 <= sample <= MOST_SAMPLE:
        raise InputError(_("The sample can have 0 to {most} members.").format(most=MOST_SAMPLE))
    elements, cloud, prompter = elements_of(element, other), element.graph.cloud, prompter_for(llm)
    splits = [split(each) for each in elements]
    if all(each.testable for each in splits):
        checks = _held_out(explanation, [each.held_out for each in splits], Survey(cloud, store), prompter)
    else:
        summary = _("A test needs at least {count} different sentences to read and {count} to hold out.")
        checks = [Check("held-out", None, summary.format(count=LEAST_MEMBERS))]
    if not sample or min(len(each.read.members) for each in splits) < LEAST_MEMBERS:
        return Verification(verdict_of(checks), checks)
    if cloud.model is None:
        summary = _("Ready-made vectors have no model to embed perturbed sentences.")
        return Verification(verdict_of(checks), [*checks, Check("consistency", None, summary)])
    progress(0.1)
    explainer = explainer_for(
        prompter if explanation.has_free_text else None,
        explanation.evidence.get("aspects", QUICK),
        seed,
        store,
    )
    read = [each.read for each in splits]
    opinion = second_opinion(elements, read, explainer, sample, seed, store, prompter, progress)
    checks += consistency_checks(explanation, opinion, encoder)
    return Verification(verdict_of(checks), checks, opinion.perturbations, opinion.second)


def verdict_of(checks: list[Check]) -> Verdict:
    decisive = [check for check in checks if check.name in _DECISIVE]
    false = any(check.name == "fit" and check.passed is False for check in checks)
    # Against the nearest tokens chance is only weak, but a direction or difference at chance is not there.
    absent = any(
        check.name != "held-out" and check.passed is False and (check.score or 0) <= 0.5 for check in decisive
    )
    if not decisive or false or absent:
        return "unsupported"
    if all(check.passed is None for check in checks if check.name in ("fit", *_DECISIVE)):
        return "too few"
    doubted = any(check.name in ("control", "claims") and check.passed is False for check in checks)
    return "supported" if all(check.passed for check in decisive) and not doubted else "weak"


def _held_out(
    explanation: Explanation, sides: list[Side], survey: Survey, prompter: Prompter | None
) -> list[Check]:
    if explanation.has_free_text and prompter is not None:
        return held_out_checks(LLMJudge(explanation.text, prompter, len(sides) == 2), sides)
    return held_out_checks(RuleJudge(explanation.standing_claims, survey), sides) + _untested(
        explanation, sides
    )


def _untested(explanation: Explanation, sides: list[Side]) -> list[Check]:
    claims = [claim for claim in explanation.standing_claims if claim.kind != "note"]
    if not claims:
        return [
            Check(
                "claims", False, _("It makes no claim that can be tested without an LLM. Try it as a rule.")
            )
        ]
    if explanation.has_free_text:
        return [
            Check("claims", False, _("Only its unchanged sentences were tested; the others need an LLM."))
        ]
    for claim in claims:
        number = claim.data.get("side", 0)
        if (
            number >= len(sides)
            or (claim.kind in ("differs", "alike") and len(sides) == 1)
            or (claim.kind in ("trend", "steady") and not sides[number].ordered)
        ):
            return [Check("claims", False, _("Some of its claims are about another type of selection."))]
    return []
