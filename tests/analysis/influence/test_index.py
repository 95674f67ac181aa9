import numpy as np
import pytest

from topolens import InputError, read_corpus
from topolens.analysis.influence.documents import Document
from topolens.analysis.influence.index import Collection, PassageIndex
from topolens.analysis.influence.result import MULTILINGUAL_ENCODER
from topolens.analysis.loading import load_sentence_encoder

FILLER = "Knead the dough and leave it to rise overnight. " * 12


def test_search_agrees_with_numpy():
    vectors = np.random.default_rng(0).normal(size=(3000, 64))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    index = PassageIndex(np.array_split(vectors.astype(np.float16), 4))
    rows, similarities = index.search(vectors[7], 10)
    assert set(rows) == set(np.argsort(-vectors @ vectors[7])[:10])
    np.testing.assert_allclose(similarities, vectors[rows] @ vectors[7], atol=1e-3)


def test_the_nearest_sentence_is_found_deep_in_a_document_and_across_languages():
    long = FILLER * 2 + "Der Eiffelturm steht in Paris. " + "Die Miete ist hoch."
    collection = Collection([FILLER, Document("tower", long), "Interest rates fell again."])
    prompt = "The Eiffel Tower is in the city of"
    found = collection.nearest(prompt, 10)
    assert sorted(match.passage.document for match in found.matches) == [0, 1, 2]
    best = found.matches[0]
    assert (best.passage.name, best.sentence) == ("tower", "Der Eiffelturm steht in Paris.")
    pair = load_sentence_encoder(MULTILINGUAL_ENCODER).encode(
        [prompt, best.passage.text], normalize_embeddings=True
    )
    assert best.similarity == pytest.approx(pair[0] @ pair[1], abs=1e-3)


def test_nothing_to_search_or_to_search_for():
    with pytest.raises(InputError, match="no text"):
        Collection([" "])
    with pytest.raises(InputError, match="prompt is empty"):
        Collection(["One."]).nearest(" ")
    with pytest.raises(InputError, match="at least one"):
        Collection(["One."]).nearest("One", 0)
    with pytest.raises(InputError, match="Give texts as a list"):
        Collection("One text.")
    with pytest.raises(InputError, match="Document 2 is not text"):
        Collection(["One.", None])


def test_a_file_or_a_corpus_is_a_collection(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"text": "One."}\n{"text": "Two."}\n')
    for source in (file, str(file), read_corpus(file)):
        assert [passage.text for passage in Collection(source).passages] == ["One.", "Two."]
