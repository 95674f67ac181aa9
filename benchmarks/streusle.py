"""Real vectors for the benchmarks, computed once and kept in the user's cache folder."""

import os
from functools import cache
from pathlib import Path

import numpy as np

import topolens
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.model_names import DEFAULT_ENCODER

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "topolens-benchmarks"
TRAIN = "streusle-4.2-train.csv"


@cache
def corpus(name: str = TRAIN) -> Corpus:
    if not (DATA / name).is_file():
        raise SystemExit(f"This benchmark needs the corpus {DATA / name}.")
    return topolens.read_corpus(DATA / name)


def vector_files(
    layers: list[int], where: str = "role", model: str = DEFAULT_ENCODER, name: str = TRAIN
) -> dict[int, Path]:
    """For each layer, a .npy file with one row per word of `corpus(name).select(where)`."""
    folder = CACHE / Path(name).stem / model.replace("/", "--") / ("all" if where == "*" else where)
    files = {layer: folder / f"{layer}.npy" for layer in layers}
    if missing := [layer for layer, path in files.items() if not path.exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        vectors = topolens.embed(corpus(name), model, missing, where)
        assert len(vectors.tokens) == len(corpus(name).select(where))
        for layer in missing:
            np.save(folder / "partial.npy", vectors[layer].vectors)
            (folder / "partial.npy").replace(files[layer])
    return files
