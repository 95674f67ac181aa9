"""Explain an element of a mapper graph, compare two, or state a hypothesis about them."""

from collections.abc import Iterable

from topolens.analysis.agents.angles import QUICK, checked_aspects
from topolens.analysis.agents.builtin import BuiltInExplainer
from topolens.analysis.agents.explanation import Claim, Explanation
from topolens.analysis.agents.llm import LLM
from topolens.analysis.agents.llm_agents import LLMExplainer
from topolens.analysis.agents.material import Explainer, elements_of, split
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.rules import leaves, parse_rule
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.usages import usages_of
from topolens.analysis.mapper.graph import Element
from topolens.i18n import _


def explain(
    element: Element,
    other: Element | None = None,
    *,
    llm: LLM | Prompter | None = None,
    aspects: Iterable[str] = QUICK,
    seed: int = 0,
    store: Store = MEMORY,
) -> Explanation:
    """A short text and three keywords, written without reading the members that `verify` tests it on.

    The built-in explainer uses the given aspects. With `llm`, that writes it from a sample drawn by `seed`.
    """
    sides = [split(each).read for each in elements_of(element, other)]
    return explainer_for(prompter_for(llm), aspects, seed, store).write(element.graph.cloud, [sides])[0]


def hypothesis(rule: str, element: Element, other: Element | None = None) -> Explanation:
    """A rule such as `word = for and next = the`, as an explanation that `verify` can test.

    It claims that members fit the rule; of an edge or path, that they do so more and more; and of two
    elements, that the first fits it more.
    """
    elements_of(element, other)
    columns = usages_of(element.graph.cloud).columns
    parsed = parse_rule(rule, {name: set(map(str, column)) - {""} for name, column in columns.items()})
    if other is not None:
        kind, text = "differs", _("More tokens of the first than of the second fit this rule: {rule}")
    elif element.kind in ("edge", "path") and len(element.parts) > 1:
        kind, text = "trend", _("From start to end, more and more tokens fit this rule: {rule}")
    else:
        kind, text = "is", _("These tokens fit this rule: {rule}")
    text = text.format(rule=rule.strip())
    keywords = list(dict.fromkeys(value for leaf in leaves(parsed) for value in leaf["values"]))[:3]
    return Explanation(text, keywords, [Claim(kind, text, {"rule": parsed, "weight": 1})], writer="person")


def prompter_for(llm: LLM | Prompter | None) -> Prompter | None:
    return Prompter(llm) if isinstance(llm, LLM) else llm


def explainer_for(prompter: Prompter | None, aspects: Iterable[str], seed: int, store: Store) -> Explainer:
    if prompter is not None:
        return LLMExplainer(prompter, seed)
    return BuiltInExplainer(checked_aspects(aspects), store)
