"""Take files from a request: only from editors, streamed to disk, and refused once too large."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import Json, TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from topolens.analysis.corpus import limits
from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.source import read_bytes
from topolens.dashboard.http import SignedIn
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.team import projects
from topolens.workers.corpus.importing import NamedFile, file_name

# Reading takes several times a file's size in memory, so only a few are read at once.
reading_turn = BoundedSemaphore(2)

_FORM_BYTES = 100_000  # the envelope and the text fields
_FIELDS = {
    "file": {"type": "string", "format": "binary"},
    "metadata": {"type": "string", "format": "binary", "description": "A table with a row for each vector."},
    "array": {"type": "string", "description": "Which matrix to read, if the file has several."},
    "options": {
        "type": "string",
        "contentMediaType": "application/json",
        "contentSchema": ReadOptions.model_json_schema(),
    },
}


@dataclass(frozen=True)
class Form:
    fields: FormData

    def only(self, *names: str) -> "Form":
        if unknown := [name for name in self.fields if name not in names]:
            message = _("The form field “{name}” is unknown. The fields are: {known}.")
            raise InputError(message.format(name=unknown[0], known=", ".join(names)))
        return self

    def upload(self, field: str = "file") -> UploadFile:
        found = self.fields.getlist(field)
        if len(found) != 1 or not isinstance(found[0], UploadFile):
            message = _("Send one file in the form field “{name}”, as in: curl -F {name}=@corpus.csv")
            raise InputError(message.format(name=field))
        return found[0]

    def file(self, field: str = "file") -> NamedFile:
        upload = self.upload(field)
        return file_name(upload.filename), read_bytes(upload.file)

    def text(self, field: str) -> str | None:
        value = self.fields.get(field)
        if isinstance(value, UploadFile):
            raise InputError(_("The form field “{name}” takes text, not a file.").format(name=field))
        return value or None

    def options(self) -> ReadOptions:
        try:
            chosen = TypeAdapter(Json[dict[str, Any]]).validate_python(self.text("options") or "{}")
        except ValidationError:
            raise InputError(_('“options” must be a JSON object, such as {"tag": true}.')) from None
        return ReadOptions.of(**chosen)


async def _form(request: Request, actor: SignedIn, project_id: str) -> AsyncIterator[Form]:
    def check_role() -> None:
        projects.require(actor, project_id, "editor")
        actor.session.commit()  # no transaction stays open while a slow client sends

    await run_in_threadpool(check_role)
    limits.check_file_size(int(request.headers.get("content-length") or 0) - _FORM_BYTES)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError(_("Send the file as a form, as in: curl -F file=@corpus.csv"))
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        limits.check_file_size(received - _FORM_BYTES)
        return message

    async with Request(request.scope, counted).form(max_files=4, max_fields=8) as fields:
        yield Form(fields)


Received = Annotated[Form, Depends(_form, scope="function")]


def documented(*names: str) -> dict[str, Any]:
    """The OpenAPI body of a route that takes these fields."""
    schema = {"type": "object", "required": ["file"], "properties": {name: _FIELDS[name] for name in names}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
