"""How large a collection will be, told before it is indexed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

from topolens.analysis.influence.documents import Document, passages, read_documents

MAX_PASSAGES = 5_000_000
SAMPLE_CHARACTERS, SAMPLE_TEXTS = 4_000_000, 5000


@dataclass(frozen=True)
class Size:
    passages: int
    characters: int

    def times(self, factor: float) -> "Size":
        return Size(round(self.passages * factor), round(self.characters * factor))


WEB_PAGE = Size(13, 5000)  # a guess, for documents that are not here yet


def size_of(documents: Iterable[Document], enough: float = float("inf")) -> Size:
    """Stops at the end of the document in which it has seen `enough` characters."""
    count = characters = 0
    for document in documents:
        for passage in passages([document]):
            count, characters = count + 1, characters + len(passage.text)
        if characters >= enough:
            break
    return Size(count, characters)


def size_of_file(file: IO[bytes], name: str, total_bytes: int) -> Size:
    """From the file's start, taking the rest to be like it. A short file is counted exactly."""
    start = size_of(read_documents(file, name), SAMPLE_CHARACTERS)
    return start.times(total_bytes / max(file.tell(), 1))


def size_of_texts(texts: Sequence[str]) -> Size:
    """From texts spread evenly over the whole."""
    sample = texts[:: 1 + len(texts) // SAMPLE_TEXTS]
    return size_of(Document("", text) for text in sample).times(len(texts) / max(len(sample), 1))
