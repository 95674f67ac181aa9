"""Public training data of well-known models, and streaming the start of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from itertools import islice
from urllib.request import urlopen

from topolens.analysis.influence.documents import Document, read_documents
from topolens.errors import InputError
from topolens.i18n import _


@dataclass(frozen=True)
class TrainingData:
    title: str
    models: str  # a pattern for the hub names of the models that were trained on it
    address: str
    credit: str


SOURCES = {
    "fineweb-edu": TrainingData(
        "FineWeb-Edu",
        r"HuggingFaceTB/SmolLM2-(135M|360M|1\.7B)(-Instruct)?",
        "hf://datasets/HuggingFaceFW/fineweb-edu/sample/10BT/000_00000.parquet",
        "Hugging Face",
    ),
    "olmo-mix": TrainingData(
        "OLMo-Mix-1124 (Wikipedia)",
        r"allenai/OLMo-2-.+",
        "https://huggingface.co/datasets/allenai/olmo-mix-1124/resolve/main/data/wiki/wiki-0000.json.gz",
        "Ai2",
    ),
    "webtext": TrainingData(
        "WebText",
        r"(openai-community/)?gpt2(-medium|-large|-xl)?",
        "https://openaipublic.blob.core.windows.net/gpt-2/output-dataset/v1/webtext.train.jsonl",
        "OpenAI",
    ),
}


def source_for(model: str) -> str | None:
    """The key of the public data that this model was trained on."""
    name = model.partition("@")[0]
    return next((key for key, data in SOURCES.items() if re.fullmatch(data.models, name, re.I)), None)


def fetch_sample(key: str, documents: int) -> Iterator[Document]:
    """The first documents of one file of the data set. Only those are downloaded."""
    data = SOURCES[key]
    try:
        yield from islice(_stream(data), documents)
    except (OSError, HTTPException) as error:
        message = _("{title} could not be fetched: {cause}. Try again, or upload a file of it.")
        raise InputError(message.format(title=data.title, cause=str(error).partition("\n")[0])) from error


def _stream(data: TrainingData) -> Iterator[Document]:
    if not data.address.endswith(".parquet"):
        with urlopen(data.address, timeout=60) as response:
            yield from read_documents(response, data.address)
        return
    import fsspec
    import httpx2
    from pyarrow.parquet import ParquetFile

    try:
        with fsspec.open(data.address) as file:
            parquet = ParquetFile(file)
            for group in range(parquet.num_row_groups):
                for row in parquet.read_row_group(group, ["id", "text", "url"]).to_pylist():
                    yield Document(row["id"], row["text"], row["url"])
    except httpx2.HTTPError as error:  # the hub's client does not raise OSError
        raise OSError(str(error)) from error
