"""How many planted errors the faithfulness checker catches, and how many true claims it rejects.

python -m benchmarks.faithfulness                 # typed claims, checked in code
python -m benchmarks.faithfulness --prose 30      # as prose too, through the LLM in TOPOLENS_LLM_*
"""

import argparse
from collections import Counter, defaultdict
from random import Random

from benchmarks.planted_claims import plant
from topolens.analysis.agents.llm import LLM
from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.functions.placing import place_prompt
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.analysis.narratives.extraction import extract_claims
from topolens.analysis.narratives.narrating import check_claims
from topolens.analysis.narratives.views import facts_of

PROMPTS = [
    "The Eiffel Tower is in the city of",
    "The keys to the old cabinet are on the",
    "Write a short poem about autumn rain.",
    "Is the review 'What a waste of money' positive or negative?",
    "Water freezes when the temperature falls below",
    "After Monday and Tuesday comes",
]


def real_facts():
    for prompt in PROMPTS:
        for method in ("saliency", "occlusion"):
            yield facts_of(attribute(DEFAULT_CAUSAL, prompt, method=method, new_tokens=6))
        placement = place_prompt(DEFAULT_CAUSAL, prompt)
        yield from (facts_of(placement, view) for view in ("types", "categories", "map", "layers"))


def report(title, pairs, verdict):
    """`verdict` gives True (verified), False (contradicted) or None (not checkable)."""
    rows = defaultdict(Counter)
    for pair in pairs:
        true, false = verdict(pair.true, pair.facts), verdict(pair.false, pair.facts)
        rows[pair.error].update([("true", true), ("false", false), (true, false), "pairs"])
    rows["all"] = sum(rows.values(), Counter())
    print(f"{title}\n{'':20} pairs  caught  passed | false alarms  verified | both right")
    for error, row in rows.items():
        caught, passed, alarms, verified, both = (
            row[outcome] / row["pairs"]
            for outcome in (("false", False), ("false", True), ("true", False), ("true", True), (True, False))
        )
        print(
            f"{error:20} {row['pairs']:5}  {caught:6.1%}  {passed:6.1%} | {alarms:12.1%}  {verified:8.1%}"
            f" | {both:10.1%}",
            flush=True,
        )


def through(llm):
    def verdict(claim, facts):
        checks = {check.passed for check in check_claims(extract_claims(claim.text, facts, llm), facts, llm)}
        return False if False in checks else None if None in checks else True

    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--prose", type=int, default=0, metavar="PAIRS")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    llm = LLM.from_environment(timeout=600)
    if options.prose and llm is None:
        parser.error("--prose needs TOPOLENS_LLM_MODEL and TOPOLENS_LLM_BASE_URL")
    random = Random(options.seed)
    pairs = [pair for facts in real_facts() for _ in range(5) for pair in plant(facts, random)]
    title = "Typed claims (targets: 98% caught, 2% false alarms)"
    report(title, pairs, lambda claim, facts: check_claims([claim], facts)[0].passed)
    if options.prose:
        errors = sorted({pair.error for pair in pairs})
        each = options.prose // len(errors)
        sample = [pair for e in errors for pair in random.sample([p for p in pairs if p.error == e], each)]
        report(f"Prose, read by {llm.model}", sample, through(llm))


if __name__ == "__main__":
    main()
