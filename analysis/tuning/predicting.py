"""Label tokens with a fine-tuned model."""

import numpy as np
import pandas as pd
import torch

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.embeddings.states import fast_products
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.tuning.examples import Examples
from topolens.analysis.tuning.task import Labelled


def predict(
    model: LoadedModel, corpus: Corpus, token_ids: np.ndarray, progress: Progress = silent
) -> pd.Series:
    """By token id, the label with the highest mean logit over the word's pieces."""
    examples = Examples(model, Labelled(corpus, token_ids, np.full(len(token_ids), -1)))
    network, codes, done = model.network, np.empty(len(examples), int), 0
    for batch in examples.batches(np.arange(len(examples.windows)), network.device):
        with torch.inference_mode(), fast_products(network):
            codes[batch.words] = batch.by_word(batch.piece_logits(network)).argmax(1).cpu().numpy()
        done += len(batch.words)
        progress(done / len(examples))
    return pd.Series(codes, index=examples.token_ids).map(network.config.id2label).astype("str")
