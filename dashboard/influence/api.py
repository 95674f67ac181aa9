"""Document collections over HTTP."""

from fastapi import APIRouter

from topolens.dashboard.corpus.receiving import Received, documented
from topolens.dashboard.http import SignedIn
from topolens.dashboard.runs.api import RunOut
from topolens.workers.influence.estimating import CollectionEstimate, estimate_for
from topolens.workers.influence.kinds import CollectionParameters
from topolens.workers.influence.uploading import estimate_file, upload_collection

router = APIRouter(tags=["prompts"])


@router.post("/projects/{project_id}/collections", openapi_extra=documented("file"))
def upload_documents(actor: SignedIn, project_id: str, form: Received) -> RunOut:
    """Index Dolma-style JSON lines, gzipped or not. The run's id is an `influence` run's `collection`."""
    upload = form.only("file").upload()
    return RunOut.of(upload_collection(actor, project_id, upload.filename or "", upload.file))


@router.post("/estimates/collection")
def estimate_collection(actor: SignedIn, parameters: CollectionParameters) -> CollectionEstimate:
    """The time and storage that a `collection` run would take, and why it would be refused."""
    return estimate_for(actor, parameters.model_dump())


@router.post("/projects/{project_id}/collections/estimate", openapi_extra=documented("file"))
def estimate_documents(form: Received) -> CollectionEstimate:
    """The same for a file of documents, which is not stored."""
    upload = form.only("file").upload()
    return estimate_file(upload.filename or "", upload.file)
