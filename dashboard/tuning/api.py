"""Download a fine-tuned model."""

import io
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from topolens.dashboard.http import SignedIn, attachment
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.runs import runs
from topolens.models.tuning import checkpoints

router = APIRouter(tags=["fine-tuning"])


class _Pipe(io.RawIOBase):
    """Holds what was written until it is taken, so that an archive never lies whole in memory."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def _zipped(folder: str, contents: dict[str, Iterator[bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name, parts in contents.items():
            with archive.open(f"{folder}/{name}", "w", force_zip64=True) as member:
                for data in parts:
                    member.write(data)
                    yield pipe.take()
    yield pipe.take()


@router.get("/runs/{run_id}/model")
def download_model(actor: SignedIn, run_id: str, epoch: int | None = None) -> StreamingResponse:
    """A Hugging Face folder in a zip file, by default of the last epoch."""
    run = runs.finished(actor, run_id, checkpoints.KIND)
    if not (epoch := checkpoints.checked_epoch(run, epoch)):
        raise InputError(_("Epoch 0 is the model that training started from, so it has no checkpoint."))
    folder = f"model-{run.id}-epoch-{epoch}"
    parts = _zipped(folder, checkpoints.contents(run, epoch))
    return StreamingResponse(parts, headers=attachment(f"{folder}.zip"), media_type="application/zip")
