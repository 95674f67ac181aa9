"""Look inside language models. The names below load on first use, so the import is instant."""

from importlib import import_module
from typing import Any

from topolens.errors import InputError

_MODULES = {
    "read_corpus": "corpus.reading",
    "read_vectors": "corpus.vectors",
    "preview_corpus": "corpus.preview",
    "embed": "embeddings.embedding",
    "mapper": "mapper.classical",
    "ball_mapper": "mapper.ball",
    "explain": "agents.explaining",
    "verify": "agents.verifying",
    "hypothesis": "agents.explaining",
    "candidates": "agents.candidates",
    "graph_keywords": "agents.keywords",
    "trajectory": "agents.trajectories",
    "LLM": "agents.llm",
    "attribute": "attribution.attributing",
    "deletion_test": "attribution.deletion",
    "Collection": "influence.index",
    "place_prompt": "functions.placing",
    "causal_test": "functions.causal",
    "narrate": "narratives.narrating",
    "trace": "circuits.tracing",
    "intervene": "circuits.intervening",
    "faithfulness": "circuits.intervening",
    "train_transcoder": "circuits.training",
    "load_transcoder": "circuits.published",
    "finetune": "tuning.finetuning",
}

__all__ = ["InputError"]
__all__.extend(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'topolens' has no attribute {name!r}")
    return getattr(import_module(f"topolens.analysis.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
