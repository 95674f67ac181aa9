"""Influence tracing (ELIA §3.3): embed passages, and find those nearest to a prompt with Faiss.

The search is exhaustive, over half-precision vectors. That needs no training or tuning, and its recall
does not depend on what the collection looks like.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import faiss
import numpy as np

from topolens.analysis.influence.documents import Document, Passage, Source, documents_of, passages, sentences
from topolens.analysis.influence.result import MULTILINGUAL_ENCODER, Influence, Match
from topolens.analysis.influence.size import MAX_PASSAGES
from topolens.analysis.loading import load_sentence_encoder
from topolens.analysis.prompts.forward import FastLinear
from topolens.errors import InputError
from topolens.i18n import _

SHARD = 512


class PassageIndex:
    def __init__(self, shards: Iterable[np.ndarray]) -> None:
        """From batches of unit vectors, (passages, width)."""
        index = None
        for vectors in shards:
            if index is None:
                half = faiss.ScalarQuantizer.QT_fp16
                index = faiss.IndexScalarQuantizer(vectors.shape[1], half, faiss.METRIC_INNER_PRODUCT)
            index.add(vectors.astype(np.float32))
        if index is None:
            raise InputError(_("The collection holds no text."))
        self._index = index

    def __len__(self) -> int:
        return self._index.ntotal

    def search(self, vector: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows, and their cosines."""
        similarities, rows = self._index.search(vector[None].astype(np.float32), min(count, len(self)))
        return rows[0], similarities[0]


def encode(texts: list[str], encoder: str) -> np.ndarray:
    model = load_sentence_encoder(encoder).requires_grad_(False)
    with FastLinear():
        return model.encode(texts, normalize_embeddings=True, show_progress_bar=False)


def embed_documents(
    documents: Iterable[Document], encoder: str
) -> Iterator[tuple[list[Passage], np.ndarray]]:
    """Shards of `SHARD` passages with their float16 vectors; one shard is in memory at a time."""
    stream, total = passages(documents), 0
    while shard := list(islice(stream, SHARD)):
        total += len(shard)
        if total > MAX_PASSAGES:
            raise InputError(_("A collection holds at most {limit} passages.").format(limit=MAX_PASSAGES))
        yield shard, encode([passage.text for passage in shard], encoder).astype(np.float16)
    if not total:
        raise InputError(_("The collection holds no text."))


def nearest(
    index: PassageIndex, passage_at: Callable[[int], Passage], prompt: str, encoder: str, count: int = 5
) -> Influence:
    """The `count` nearest documents, each by its nearest passage."""
    if not prompt.strip():
        raise InputError(_("The prompt is empty. Type the text to look for."))
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(_("Ask for at least one document."))
    # The encoder would cut a long prompt short, so its passages are averaged.
    query = encode([part.text for part in passages([Document("", prompt)])], encoder).mean(axis=0)
    query /= np.linalg.norm(query)
    best: dict[int, tuple[Passage, float]] = {}
    seen, depth = 0, 40 * count
    while len(best) < count and seen < len(index):  # again only if a few documents filled the list
        rows, similarities = index.search(query, depth)
        for row, similarity in zip(rows[seen:], similarities[seen:], strict=True):
            passage = passage_at(int(row))
            best.setdefault(passage.document, (passage, float(similarity)))
            if len(best) == count:
                break
        seen, depth = len(rows), depth * 8
    matches = []
    for passage, similarity in best.values():
        places = sentences(passage.text)
        closest = (encode([passage.text[start:end] for start, end in places], encoder) @ query).argmax()
        matches.append(Match(passage, min(similarity, 1.0), *places[closest]))
    return Influence(prompt, matches, len(index))


class Collection:
    """A list of texts, a corpus or a file of JSON lines, indexed in memory. For notebooks."""

    def __init__(self, documents: Source, encoder: str = MULTILINGUAL_ENCODER) -> None:
        shards = list(embed_documents(documents_of(documents), encoder))
        self.encoder = encoder
        self.passages = [passage for shard, _vectors in shards for passage in shard]
        self.index = PassageIndex(vectors for _shard, vectors in shards)

    def nearest(self, prompt: str, count: int = 5) -> Influence:
        return nearest(self.index, self.passages.__getitem__, prompt, self.encoder, count)
