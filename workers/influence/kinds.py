from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.i18n import N_, _
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.workers.influence.estimating import check_collection
from topolens.workers.kind import FromRun, Kind, Parameters
from topolens.workers.prompts.parameters import PAGE, Prompt

SAMPLE_DOCUMENTS = 1000


class CollectionParameters(Parameters):
    corpus: Annotated[str | None, FromRun(*CORPUS_KINDS)] = Field(
        None, description="Each sentence is a document."
    )
    file: Annotated[str | None, FromRun("upload")] = Field(
        None, description="JSON lines with a `text` field."
    )
    training_data: Literal["fineweb-edu", "olmo-mix", "webtext"] | None = Field(None, description="To fetch.")
    documents: int = Field(SAMPLE_DOCUMENTS, ge=1, le=500_000, description="How much training data to fetch.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.corpus, self.file, self.training_data].count(None) != 2:
            raise ValueError(_("Give exactly one of corpus, file and training_data."))
        return self


class InfluenceParameters(Parameters):
    collection: Annotated[str, FromRun("collection")]
    prompt: Prompt
    model: str = Field(
        DEFAULT_CAUSAL, max_length=500, description="Only to tell whether this is its training data."
    )
    count: int = Field(5, ge=1, le=50, description="How many documents to find.")


_HERE = "topolens.workers.influence.tracing"

KINDS = [
    Kind(
        "collection",
        N_("Document collection"),
        CollectionParameters,
        f"{_HERE}:index",
        "long",
        check=check_collection,
    ),
    Kind(
        "influence",
        N_("Similar documents"),
        InfluenceParameters,
        f"{_HERE}:trace",
        summary="{prompt:.60}",
        page=PAGE,
    ),
]
