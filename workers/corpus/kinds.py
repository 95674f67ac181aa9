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
    vectors: Annotated[str | None, FromRun("upload")] = Field(
        None, description="Ready-made vectors, if `file` is their metadata or these same vectors."
    )
    array: str | None = Field(None, description="Which array of `vectors`.")


class VectorsParameters(Parameters):
    file: Annotated[str, FromRun("upload")]
    corpus: Annotated[str, FromRun("corpus")]
    name: str
    array: str | None = None


KINDS = [
    Kind("upload", N_("Uploaded file"), UploadParameters, None, summary="{name}"),
    Kind(
        "corpus",
        N_("Corpus"),
        CorpusParameters,
        "topolens.workers.corpus.importing:read",
        lane="long",
        summary="{name}",
        page="/projects/{project}/corpora/{run}",
    ),
    Kind(
        "vectors",
        N_("Ready-made vectors"),
        VectorsParameters,
        None,
        summary="{name}",
        page="/projects/{project}/mapper?embedding={run}",
    ),
]
