"""What an embedding will cost in time and storage, and whether it fits. Needs only the model's config.

The time is the arithmetic of the dense layers, at the best speed of the latest large embeddings here.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import select

from topolens import settings
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.model_names import is_folder
from topolens.analysis.tuning import names
from topolens.errors import InputError
from topolens.i18n import _, numeral
from topolens.models.corpus.stored import load_corpus
from topolens.models.database import engine, transaction
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.submit import prepare

FIRST_GUESS_FLOPS = 150e9  # a second; about half of what two recent CPU cores reach
PIECES_PER_WORD = 1.2
SPARE_BYTES = 500e6
POSTGRES_GB = 20  # its disk cannot be seen from here
_TELLING_SECONDS = 5  # a shorter run says little about speed


@dataclass(frozen=True)
class Shape:
    depth: int
    width: int
    inner: int
    vocabulary: int = 0

    @property
    def layer_flops(self) -> int:
        """To take one piece of text through one layer."""
        return 2 * (4 * self.width**2 + 2 * self.width * self.inner)


@dataclass(frozen=True)
class Estimate:
    """Without the model's config only `tokens` is known."""

    tokens: int
    layers: int | None = None
    bytes: int | None = None
    seconds: float | None = None
    refusal: str | None = None

    def __str__(self) -> str:
        if self.bytes is None or self.seconds is None:
            return _(
                "{tokens:,} vectors a layer. Time and storage are unknown until the model is found."
            ).format(tokens=self.tokens)
        message = _("{tokens:,} vectors a layer, {size} in all, in {time}.")
        return message.format(tokens=self.tokens, size=size_text(self.bytes), time=_time_text(self.seconds))


def size_text(size: float) -> str:
    return f"{numeral(size / 1e9, ',.1f')} GB" if size >= 1e9 else f"{numeral(max(size / 1e6, 1), '.0f')} MB"


def _time_text(seconds: float) -> str:
    if seconds < 90:
        return _("about a minute") if seconds > 45 else _("under a minute")
    if seconds < 2 * 3600:
        return _("about {count:.0f} minutes").format(count=seconds / 60)
    return _("about {count:,.0f} hours").format(count=seconds / 3600)


def cost_text(flops: float, size: float) -> str:
    return _("It takes {time} and stores {size}.").format(
        time=_time_text(flops / _speed()), size=size_text(size)
    )


def model_shape(model: str, fetch: bool = False) -> Shape | None:
    """From config.json, which is asked of the hub only with `fetch`."""
    try:
        config = json.loads(_config_path(model, fetch).read_bytes())
        config = config.get("text_config") or config

        def first(*keys: str) -> Any:
            return next((config[key] for key in keys if config.get(key)), None)

        width = int(first("hidden_size", "n_embd", "dim", "d_model"))
        inner = int(first("intermediate_size", "n_inner", "hidden_dim") or 4 * width)
        depth = int(first("num_hidden_layers", "n_layer", "n_layers", "num_layers"))
        return Shape(depth, width, inner, int(first("vocab_size") or 0))
    except Exception:  # the run itself will say what is wrong with the model
        return None


def _config_path(model: str, fetch: bool) -> Path:
    if names.is_tuned(model):  # it has the shape of the model that it was made from
        with transaction() as session:
            base = session.get_one(Run, names.parse(model)[0]).parameters["model"]
        return _config_path(base, fetch)
    if is_folder(model):
        return Path(model).expanduser() / "config.json"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repo, _at, commit = model.partition("@")
    cached = try_to_load_from_cache(repo, "config.json", revision=commit or None)
    if isinstance(cached, str):
        return Path(cached)
    return Path(
        hf_hub_download(
            repo, "config.json", revision=commit or None, local_files_only=not fetch, etag_timeout=3
        )
    )


def arithmetic(corpus: Corpus, token_ids: np.ndarray, shape: Shape, last_layer: int) -> float:
    """Floating-point operations: the model reads whole sentences, and stops at the last layer wanted."""
    sizes = np.bincount(corpus.spans[:, 0])[np.unique(corpus.spans[token_ids, 0])]
    pieces = PIECES_PER_WORD * int(sizes.sum()) + 2 * len(sizes)
    return pieces * last_layer * shape.layer_flops


def _speed() -> float:
    latest = select(Run.result).filter_by(kind="embedding", status="done").order_by(Run.finished_at.desc())
    with transaction() as session:
        speeds = [
            result["flops"] / result["seconds"]
            for result in session.scalars(latest.limit(50))
            if result.get("seconds", 0) > _TELLING_SECONDS and result.get("flops")
        ]
    return float(max(speeds[:5], default=FIRST_GUESS_FLOPS))  # the others ran on a busy machine


def estimate(corpus_run: Run, asked: Any, fetch: bool = False) -> Estimate:
    """`asked` holds the parameters of an embedding. A selection or layer that does not exist is an error."""
    corpus = load_corpus(corpus_run)
    token_ids = corpus.select(asked.where)
    whole = asked.pooling == "sentence"
    rows = len(np.unique(corpus.spans[token_ids, 0])) if whole else len(token_ids)
    if (shape := model_shape(asked.model, fetch)) is None:
        return Estimate(rows)
    layers = asked.layers or ([shape.depth] if whole else range(1, shape.depth + 1))
    if max(layers) > shape.depth:
        message = _("The model has no layer {layer}. Its layers are 0 to {last}.")
        raise InputError(message.format(layer=max(layers), last=shape.depth))
    seconds = arithmetic(corpus, token_ids, shape, max(layers)) / _speed()
    refusal = why_too_large(rows, len(layers), shape.width, on_worker=not settings.redis_url())
    return Estimate(rows, len(layers), 4 * rows * len(layers) * shape.width, seconds, refusal)


def estimate_for(actor: Actor, values: dict[str, Any]) -> Estimate:
    """The estimate for a request as `submit` takes it, with the same checks of who may ask."""
    request = prepare(actor, "embedding", values)
    corpus = runs.finished(actor, request.inputs["corpus"].id)
    actor.session.commit()  # the corpus is read in a transaction of its own
    return estimate(corpus, request.parameters, fetch=True)


def free_disk() -> int | None:
    """Bytes left for the database; None on Postgres."""
    database = engine().url
    if database.get_backend_name() != "sqlite":
        return None
    return shutil.disk_usage(Path(database.database or ".").parent).free


def memory_bytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def why_too_large(rows: int, layers: int, width: int, on_worker: bool) -> str | None:
    layer = 4 * rows * width
    sizes = {"size": size_text(layer * layers), "layer": size_text(layer)}
    advice = _("Choose fewer tokens or layers.")
    free = free_disk()
    if (most := _configured_limit(on_sqlite=free is not None)) is not None and layer * layers > most:
        message = _("These vectors need {size}, and the limit is {most} (TOPOLENS_MAX_EMBEDDING_GB).")
        return f"{message.format(**sizes, most=size_text(most))} {advice}"
    if free is not None and layer * layers + min(SPARE_BYTES, layer * layers) > free:
        message = _("These vectors need {size} and some room to spare, but the disk has {free} free.")
        return f"{message.format(**sizes, free=size_text(free))} {advice}"
    memory = memory_bytes()
    if on_worker and layer > memory / 2:
        message = _(
            "One layer takes {layer}, too much to build a graph in {memory} of memory. Choose fewer tokens."
        )
        return message.format(**sizes, memory=size_text(memory))
    return None


def _configured_limit(on_sqlite: bool) -> float | None:
    typed = os.environ.get("TOPOLENS_MAX_EMBEDDING_GB")
    if not typed:
        return None if on_sqlite else POSTGRES_GB * 1e9
    try:
        return float(typed) * 1e9
    except ValueError:
        raise InputError(_("TOPOLENS_MAX_EMBEDDING_GB must be a number, such as 50.")) from None


def check_embedding(actor: Actor, project_id: str, asked: Any, inputs: dict[str, Run]) -> None:
    """For `Kind.check`. The worker checks again, once it has the model and its turn has come."""
    if inputs["corpus"].status == "done" and (refusal := estimate(inputs["corpus"], asked).refusal):
        raise InputError(refusal)
