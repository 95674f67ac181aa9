"""Uploads that wait on the web server's disk while their owner checks the preview. No project holds them."""

import re
import shutil
import time
from pathlib import Path
from typing import IO

from topolens import settings
from topolens.errors import NotFoundError
from topolens.i18n import _
from topolens.models.schema import new_id
from topolens.models.team.actor import Actor

KEPT_SECONDS = 24 * 3600
KEPT_FILES = 8  # for each user


def _folder() -> Path:
    folder = settings.home() / "staged"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def stage(actor: Actor, stream: IO[bytes]) -> str:
    _sweep(actor)
    staged_id = new_id()
    with (_folder() / f"{actor.user.id}.{staged_id}").open("wb") as file:
        shutil.copyfileobj(stream, file)
    return staged_id


def path_of(actor: Actor, staged_id: str) -> Path:
    """Only the person who sent a file can reach it."""
    path = _folder() / f"{actor.user.id}.{staged_id}"
    if not re.fullmatch(r"[\w-]{1,64}", staged_id) or not path.is_file():
        raise NotFoundError(_("The uploaded file is no longer here. Choose it again."))
    return path


def discard(actor: Actor, staged_id: str) -> None:
    path_of(actor, staged_id).unlink(missing_ok=True)


def _sweep(actor: Actor) -> None:
    ages = {}
    for path in _folder().iterdir():
        try:
            ages[path] = time.time() - path.stat().st_mtime
        except FileNotFoundError:  # another request swept it
            continue
    own = sorted((path for path in ages if path.stem == actor.user.id), key=ages.__getitem__)
    for path in [*own[KEPT_FILES - 1 :], *(path for path, age in ages.items() if age > KEPT_SECONDS)]:
        path.unlink(missing_ok=True)
