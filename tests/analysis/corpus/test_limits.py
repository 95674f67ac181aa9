import gzip
import io

import numpy as np
import pandas as pd
import pytest

from topolens import InputError, read_corpus
from topolens.analysis.corpus import limits
from topolens.analysis.corpus.vectors import read_vectors

WORDS = "sentence_id,word\n" + "1,go\n" * 30
FILES = {
    "a.csv": WORDS,
    "sentences.csv": "sentence\n" + "go " * 30,
    "a.txt": "go " * 30,
    "a.conll": "go VB\n" * 30,
    "a.jsonl": '{"tokens": ["go"' + ', "go"' * 29 + "]}",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "limit", ["MAX_FILE_BYTES", "MAX_TOKENS", "MAX_SENTENCE_WORDS", "MAX_SENTENCE_CHARACTERS"]
)
def test_every_shape_is_refused_past_a_limit(read, monkeypatch, name, limit):
    assert len(read(FILES[name], name).tokens) == 30
    monkeypatch.setattr(limits, limit, 29)
    with pytest.raises(InputError, match="limit"):
        read(FILES[name], name)


def test_packed_files_are_measured_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50_000)
    archive = io.BytesIO()
    np.savez_compressed(archive, np.zeros((1000, 100)))
    with pytest.raises(InputError, match="Unpacked"):
        read_vectors(archive.getvalue())
    for data in (gzip.compress(b"a " * 50_000), pd.DataFrame({"text": ["a" * 100] * 1000}).to_parquet()):
        with pytest.raises(InputError, match="Unpacked"):
            read_corpus(data)


def test_a_long_label_is_not_copied_to_every_word_without_bound(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match="the column “note”"):
        read(f"sentence,note\n{'go ' * 100},{'x' * 100}\n")


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (bytes(range(256)), "a.csv", "not text"),
        (gzip.compress(WORDS.encode())[:-9], "a.csv.gz", "cut short"),
        (b"%PDF-1.7", "a.pdf", r"does not read \.pdf"),
        (b"PK\x03\x04", "a.zip", "unpack it first"),
        (b"\x93NUMPY", "a.npy", "ready-made vectors"),
    ],
)
def test_other_files_are_refused_by_kind(data, name, message):
    with pytest.raises(InputError, match=message):
        read_corpus(data, name=name)


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        read_corpus(tmp_path / "absent.csv")
