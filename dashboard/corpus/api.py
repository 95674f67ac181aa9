"""Corpora and ready-made vectors over HTTP."""

from pathlib import PurePath

from fastapi import APIRouter, Response

from topolens.analysis.corpus.preview import Preview, preview_corpus
from topolens.analysis.corpus.spreadsheet import to_csv
from topolens.dashboard.corpus.receiving import Received, documented, reading_turn
from topolens.dashboard.http import SignedIn, download
from topolens.dashboard.runs.api import RunOut
from topolens.models.corpus import staging
from topolens.models.corpus.stored import CORPUS_KINDS, load_corpus
from topolens.models.runs import runs
from topolens.workers.corpus.estimating import Estimate, estimate_for
from topolens.workers.corpus.importing import file_name, import_corpus, import_vectors
from topolens.workers.mapper.kinds import EmbeddingParameters

router = APIRouter(tags=["data"])

_CORPUS_FIELDS = ("file", "options")
_VECTOR_FIELDS = ("file", "metadata", "array", "options")


@router.post("/projects/{project_id}/corpora", openapi_extra=documented(*_CORPUS_FIELDS))
def upload_corpus(actor: SignedIn, project_id: str, form: Received) -> RunOut:
    """Import a file. A file that is refused stores nothing; `result.notices` says what was assumed."""
    with reading_turn:
        return RunOut.of(import_corpus(actor, project_id, *form.only(*_CORPUS_FIELDS).file(), form.options()))


@router.post("/projects/{project_id}/corpora/preview", openapi_extra=documented(*_CORPUS_FIELDS))
def preview_upload(form: Received) -> Preview:
    """What an import would understand of the file. Nothing is stored."""
    with reading_turn:
        name, data = form.only(*_CORPUS_FIELDS).file()
        return preview_corpus(data, name=name, **dict(form.options()))


@router.post("/projects/{project_id}/vectors", openapi_extra=documented(*_VECTOR_FIELDS))
def upload_vectors(actor: SignedIn, project_id: str, form: Received) -> RunOut:
    """Import ready-made vectors as an embedding with the single layer 0. Its graph follows by itself."""
    with reading_turn:
        vectors = form.only(*_VECTOR_FIELDS).file()
        metadata = form.file("metadata") if "metadata" in form.fields else None
        return RunOut.of(
            import_vectors(actor, project_id, vectors, metadata, form.text("array"), form.options())
        )


@router.post("/projects/{project_id}/staged", include_in_schema=False)
def stage_upload(actor: SignedIn, form: Received) -> dict[str, str]:
    """For the upload page, which previews a file several times before it imports it."""
    upload = form.upload()
    return {"id": staging.stage(actor, upload.file), "name": file_name(upload.filename)}


@router.get("/corpora/{run_id}/tokens.csv")
def export_tokens(actor: SignedIn, run_id: str) -> Response:
    """A word in each row. Cells that a spreadsheet would run as a formula start with an apostrophe."""
    run = runs.finished(actor, run_id, *CORPUS_KINDS)
    name = f"{PurePath(run.parameters.get('name', 'corpus')).stem}-tokens.csv"
    with reading_turn:
        return download(to_csv(load_corpus(run).tokens), name, "text/csv")


@router.post("/estimates/embedding")
def estimate_embedding(actor: SignedIn, parameters: EmbeddingParameters) -> Estimate:
    """The time and storage that this embedding would take, and why it would be refused, if it would."""
    return estimate_for(actor, parameters.model_dump())
