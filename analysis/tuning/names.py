"""Names of models that were fine-tuned in a workspace: `run:ID`, or `run:ID@epoch-2` for a certain epoch."""

import re
from collections.abc import Callable
from contextvars import ContextVar

from topolens.errors import InputError
from topolens.i18n import _

PREFIX = "run:"
_NAME = re.compile(rf"{PREFIX}([\w-]{{1,64}})(?:@epoch-([0-9]{{1,4}}))?", re.ASCII)

# Set while a run executes. From a name, it gives a folder or hub name with those weights, and their revision.
unpacker: ContextVar[Callable[[str], tuple[str, str]]] = ContextVar("unpacker")


def is_tuned(name: str) -> bool:
    return name.startswith(PREFIX)


def tuned_name(run_id: str, epoch: int) -> str:
    return f"{PREFIX}{run_id}@epoch-{epoch}"


def parse(name: str) -> tuple[str, int | None]:
    """The run's id and the epoch, which is None for the last."""
    if not (match := _NAME.fullmatch(name)):
        message = _("“{name}” does not name a fine-tuned model. Write run:ID, or run:ID@epoch-2.")
        raise InputError(message.format(name=name[:100]))
    return match[1], None if match[2] is None else int(match[2])


def unpack(name: str) -> tuple[str, str]:
    if (source := unpacker.get(None)) is None:
        message = _("The model “{name}” is kept in a workspace. Download it there, and name its folder.")
        raise InputError(message.format(name=name))
    return source(name)
