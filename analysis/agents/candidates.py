"""Diverge, then converge: several explanations of one selection, ranked by their verification."""

from dataclasses import dataclass

from topolens.analysis.agents.angles import ANGLES
from topolens.analysis.agents.consistency import statement
from topolens.analysis.agents.explaining import explain
from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.llm import LLM
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.verifying import Verification, verify
from topolens.analysis.mapper.graph import Element
from topolens.analysis.model_names import MINILM
from topolens.analysis.progress import Progress, silent
from topolens.i18n import N_

LLM_ANGLE, LLM_CANDIDATES = N_("LLM"), 2


@dataclass(frozen=True)
class Candidate:
    angle: str
    explanation: Explanation
    verification: Verification


def candidates(
    element: Element,
    other: Element | None = None,
    *,
    llm: LLM | Prompter | None = None,
    store: Store = MEMORY,
    encoder: str = MINILM,
    progress: Progress = silent,
) -> list[Candidate]:
    """Best first. Angles that lead to the same text are listed once."""
    written: list[tuple[str, Explanation]] = []
    for angle, aspects in ANGLES.items():
        progress(0.4 * len(written) / len(ANGLES))
        if "substitutes" not in aspects or element.graph.cloud.model is not None:
            written.append((angle, explain(element, other, aspects=aspects, store=store)))
    if llm is not None:
        written += [
            (LLM_ANGLE, explain(element, other, llm=llm, seed=seed)) for seed in range(LLM_CANDIDATES)
        ]
    found: dict[str, Candidate] = {}
    for done, (angle, explanation) in enumerate(written):
        progress(0.4 + 0.6 * done / len(written))
        if (text := statement(explanation)) not in found:
            judge = llm if explanation.writer == "llm" else None
            result = verify(explanation, element, other, llm=judge, store=store, encoder=encoder)
            found[text] = Candidate(angle, explanation.checked(result.checks), result)
    return sorted(found.values(), key=lambda each: each.verification.rank, reverse=True)
