"""The model after each epoch, kept in the chunks of its run and unpacked to a folder on first use.

The run's result has `checkpoints`: for each epoch, the names of its files. File `config.json` of epoch 2 is
the run's file `epoch-2.config.json`. Epoch 0 is the model that training started from.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from topolens import settings
from topolens.analysis.model_names import folder_revision, is_folder
from topolens.analysis.tuning import names
from topolens.errors import InputError, NotFoundError
from topolens.i18n import _
from topolens.models.database import transaction
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.models.tuning import sanitizing

KIND = "tuning"
KEPT_FOLDERS = 8


def file_name(epoch: int, name: str) -> str:
    return f"epoch-{epoch}.{name}"


def checked_epoch(run: Run, epoch: int | None) -> int:
    last = run.parameters["epochs"]
    if epoch is not None and not 0 <= epoch <= last:
        message = _("There is no checkpoint for epoch {epoch}: this model was trained for {last}.")
        raise InputError(message.format(epoch=epoch, last=last))
    return last if epoch is None else epoch


def tuning_of(actor: Actor, name: str) -> Run:
    return runs.get(actor, names.parse(name)[0], KIND)


def resolve(actor: Actor, name: str) -> str:
    """The name with its epoch spelled out, so that one model has one name."""
    run = tuning_of(actor, name)
    return names.tuned_name(run.id, checked_epoch(run, names.parse(name)[1]))


def title_of(run: Run) -> str:
    base = run.parameters["model"]
    shown = _("a fine-tuned model") if names.is_tuned(base) else Path(base).name
    return _("{model} tuned on {label} ({id})").format(
        model=shown, label=run.parameters["label"], id=run.id[-4:]
    )


def name_for_people(actor: Actor, name: str) -> str:
    if not names.is_tuned(name):
        return name
    run = tuning_of(actor, name)
    epoch = checked_epoch(run, names.parse(name)[1])
    return _("{title}, epoch {epoch}").format(title=title_of(run), epoch=epoch)


def tuned_models(actor: Actor, project_id: str) -> dict[str, str]:
    """The names of the project's finished models, each with a title for a list."""
    found = runs.search(actor, project_id, [KIND], ["done"])
    return {names.tuned_name(run.id, run.parameters["epochs"]): title_of(run) for run in found}


def contents(run: Run, epoch: int) -> dict[str, Iterator[bytes]]:
    """The files of the checkpoint's Hugging Face folder."""
    listed = run.result.get("checkpoints", {}).get(str(epoch), []) if run.status == "done" else []
    with suppress(NotFoundError):
        found = {
            name: files.stream(run, file_name(epoch, name)) for name in filter(sanitizing.belongs, listed)
        }
        for name in filter(sanitizing.is_config, found):
            found[name] = iter([sanitizing.sanitized(name, b"".join(found[name]), _origin(run))])
        if found:
            return found
    raise _missing(names.tuned_name(run.id, epoch))


def _origin(run: Run) -> str:
    """The model outside the workspace that this one goes back to."""
    return (
        _origin(runs.source(run, "model")) if names.is_tuned(run.parameters["model"]) else run.result["base"]
    )


def write_folder(run: Run, epoch: int, folder: Path) -> None:
    for name, parts in contents(run, epoch).items():
        with (folder / name).open("wb") as file:
            file.writelines(parts)


@contextmanager
def usable_in(project_id: str) -> Iterator[None]:
    """Within the block, `loading.load_model` takes the names of this project's fine-tuned models."""
    token = names.unpacker.set(partial(_unpack, project_id))
    try:
        yield
    finally:
        names.unpacker.reset(token)


def _missing(name: str) -> InputError:
    message = _("The checkpoint “{name}” is missing from this project. Fine-tune the model again.")
    return InputError(message.format(name=name))


def _unpack(project_id: str, name: str) -> tuple[str, str]:
    run_id, epoch = names.parse(name)
    with transaction() as session:
        run = session.get(Run, run_id)
    if run is None or (run.project_id, run.kind, run.status) != (project_id, KIND, "done"):
        raise _missing(name)
    epoch = checked_epoch(run, epoch)
    return str(_folder(run, epoch)) if epoch else _starting_model(run), f"epoch-{epoch}"


def _starting_model(run: Run) -> str:
    base = run.result["base"]
    if Path(base).is_absolute() and not (is_folder(base) and folder_revision(base) == run.model_revision):
        message = _("The folder “{name}”, which training started from, has since changed or gone.")
        raise InputError(message.format(name=base))
    return base


def _folder(run: Run, epoch: int) -> Path:
    shelf = settings.home() / "checkpoints"
    folder = shelf / f"{run.id}-{epoch}"
    if not folder.is_dir():
        shelf.mkdir(exist_ok=True)
        with settings.scratch() as scratch:
            (unfinished := Path(scratch) / "model").mkdir()
            write_folder(run, epoch, unfinished)
            with suppress(OSError):  # another worker was quicker
                unfinished.rename(folder)
        for old in sorted(shelf.iterdir(), key=os.path.getmtime)[:-KEPT_FOLDERS]:
            shutil.rmtree(old, ignore_errors=True)
    folder.touch()
    return folder
