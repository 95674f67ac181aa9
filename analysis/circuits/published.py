"""Transcoders as folders in circuit-tracer's two safetensors layouts.

Cross-layer: `W_enc_N.safetensors` and `W_dec_N.safetensors`. Per layer: `layer_N.safetensors`. In both,
`config.yaml` says where the features read.
"""

import os
from functools import lru_cache
from pathlib import Path
from typing import Literal

import yaml
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from topolens.analysis.circuits.transcoder import Transcoder
from topolens.analysis.model_names import folder_revision, is_folder
from topolens.errors import InputError
from topolens.i18n import _

INPUT_HOOKS: dict[str, Literal["input", "residual"]] = {"mlp.hook_in": "input", "hook_resid_mid": "residual"}
OUTPUT_HOOKS = ("hook_mlp_out", "mlp.hook_out")
_FILES = ["config.yaml", "W_enc_*.safetensors", "W_dec_*.safetensors", "layer_*.safetensors"]


def locate_transcoder(name: str) -> tuple[Path, str]:
    """The folder and revision of a transcoder that is named like a model."""
    if is_folder(name):
        return Path(name).expanduser().resolve(), folder_revision(name)
    repo, _at, commit = name.partition("@")
    try:
        folder = Path(snapshot_download(repo, revision=commit or None, allow_patterns=_FILES))
    except Exception as error:
        message = _(
            "The transcoder “{name}” is not a folder here and could not be fetched from the hub: {cause}"
        )
        raise InputError(message.format(name=name, cause=str(error).strip().splitlines()[0])) from error
    return folder, folder.name


def load_transcoder(name: str | os.PathLike[str]) -> Transcoder:
    """From a folder or the hub. Files are mapped into memory, so only the decoders in use are read."""
    return _load(*locate_transcoder(str(name)))


@lru_cache(maxsize=2)
def _load(folder: Path, revision: str) -> Transcoder:
    tensors: dict[str, Tensor] = {}
    try:
        for path in sorted(folder.glob("W_*_*.safetensors")):
            tensors |= load_file(path)
        for path in sorted(folder.glob("layer_*.safetensors")):
            tensors |= _of_one_layer(load_file(path), path.stem.removeprefix("layer_"))
    except SafetensorError as error:
        raise InputError(
            _("The file {name} cannot be read: {cause}").format(name=path.name, cause=error)
        ) from error
    if "W_enc_0" not in tensors:
        message = _("“{name}” holds no transcoder: there is no W_enc_0.safetensors or layer_0.safetensors.")
        raise InputError(message.format(name=folder))
    return Transcoder.from_tensors(tensors, _reads(folder / "config.yaml"))


def _of_one_layer(tensors: dict[str, Tensor], layer: str) -> dict[str, Tensor]:
    turned = {"W_dec": lambda matrix: matrix[:, None], "W_skip": lambda matrix: matrix.T}
    return {
        f"{name.removeprefix('activation_function.')}_{layer}": turned[name](value)
        if name in turned
        else value
        for name, value in tensors.items()
    }


def _reads(path: Path) -> Literal["input", "residual"]:
    try:
        config = yaml.safe_load(path.read_bytes())
        reads, writes = str(config["feature_input_hook"]), str(config["feature_output_hook"])
    except (OSError, yaml.YAMLError, KeyError, TypeError) as error:
        message = _(
            "The transcoder needs a config.yaml that gives feature_input_hook and feature_output_hook."
        )
        raise InputError(message) from error
    if reads not in INPUT_HOOKS or writes not in OUTPUT_HOOKS:
        message = _(
            "The transcoder goes from {reads} to {writes}. Only these are supported: {inputs} to {outputs}."
        )
        known = {"inputs": ", ".join(INPUT_HOOKS), "outputs": ", ".join(OUTPUT_HOOKS)}
        raise InputError(message.format(reads=reads, writes=writes, **known))
    if str(config.get("activation", "relu")).lower().replace("_", "") not in ("relu", "jumprelu"):
        message = _("The transcoder's activation is {name}. Only ReLU and JumpReLU are supported.")
        raise InputError(message.format(name=config["activation"]))
    return INPUT_HOOKS[reads]


def save_transcoder(transcoder: Transcoder, folder: str | os.PathLike[str]) -> None:
    """In the cross-layer layout. circuit-tracer 0.5 does not read a skip from that layout."""
    root, tensors = Path(folder), transcoder.untied().tensors()
    root.mkdir(parents=True, exist_ok=True)
    for layer in range(len(transcoder.encoders)):
        own = {name: value.cpu().clone() for name, value in tensors.items() if name.endswith(f"_{layer}")}
        save_file({f"W_dec_{layer}": own.pop(f"W_dec_{layer}")}, root / f"W_dec_{layer}.safetensors")
        save_file(own, root / f"W_enc_{layer}.safetensors")
    hook = next(hook for hook, site in INPUT_HOOKS.items() if site == transcoder.reads)
    config = {
        "model_kind": "cross_layer_transcoder",
        "feature_input_hook": hook,
        "feature_output_hook": OUTPUT_HOOKS[0],
    }
    (root / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
