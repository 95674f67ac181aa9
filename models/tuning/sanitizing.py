"""A checkpoint may have come in a project bundle, so it must not make transformers read any other file."""

import json
import re
from typing import Any

_PLAIN_FILES = {"model.safetensors", "tokenizer.json", "chat_template.jinja"}
_POINTS_ELSEWHERE = re.compile(
    r"files?$|path|implementation|^(transformers_weights|auto_map|quantization_config|custom_pipelines)$"
)
_TOKENIZER_TEXT = re.compile(r"_(token|tokens|side)$|^(tokenizer_class|backend|errors|model_input_names)$")


def _safe_config(config: Any) -> Any:
    if not isinstance(config, dict):
        return config
    return {
        key: value if key == "label2id" else _safe_config(value)
        for key, value in config.items()
        if not _POINTS_ELSEWHERE.search(key) or isinstance(value, int | float)
    }


def _safe_tokenizer_config(config: Any) -> Any:
    # Tokenizers take paths under many names, such as `vocab`, so only known texts are kept.
    return {
        key: value
        for key, value in config.items()
        if isinstance(value, int | float | None) or _TOKENIZER_TEXT.search(key)
    }


_CONFIGS = {"config.json": _safe_config, "tokenizer_config.json": _safe_tokenizer_config}


def belongs(name: str) -> bool:
    return name in _PLAIN_FILES or name in _CONFIGS


def is_config(name: str) -> bool:
    return name in _CONFIGS


def sanitized(name: str, data: bytes, origin: str) -> bytes:
    """A config file without the settings that name files or code. It may name no model but `origin`."""
    config = _CONFIGS[name](json.loads(data))
    if "tuned_from" in config:
        config["tuned_from"] = origin
    return json.dumps(config, indent=2).encode()
