"""A narrative: a view told in words, with each of its claims checked. `checks[i]` tests `claims[i]`."""

from topolens.analysis.agents.explanation import Check, Claim, Explanation
from topolens.analysis.agents.llm import LLM
from topolens.analysis.narratives import built_in, llm_writing
from topolens.analysis.narratives.checking import check_claim
from topolens.analysis.narratives.extraction import extract_claims
from topolens.analysis.narratives.facts import Facts
from topolens.analysis.narratives.views import Result, View, facts_of
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.sequence import Unit


def narrate(
    result: Result,
    view: View | None = None,
    *,
    llm: LLM | None = None,
    unit: Unit = "word",
    output: int = 0,
    progress: Progress = silent,
) -> Explanation:
    """Tell a view of the result, by default its first. In an attribution, `output` counts in `unit`s."""
    facts = facts_of(result, view, unit, output)
    return tell(facts, built_in.WRITERS[facts.view], llm, progress)


def tell(
    facts: Facts, writer: built_in.Writer, llm: LLM | None = None, progress: Progress = silent
) -> Explanation:
    """`writer` is the built-in one, for when there is no LLM."""
    evidence = {"view": facts.view, "summary": llm_writing.summary(facts)}
    if llm is None:
        draft = built_in.Draft(facts)
        writer(draft, *facts.series)
        keywords = list(dict.fromkeys(draft.keywords))
        checks = check_claims(draft.claims, facts)
        return Explanation(" ".join(draft.sentences), keywords, draft.claims, evidence, checks=checks)
    text, saw_chart = llm_writing.write(facts, llm)
    claims = extract_claims(text, facts, llm, progress)
    checks = check_claims(claims, facts, llm)
    verified = (claim.data.get("item") for claim, check in zip(claims, checks, strict=True) if check.passed)
    keywords = list(dict.fromkeys(filter(None, verified)))
    return Explanation(text, keywords, claims, {**evidence, "chart": saw_chart}, "llm", llm.model, checks)


def check_claims(claims: list[Claim], facts: Facts, llm: LLM | None = None) -> list[Check]:
    """Only semantic claims go to the LLM."""
    return [
        llm_writing.judge(claim, facts, llm)
        if llm and claim.kind == "semantic"
        else check_claim(claim, facts)
        for claim in claims
    ]
