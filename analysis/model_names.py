"""Naming a model exactly, without loading it: a folder, a hub name, or `hub name@commit`."""

import hashlib
from pathlib import Path

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_CAUSAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def is_folder(name: str) -> bool:
    return Path(name).expanduser().is_dir()


def folder_revision(name: str) -> str:
    """A fingerprint that changes when any file of the model's folder does."""
    root = Path(name).expanduser()
    files = sorted(path for path in root.iterdir() if path.is_file())
    facts = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:40]
