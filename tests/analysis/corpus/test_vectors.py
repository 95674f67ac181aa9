import io
import json

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from topolens import InputError
from topolens.analysis.corpus.vectors import read_vectors

THREE = np.arange(6, dtype=np.float32).reshape(3, 2)


def saved(save, *args, **options):
    file = io.BytesIO()
    save(file, *args, **options)
    return file.getvalue()


WRITERS = {
    "a.npy": lambda matrix: saved(np.save, matrix),
    "a.npz": lambda matrix: saved(np.savez_compressed, vectors=matrix),
    "a.safetensors": lambda matrix: safetensors.numpy.save({"vectors": matrix}),
    "a.tsv": lambda matrix: saved(np.savetxt, matrix, delimiter="\t"),
}


@pytest.mark.parametrize("name", WRITERS)
@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e6, 1e6, width=32)))
def test_vectors_come_back(name, matrix):
    cloud = read_vectors(WRITERS[name](matrix), name=name)
    np.testing.assert_array_equal(cloud.vectors, matrix)
    assert (cloud.model, len(cloud.tokens)) == (None, len(matrix))


def test_bfloat16():
    header = json.dumps({"v": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    data = len(header).to_bytes(8, "little") + header + bytes.fromhex("803f20c0")
    assert read_vectors(data).vectors.tolist() == [[1.0, -2.5]]


@pytest.mark.parametrize(
    ("name", "text", "sentences"),
    [
        ("m.tsv", "in\non\nat\n", ["in", "on", "at"]),
        ("m.tsv", "Word\tKind\nin\ta\non\tb\nat\ta\n", ["in", "on", "at"]),
        ("m.tsv", "Name\tKind\nin\ta\non\tb\nat\ta\n", ["in", "on", "at"]),
        ("m.csv", "sentence_id,position,word\n1,2,in\n1,7,on\n2,4,at\n", ["in", "on", "at"]),
        ("m.csv", "label\nin\non\nat\n", ["in", "on", "at"]),
        ("m.csv", "sentence\nGo [in]\nGo [on]\nLook [at] it\n", ["Go in", "Go on", "Look at it"]),
        ("m.csv", "sentence_id,word\n1,in\n1,on\n2,at\n", ["in on", "at"]),
    ],
)
def test_metadata_labels_each_vector_in_order(name, text, sentences):
    cloud = read_vectors(saved(np.save, THREE), text.encode(), metadata_name=name)
    assert cloud.tokens["word"].tolist() == ["in", "on", "at"]
    assert cloud.corpus.sentences == sentences


def test_a_vector_may_stand_for_a_whole_sentence():
    cloud = read_vectors(
        saved(np.save, THREE), b"text,genre\nGo in,a\nGo on,b\nStop it,a\n", metadata_name="m.csv"
    )
    assert cloud.tokens[["word", "genre"]].to_numpy().tolist() == [
        ["Go in", "a"],
        ["Go on", "b"],
        ["Stop it", "a"],
    ]


def test_an_archive_may_bring_its_own_labels_and_several_matrices():
    data = saved(
        np.savez, low=THREE, high=THREE + 1, words=np.array(["in", "on", "at"]), label=np.array([0, 1, 0])
    )
    with pytest.raises(InputError, match="low, high"):
        read_vectors(data)
    cloud = read_vectors(data, array="high")
    assert (cloud.vectors[0, 0], cloud.tokens["word"][0], cloud.tokens["label"][1]) == (1, "in", "1")


@pytest.mark.parametrize(
    ("data", "metadata", "message"),
    [
        (saved(np.save, np.array([[1, 2], [np.nan, 3]])), None, "Row 2 of the vectors"),
        (saved(np.save, np.zeros((2, 2, 2))), None, r"float64\[2, 2, 2\]"),
        (saved(np.save, np.array([{}], object)), None, "cannot be read"),
        (saved(np.save, THREE)[:-4], None, "cannot be read"),
        (b"\x80\x04K\x01.", None, "Pickled"),
        (b"1\t2\n3\n", None, "Line 2 of the vectors has 1 numbers, not 2"),
        (saved(np.save, THREE), b"word\tkind\nin\ta\non\tb\n", "3 vectors but 2 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_vectors_are_refused(data, metadata, message):
    with pytest.raises(InputError, match=message):
        read_vectors(data, metadata)
