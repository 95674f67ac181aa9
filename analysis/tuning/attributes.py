"""The attributes that predictions add to a corpus."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import Corpus

RIGHT, WRONG = "right", "wrong"
TRAINING, HELD_OUT = "training", "held-out"


class Added(NamedTuple):
    predicted: str  # the label that the model gives
    outcome: str  # RIGHT or WRONG, where the corpus has a label
    split: str  # TRAINING or HELD_OUT, in the corpora that the model was tuned with


def added_names(label: str, taken: Collection[str]) -> Added:
    """Numbered if need be, so that no attribute of the corpus is overwritten."""

    def free(name: str) -> str:
        options = (name if number == 1 else f"{name} {number}" for number in count(1))
        return next(option for option in options if option not in taken)

    return Added(free(f"predicted {label}"), free("prediction"), free("split"))


def with_predictions(
    corpus: Corpus, label: str, predicted: pd.Series, split: dict[str, np.ndarray] | None = None
) -> Corpus:
    """`predicted` is indexed by token id, and `split` lists the token ids of each side."""
    names = added_names(label, corpus.attributes)
    added = {names.predicted: predicted}
    if label in corpus.tokens:
        truth = corpus.tokens[label].iloc[predicted.index].astype("str").dropna()
        added[names.outcome] = (predicted[truth.index] == truth).map({True: RIGHT, False: WRONG})
    by_model = (*corpus.model_labelled, *added)
    if split:
        added[names.split] = pd.concat([pd.Series(side, index=ids) for side, ids in split.items()])
    columns = {name: values.reindex(corpus.tokens.index).astype("str") for name, values in added.items()}
    return replace(corpus, tokens=corpus.tokens.assign(**columns), model_labelled=by_model)
