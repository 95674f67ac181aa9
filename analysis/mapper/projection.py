"""Two-dimensional projections of a cloud.

PCA places every row. The other methods are fitted on a seeded sample, and a row outside it takes the place of
its nearest sampled row, which serves to anchor nodes but is never drawn.
"""

import warnings

import numpy as np

from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _

METHOD_NAMES = {"pca": "PCA", "mds": "MDS", "tsne": "t-SNE", "umap": "UMAP"}
MOST_SHOWN = {"pca": 50_000, "mds": 2_000, "tsne": 5_000, "umap": 20_000}
FEWEST = 5
_REDUCED_WIDTH = 50


def project(
    vectors: np.ndarray, method: str = "pca", seed: int = 0, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates (rows, 2), and the ascending rows to draw."""
    from sklearn.decomposition import PCA  # slow to import, and the web process needs only the names above
    from sklearn.metrics import pairwise_distances_argmin

    if len(vectors) < FEWEST:
        raise InputError(_("A projection needs at least {count} tokens.").format(count=FEWEST))
    shown = np.sort(np.random.default_rng(seed).permutation(len(vectors))[: MOST_SHOWN[method]])
    width = min(2 if method == "pca" else _REDUCED_WIDTH, len(shown), vectors.shape[1])
    reduced = PCA(width, random_state=seed).fit(vectors[shown]).transform(vectors)
    progress(0.2)
    if method == "pca":
        return np.pad(reduced, [(0, 0), (0, 2 - width)]).astype(np.float32), shown
    fitted = _fit(method, vectors[shown] if method == "mds" else reduced[shown], seed)
    progress(0.9)
    coordinates = fitted[pairwise_distances_argmin(reduced, reduced[shown])]
    coordinates[shown] = fitted
    return coordinates.astype(np.float32), shown


def _fit(method: str, points: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.manifold import MDS, TSNE

    if method == "mds":
        return MDS(init="classical_mds", n_init=1, max_iter=100, eps=1e-4, random_state=seed).fit_transform(
            points
        )
    if method == "tsne":
        return TSNE(perplexity=min(30, (len(points) - 1) / 3), max_iter=500, random_state=seed).fit_transform(
            points
        )
    with warnings.catch_warnings(action="ignore", category=ImportWarning):  # about TensorFlow
        from umap import UMAP

    return UMAP(
        n_neighbors=min(15, len(points) - 1), random_state=seed, n_jobs=1, compatibility_layout=True
    ).fit_transform(points)
