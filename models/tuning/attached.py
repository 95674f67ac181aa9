"""Read where held-out tokens landed in a graph."""

import numpy as np
import pandas as pd

from topolens.analysis.mapper.summary import label_counts
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import load_graph
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run


@files.remembered(8)
def landings(attachment: Run, label: str) -> pd.DataFrame:
    """A row for each token in each of its nodes: `token`, `node`, its `label`, and the node's `commonest`."""
    graph = load_graph(runs.source(attachment, "graph"))
    tokens, nodes = files.read_arrays(attachment, "attached")["places"].T
    own = graph.cloud.tokens
    assert own is not None
    commonest = np.full(len(graph.nodes), None)
    if label in own and own[label].notna().any():
        codes, names = pd.factorize(own[label])
        counts = label_counts(graph, codes).toarray()
        commonest = np.where(counts.any(axis=1), np.asarray(names, object)[counts.argmax(axis=1)], commonest)
    labels = load_corpus(runs.source(attachment, "corpus")).tokens[label].to_numpy()[tokens]
    found = pd.DataFrame({"token": tokens, "node": nodes, "label": labels, "commonest": commonest[nodes]})
    return found.assign(astray=found["commonest"].notna() & (found["label"] != found["commonest"]))
