"""The example that fetches STREUSLE 4.2, the corpus of the Explainable Mapper paper."""

import hashlib
import os
from typing import Any

import httpx2

from topolens.analysis.corpus.limits import MAX_FILE_BYTES
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.runs.files import CHUNK_BYTES
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.job import Job
from topolens.workers.submit import submit

FILE = "streusle.ud_train.conllulex"
URL = f"https://raw.githubusercontent.com/nert-nlp/streusle/v4.2/train/{FILE}"


def start(actor: Actor) -> Project:
    credit = _(
        "Prepositions and possessives in web reviews. STREUSLE 4.2 was annotated by Nathan Schneider and "
        "colleagues, and is licensed CC BY-SA 4.0."
    )
    project = projects.create(actor, _("Example: STREUSLE"), credit)
    file = submit(actor, project.id, "download", {"name": "streusle-4.2"})
    corpus = submit(actor, project.id, "corpus", {"file": file.id, "name": FILE})
    submit(actor, project.id, "embedding", {"corpus": corpus.id, "where": "role"})
    return project


def download(job: Job) -> dict[str, Any]:
    url = os.environ.get("TOPOLENS_STREUSLE_URL") or URL
    digest, size = hashlib.sha256(), 0
    job.step(_("Downloading"))
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=30) as response:
            for data in response.raise_for_status().iter_bytes(CHUNK_BYTES):
                if (size := size + len(data)) > MAX_FILE_BYTES:
                    raise InputError(_("The file at {url} is too large to be STREUSLE.").format(url=url))
                digest.update(data)
                job.write("file", data)
    except httpx2.HTTPError as error:
        message = _("STREUSLE could not be fetched from {url}: {cause}. Retry, or upload the file yourself.")
        raise InputError(message.format(url=url, cause=str(error).partition("\n")[0])) from error
    return {"url": url, "bytes": size, "sha256": digest.hexdigest()}
