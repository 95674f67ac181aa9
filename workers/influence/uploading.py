"""Store a file of documents and ask for its index."""

import hashlib
from functools import partial
from typing import BinaryIO

from topolens.analysis.influence.size import size_of_file
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.runs.files import CHUNK_BYTES
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.corpus.importing import file_name
from topolens.workers.influence.estimating import CollectionEstimate, estimate
from topolens.workers.submit import record, submit


def estimate_file(name: str, file: BinaryIO) -> CollectionEstimate:
    """Reads the start of the file, and refuses it if that holds anything but documents."""
    total = file.seek(0, 2)
    file.seek(0)
    size = size_of_file(file, name, total)
    if not size.passages:
        raise InputError(_("The collection holds no text."))
    return estimate(size, total)


def upload_collection(actor: Actor, project_id: str, name: str, file: BinaryIO) -> Run:
    """Nothing is stored of a file that is refused."""
    projects.require(actor, project_id, "editor")
    name = file_name(name)
    actor.session.commit()  # the estimate looks up this machine's speed, in a transaction of its own
    if refusal := estimate_file(name, file).refusal:
        raise InputError(refusal)
    file.seek(0)
    described = {"name": name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}  # type: ignore[call-overload]
    size = file.seek(0, 2)
    file.seek(0)
    chunks = iter(partial(file.read, CHUNK_BYTES), b"")
    upload = record(actor, project_id, "upload", described, {"bytes": size}, {"file": chunks})
    return submit(actor, project_id, "collection", {"file": upload.id})
