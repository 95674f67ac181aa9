from typing import Annotated

from pydantic import Field

from topolens.analysis.corpus.options import ReadOptions
from topolens.i18n import N_
from topolens.workers.kind import FromRun, Kind, Parameters


class UploadParameters(Parameters):
    name: str = Field(min_length=1, max_length=255)
    sha256: str


class CorpusParameters(Parameters):
    file: Annotated[str, FromRun("upload", "download")]
    name: str = Field(min_length=1, max_length=255)
    options: ReadOptions = ReadOptions()


KINDS = [
    Kind("upload", N_("Uploaded file"), UploadParameters, None, summary="{name}"),
    Kind(
        "corpus", N_("Corpus"), CorpusParameters, "topolens.workers.corpus.importing:read", summary="{name}"
    ),
]
