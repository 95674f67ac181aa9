"""The documents of a collection that are nearest in meaning to a prompt."""

from dataclasses import dataclass

from topolens.analysis.influence.documents import Passage

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class Match:
    passage: Passage  # the document's nearest
    similarity: float  # cosine
    start: int  # of the passage's sentence that is nearest
    end: int

    @property
    def sentence(self) -> str:
        return self.passage.text[self.start : self.end]


@dataclass(frozen=True)
class Influence:
    prompt: str
    matches: list[Match]  # nearest first
    passages: int  # how many were searched
    training_data: str | None = None  # the data set's title, if the subject model was trained on it
