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
from safetensors import SafetensorError

from topolens.analysis.model_names import folder_revision, is_folder
from topolens.analysis.tuning.names import is_tuned, unpack
from topolens.errors import InputError
from topolens.i18n import _

Head = Literal["base", "masked", "causal", "tokens"]

KEPT_MODELS = int(os.environ.get("TOPOLENS_KEPT_MODELS", "4"))
LONGEST_WINDOW = 4096  # attention is quadratic, so even long-context models read no more at once
_SAFE_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors", "*_Dense/model.safetensors"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*", "runs/*"]
_UNREADABLE = (OSError, ValueError, RuntimeError, SafetensorError)
_CLASSES = {
    "base": "AutoModel",
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "tokens": "AutoModelForTokenClassification",
}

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
    if is_tuned(name):
        source, revision = unpack(name)
        return locate(source)[0], revision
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
        raise InputError(message.format(name=name, cause=_first_line(error))) from error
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


def window_length(network: Any, tokenizer: Any) -> int:
    """How many pieces, special ones included, are embedded at once."""
    positions = getattr(network.config, "max_position_embeddings", None) or LONGEST_WINDOW
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from after its pad id
    return min(length for length in (positions, tokenizer.model_max_length, LONGEST_WINDOW) if length > 0)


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
    except _UNREADABLE as error:
        raise _cannot_load(name, error) from error
    _check_vocabulary(name, tokenizer)
    # transformers fills absent weights with random numbers; only the pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        message = _("The model “{name}” lacks weights that this task needs, such as {key}.")
        raise InputError(message.format(name=name, key=missing[0]))
    if head == "base" and network.config.is_encoder_decoder:
        network = network.get_encoder()
    return LoadedModel(network.to(device()).eval().requires_grad_(False), tokenizer, name, revision)


@lru_cache(maxsize=2)
def _load_sentence_encoder(folder: Path, revision: str) -> Any:
    from sentence_transformers import SentenceTransformer  # takes seconds to import

    weights = {"use_safetensors": True, "dtype": torch.float32}
    try:
        encoder = SentenceTransformer(
            str(folder), device=str(device()), trust_remote_code=False, model_kwargs=weights
        )
    except _UNREADABLE as error:
        raise _cannot_load(str(folder), error) from error
    if (network := encoder.transformers_model) is not None:
        tokenizer = encoder.tokenizer
        _check_vocabulary(str(folder), tokenizer)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token  # padding is masked, so any will do
        encoder.max_seq_length = window_length(network, tokenizer)
    return encoder


def _check_vocabulary(name: str, tokenizer: Any) -> None:
    """Without a vocabulary file, transformers makes a tokenizer that reads every word as unknown."""
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(_("The model “{name}” comes without its tokenizer.").format(name=name))


def _cannot_load(name: str, error: Exception) -> InputError:
    message = _("The model “{name}” cannot be loaded for this task: {cause}")
    return InputError(message.format(name=name, cause=_first_line(error)))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
