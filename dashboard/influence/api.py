"""Document collections over HTTP."""

from fastapi import APIRouter

from topolens.dashboard.corpus.receiving import Received, documented
from topolens.dashboard.http import SignedIn
from topolens.dashboard.runs.api import RunOut
from topolens.workers.influence.uploading import upload_collection

router = APIRouter(tags=["prompts"])


@router.post("/projects/{project_id}/collections", openapi_extra=documented("file"))
def upload_documents(actor: SignedIn, project_id: str, form: Received) -> RunOut:
    """Index Dolma-style JSON lines, gzipped or not. The run's id is an `influence` run's `collection`."""
    upload = form.only("file").upload()
    return RunOut.of(upload_collection(actor, project_id, upload.filename or "", upload.file))
