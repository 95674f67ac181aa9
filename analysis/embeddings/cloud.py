"""The vectors of one layer, with what is known about their origin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Cloud:
    vectors: np.ndarray  # (rows, width)
    corpus: Corpus | None = None  # None for a bare array
    token_ids: np.ndarray | None = None  # (rows,) ascending row numbers of corpus.tokens
    model: str | None = None  # as `loading.load_model` takes it; None for ready-made vectors
    layer: int | None = None
    pooling: str = "mean"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.vectors, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def tokens(self) -> pd.DataFrame | None:
        """The corpus row of each vector, numbered like the vectors."""
        if self.corpus is None:
            return None
        return self.corpus.tokens.iloc[self.token_ids].reset_index(drop=True)
