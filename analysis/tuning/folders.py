"""Where a fine-tuned model is written."""

import os
from pathlib import Path

from topolens.errors import InputError
from topolens.i18n import _


def empty_folder(out: str | os.PathLike[str]) -> Path:
    """Checked before training, so that no work is lost and no model overwritten."""
    folder = Path(out).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = _("The folder “{name}” cannot be made: {cause}.")
        raise InputError(message.format(name=folder, cause=error.strerror)) from error
    if any(folder.iterdir()):
        raise InputError(_("The folder “{name}” is not empty. Choose a new one.").format(name=folder))
    if not os.access(folder, os.W_OK):
        raise InputError(_("The folder “{name}” cannot be written to.").format(name=folder))
    return folder
