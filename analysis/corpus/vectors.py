"""Ready-made vectors, with a table that says what each one stands for."""

import io
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.metadata import corpus_of_labels, read_metadata
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.source import File, Source, as_utf8, open_file
from topolens.analysis.corpus.table import TEXT, column_names, tidy
from topolens.analysis.embeddings.cloud import Cloud
from topolens.errors import InputError
from topolens.i18n import _

_TENSOR_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I8": "i1", "U8": "u1"}


class WhichArrayError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(_("Choose the array to read: {names}.").format(names=", ".join(names[:50])))
        self.names = names


def read_vectors(
    source: Source,
    metadata: Source | None = None,
    *,
    name: str | None = None,
    metadata_name: str | None = None,
    array: str | None = None,
    **options: Any,
) -> Cloud:
    """Read .npy, .npz, .safetensors or the Embedding Projector's TSV, with a `metadata` row per vector.

    `array` picks one of several matrices in the file.
    The options of `read_corpus` apply to the metadata.
    """
    chosen = ReadOptions.of(**options)
    arrays = _arrays(open_file(source, name))
    vectors = _checked(_matrix(arrays, array))
    if metadata is None:
        corpus = _own_labels(arrays, len(vectors), chosen)
    else:
        corpus = read_metadata(open_file(metadata, metadata_name), len(vectors), chosen)
    return Cloud(vectors, corpus, corpus.select())


def _arrays(file: File) -> dict[str, np.ndarray]:
    try:
        if file.data.startswith(b"\x93NUMPY"):
            return {"": np.load(io.BytesIO(file.data), allow_pickle=False)}
        if file.data.startswith(b"PK") and file.suffix not in ("pt", "pth", "bin"):
            return _archive(file.data)
        if file.data[8:9] == b"{" or file.suffix == "safetensors":
            return {key: _tensor(**tensor) for key, tensor in safetensors.deserialize(file.data)}
    except InputError:
        raise
    except Exception as error:  # numpy, zipfile and safetensors each fail in their own way
        message = _("The vectors cannot be read: {cause}. Save them as a plain array of numbers.")
        raise InputError(message.format(cause=str(error).rstrip("."))) from error
    if file.suffix in ("pt", "pth", "bin", "pkl", "pickle") or file.data.startswith(b"\x80"):
        raise InputError(
            _("Pickled files can run code, so Topolens does not read them. Save as .npy or .safetensors.")
        )
    return {"": _text_matrix(as_utf8(file.data, None, []))}


def _archive(data: bytes) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    with np.load(io.BytesIO(data), allow_pickle=False) as members:
        return {key: value for key in members if isinstance(value := members[key], np.ndarray)}


def _tensor(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype == "BF16":  # numpy lacks this type, which is the upper half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)
    if dtype not in _TENSOR_TYPES:
        raise InputError(_("Tensors of type {kind} are not read. Save them as float32.").format(kind=dtype))
    return np.frombuffer(data, _TENSOR_TYPES[dtype]).reshape(shape)


def _text_matrix(text: bytes) -> np.ndarray:
    """The Embedding Projector's file: a vector on each line, and no header."""
    rows: list[np.ndarray] = []
    separator = None
    for number, line in enumerate(io.BytesIO(text), 1):
        if not (line := line.strip(b" \t\n;,")):
            continue
        if not rows:
            separator = next((mark for mark in (b"\t", b";", b",") if mark in line), None)
        # Between tabs or semicolons, a comma is a decimal point.
        cells = (line if separator == b"," else line.replace(b",", b".")).replace(b'"', b"").split(separator)
        try:
            rows.append(np.array(cells, np.float64).astype(np.float32))
        except ValueError as error:
            message = _(
                "Line {line} of the vectors holds something other than numbers. Labels go in the metadata."
            )
            raise InputError(message.format(line=number)) from error
        if len(cells) != len(rows[0]):
            message = _("Line {line} of the vectors has {count} numbers, not {width}.")
            raise InputError(message.format(line=number, count=len(cells), width=len(rows[0])))
        limits.check_tokens(len(rows))
    return np.array(rows)


def _matrix(arrays: dict[str, np.ndarray], key: str | None) -> np.ndarray:
    matrices = {
        name: value for name, value in arrays.items() if value.ndim == 2 and value.dtype.kind in "fiub"
    }
    if key in matrices:
        return matrices[key]
    if not matrices:
        found = ", ".join(
            f"{name} {value.dtype}{list(value.shape)}".strip() for name, value in arrays.items()
        )
        message = _(
            "The vectors must be a matrix of numbers, with a row for each vector. The file holds: {found}."
        )
        raise InputError(message.format(found=found[:300] or "–"))
    if key or len(matrices) > 1:
        raise WhichArrayError(list(matrices))
    return next(iter(matrices.values()))


def _checked(matrix: np.ndarray) -> np.ndarray:
    if not matrix.size:
        raise InputError(_("The file holds no vectors."))
    limits.check_tokens(len(matrix))
    if matrix.shape[1] > limits.MAX_VECTOR_WIDTH:
        message = _("The vectors have {count:,} dimensions; the limit is {limit:,}.")
        raise InputError(message.format(count=matrix.shape[1], limit=limits.MAX_VECTOR_WIDTH))
    with np.errstate(over="ignore"):
        vectors = np.array(matrix, np.float32, order="C")
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        message = _("Row {row} of the vectors, counted from 1, holds NaN, infinity or too large a number.")
        raise InputError(message.format(row=finite.argmin() + 1))
    return vectors


def _own_labels(arrays: dict[str, np.ndarray], count: int, options: ReadOptions) -> Corpus:
    """With no metadata file, arrays in the same file that have a value for each vector serve."""
    labels = {
        key: value for key, value in arrays.items() if value.shape == (count,) and value.dtype.kind in "fiubU"
    }
    cells = [tidy(pa.array(value.astype(str).tolist(), TEXT)) for value in labels.values()]
    corpus = corpus_of_labels(dict(zip(column_names(list(labels)), cells, strict=True)), count, options)
    return (
        corpus
        if labels
        else replace(corpus, notices=(_("With no metadata, the vectors are only numbered."),))
    )
