"""Store a file of documents and ask for its index."""

import hashlib
from functools import partial
from typing import BinaryIO

from topolens.analysis.influence.documents import read_documents
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.runs.files import CHUNK_BYTES
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.corpus.importing import file_name
from topolens.workers.submit import record, submit


def upload_collection(actor: Actor, project_id: str, name: str, file: BinaryIO) -> Run:
    """A file whose first line is no document is refused, and nothing of it is stored."""
    projects.require(actor, project_id, "editor")
    name = file_name(name)
    if next(read_documents(file, name), None) is None:
        raise InputError(_("The collection holds no text."))
    file.seek(0)
    described = {"name": name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}  # type: ignore[arg-type]
    size = file.seek(0, 2)
    file.seek(0)
    chunks = iter(partial(file.read, CHUNK_BYTES), b"")
    upload = record(actor, project_id, "upload", described, {"bytes": size}, {"file": chunks})
    return submit(actor, project_id, "collection", {"file": upload.id})
