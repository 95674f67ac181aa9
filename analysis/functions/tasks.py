"""Word-to-word tasks for the causal test. The pairs were written by a model."""

import json
from functools import cache
from pathlib import Path

from topolens.i18n import N_

MIN_PAIRS, MAX_PAIRS = 22, 1000  # each half must hold ten examples and a question
TASK_NAMES = {
    "antonym": N_("Opposites (hot → cold)"),
    "capital": N_("Capitals (France → Paris)"),
    "plural": N_("Plurals (mouse → mice)"),
    "past": N_("Past tense (go → went)"),
    "french": N_("English to French (cat → chat)"),
}


@cache
def task_pairs(task: str) -> dict[str, str]:
    return json.loads(Path(__file__).with_name("tasks.json").read_text(encoding="utf-8"))["tasks"][task]
