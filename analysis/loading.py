"""Load models from the hub or a folder, and keep the most recent few.

Only configuration, vocabulary and safetensors files are fetched or read, so a model can bring neither
code nor pickles.
"""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from huggingface_hub import snapshot_download

from topolens.analysis.model_names import folder_revision, is_folder
from topolens.errors import InputError
from topolens.i18n import _

Head = Literal["base", "masked", "causal"]

KEPT_MODELS = int(os.environ.get("TOPOLENS_KEPT_MODELS", "4"))
_SAFE_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors", "*_Dense/model.safetensors"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*", "runs/*"]
_CLASSES = {"base": "AutoModel", "masked": "AutoModelForMaskedLM", "causal": "AutoModelForCausalLM"}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass(frozen=True, eq=False)
class LoadedModel:
    network: Any
    tokenizer: Any
    name: str  # loads these same weights again
    revision: str


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def locate(name: str) -> tuple[Path, str]:
    """The model's folder and revision. The hub is asked only for a model that is not on this machine."""
    if is_folder(name):
        return Path(name).expanduser().resolve(), folder_revision(name)
    repo, _at, commit = name.partition("@")
    options: dict[str, Any] = {
        "revision": commit or None,
        "allow_patterns": _SAFE_FILES,
        "ignore_patterns": _OTHER_FORMATS,
    }
    try:
        folder = Path(snapshot_download(repo, local_files_only=True, **options))
        if any(folder.glob("*.safetensors")):
            return folder, folder.name
    except (OSError, ValueError):
        pass
    try:
        folder = Path(snapshot_download(repo, **options))
    except Exception as error:
        message = _("The model “{name}” is not a folder here and could not be fetched from the hub: {cause}")
        raise InputError(message.format(name=name, cause=str(error).strip().splitlines()[0])) from error
    return folder, folder.name


def pinned_name(name: str) -> tuple[str, str]:
    """The name that loads these same weights again, and their revision."""
    folder, revision = locate(name)
    return str(folder) if is_folder(name) else f"{name.partition('@')[0]}@{revision}", revision


def load_model(name: str | os.PathLike[str], head: Head = "base") -> LoadedModel:
    pinned, revision = pinned_name(str(name))
    return _load_model(locate(pinned)[0], revision, pinned, head)


def load_sentence_encoder(name: str) -> Any:
    return _load_sentence_encoder(*locate(name))


@lru_cache(maxsize=KEPT_MODELS)
def _load_model(folder: Path, revision: str, name: str, head: Head) -> LoadedModel:
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network, report = getattr(transformers, _CLASSES[head]).from_pretrained(
            folder,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        message = _("The model “{name}” cannot be loaded for this task: {cause}")
        raise InputError(message.format(name=name, cause=str(error).strip().splitlines()[0])) from error
    # transformers fills absent weights with random numbers; only the pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        message = _("The model “{name}” lacks weights that this task needs, such as {key}.")
        raise InputError(message.format(name=name, key=missing[0]))
    return LoadedModel(network.to(device()).eval().requires_grad_(False), tokenizer, name, revision)


@lru_cache(maxsize=2)
def _load_sentence_encoder(folder: Path, revision: str) -> Any:
    from sentence_transformers import SentenceTransformer  # takes seconds to import

    return SentenceTransformer(
        str(folder), device=str(device()), trust_remote_code=False, model_kwargs={"use_safetensors": True}
    )
