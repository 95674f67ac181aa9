"""A corpus: running text, and the place of each word in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

CORE_COLUMNS = ("sentence_id", "position", "word")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A token's id is its row number in `tokens`; the words of a sentence are consecutive rows."""

    tokens: pd.DataFrame  # sentence_id, position (from 0), word, then attributes as text or missing
    sentences: list[str]  # the text that a model reads
    spans: np.ndarray  # (tokens, 3): index into `sentences`, first character, end character
    notices: tuple[str, ...] = ()  # what the reader wants the user to know

    @property
    def attributes(self) -> list[str]:
        return [column for column in self.tokens.columns if column not in CORE_COLUMNS]

    def context(self, token: int) -> tuple[str, str, str]:
        """The text before the token, the token as written, and the text after it."""
        sentence, start, end = self.spans[token]
        text = self.sentences[sentence]
        return text[:start], text[start:end], text[end:]
