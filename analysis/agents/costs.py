"""What an LLM's explanation and its verification will cost, roughly, before any of it is computed."""

import numpy as np

from topolens.analysis.agents.llm import count_tokens
from topolens.analysis.agents.prompts import BUDGET, marked
from topolens.analysis.agents.usages import usages_of
from topolens.analysis.mapper.graph import Element

_PER_CALL = 300  # instructions and reply


def expected_tokens(elements: list[Element]) -> int:
    total = 0.0
    for element in elements:
        usages = usages_of(element.graph.cloud).of(element.rows[:100])
        sentence = np.mean([count_tokens(marked(usage)) for usage in usages]) + 5
        sample = min(20, len(element.rows))
        explaining = _PER_CALL + min(BUDGET, (len(element.rows) + sample) * sentence)
        judging = 10 * (2 * _PER_CALL + 10 * sentence)
        rephrasing = sample * (_PER_CALL / 2 + 3 * sentence)
        again_with_controls = 9 * (_PER_CALL + 2 * sample * sentence)
        total += explaining + judging + rephrasing + again_with_controls
    return int(round(total, -3))
