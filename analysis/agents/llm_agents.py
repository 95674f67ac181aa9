"""An LLM as explainer, as judge of held-out tokens, and as rephraser."""

from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, create_model

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.heldout import Question
from topolens.analysis.agents.llm import LLMError, Prompt, count_tokens
from topolens.analysis.agents.material import Side
from topolens.analysis.agents.prompts import Prompter, marked, unmarked
from topolens.analysis.agents.usages import Usage, draw, sample
from topolens.analysis.embeddings.cloud import Cloud
from topolens.i18n import _, language

MOST_SENTENCES = 170
_JUDGED_AT_ONCE = 10
_EDGE_PARTS = ("only in the first node", "shared", "only in the second node")
_SCALES = {
    "is": "0: it does not fit the description of {subject}. 10: it fits in every respect.",
    "trend": "0: it is like the start of the change described for {subject}. 10: it is like the end.",
    "differs": "0: it is like the second selection. 10: it is like the first.",
}


def _exactly(count: int) -> Any:
    """A server that enforces the schema then ends the list, which a small model may never do."""
    return Field(json_schema_extra={"minItems": count, "maxItems": count})


class Description(BaseModel):
    text: str
    keywords: list[str] = _exactly(3)


@cache
def sentences_form(count: int) -> Any:
    return create_model("Sentences", sentences=(list[str], _exactly(count)))


@cache
def _ratings_form(count: int) -> Any:
    fields: dict[str, Any] = {str(number): (int, Field(ge=0, le=10)) for number in range(1, count + 1)}
    return create_model("Ratings", **fields)


SENTENCES_SHAPE = 'the list of new sentences under "sentences".'


@dataclass(frozen=True)
class LLMExplainer:
    prompter: Prompter
    seed: int = 0

    def write(self, cloud: Cloud, cases: list[list[Side]]) -> list[Explanation]:
        prompts = [self.prompt(sides) for sides in cases]
        replies = self.prompter.llm.ask_all(prompts, Description)
        return [self._explanation(*each) for each in zip(cases, prompts, replies, strict=True)]

    def prompt(self, sides: list[Side]) -> Prompt:
        """Groups take turns to add a sentence, until the budget is spent."""
        groups = _groups(sides)
        queues = [
            [(name, usage) for usage in sample(group, MOST_SENTENCES, self.seed)]
            for name, group in groups.items()
        ]
        turns = [entry for turn in zip_longest(*queues) for entry in turn if entry]
        chosen: dict[str, list[object]] = {name: [] for name in groups}
        left = self.prompter.budget
        for name, usage in turns[:MOST_SENTENCES]:
            labels = {field[1:]: value for field, value in usage.labels if field.startswith(".")}
            line = {"sentence": marked(usage), "labels": labels} if self.prompter.labels else marked(usage)
            if (left := left - count_tokens(str(line))) < 0:
                break
            chosen[name].append(line)
        lines = [line for name, found in chosen.items() if found for line in ({"group": name}, *found)]
        name = "comparison" if len(sides) == 2 else sides[0].kind if sides[0].ordered else "summary"
        shape = 'the description under "text", and a list of three short keywords for it under "keywords".'
        if language.get() != "en":
            shape += f' Write in the language with the code "{language.get()}".'
        return self.prompter.prompt(name, shape, lines, seed=self.seed, max_tokens=400)

    def _explanation(self, sides: list[Side], prompt: Prompt, reply: Description) -> Explanation:
        keywords = [word.strip()[:40] for word in reply.keywords if word.strip()]
        if not reply.text.strip() or not keywords:
            raise LLMError("malformed", _("it lacks a text or keywords."))
        evidence = {
            "members": [len(side.everyone) for side in sides],
            "prompt": prompt.purpose,
            "seed": self.seed,
            "labels": self.prompter.labels,
        }
        return Explanation(reply.text.strip(), keywords[:3], [], evidence, "llm", self.prompter.llm.model)


def _groups(sides: list[Side]) -> dict[str, list[Usage]]:
    groups = {}
    for side, owner in zip(sides, ("the first: ", "the second: ") if len(sides) == 2 else ("",), strict=True):
        if not side.ordered:
            groups[owner + "members"] = side.members
            continue
        count = len(side.parts)
        for number, part in enumerate(side.parts):
            groups[
                owner + (_EDGE_PARTS[number] if side.kind == "edge" else f"step {number + 1} of {count}")
            ] = part
    if len(sides) == 1:
        groups["nearby outsiders"] = sides[0].near[: min(30, len(sides[0].members))]
    return groups


@dataclass(frozen=True)
class LLMJudge:
    """Sees only the text and shuffled sentences, never a label or where a sentence is from."""

    text: str
    prompter: Prompter
    compared: bool
    most: int = 20

    def answers(self, question: Question, side: int) -> bool:
        return True

    def scores(self, question: Question, side: int, usages: list[Usage]) -> np.ndarray:
        subject = ("the first selection", "the second selection")[side] if self.compared else "the group"
        head = [{"description": self.text}, {"scale": _SCALES[question].format(subject=subject)}]
        order = sorted(range(len(usages)), key=lambda index: draw("judge", usages[index].key))
        # Batches of one size share one form. The last is filled up with sentences from the first.
        size = -(-len(order) // -(-len(order) // _JUDGED_AT_ONCE))
        batches = [(order * 2)[at : at + size] for at in range(0, len(order), size)]
        shape = "the number of each sentence as a key, and its rating as the value."
        prompts = [
            self.prompter.prompt(
                "judge",
                shape,
                head
                + [
                    {"number": number, "sentence": marked(usages[index])}
                    for number, index in enumerate(batch, 1)
                ],
                max_tokens=200,
            )
            for batch in batches
        ]
        scores = np.zeros(len(usages))
        for batch, reply in zip(
            batches, self.prompter.llm.ask_all(prompts, _ratings_form(size)), strict=True
        ):
            scores[batch] = list(reply.model_dump().values())
        return scores


def rephrase(prompter: Prompter, usages: list[Usage]) -> list[list[Usage]]:
    """Up to two for each. A version that loses the focus word or changes nothing is dropped."""
    prompts = [
        prompter.prompt("rephrase", SENTENCES_SHAPE, [marked(usage)], max_tokens=300) for usage in usages
    ]
    versions = []
    for usage, reply in zip(usages, prompter.llm.ask_all(prompts, sentences_form(2)), strict=True):
        pieces = [unmarked(text) for text in reply.sentences if text.strip() != marked(usage)]
        kept = [each for each in pieces if each and each[1].lower() == usage.word.lower()]
        versions.append([usage.reworded(before, after) for before, _word, after in kept[:2]])
    return versions
