"""The function space (ELIA §3.4): a category's vector is the mean state of its prompts.

The paper compares by raw cosine. But most of a state's variance tells how a prompt is phrased, and not
which task it sets. So the default centres the states and whitens them by their spread *within*
categories, which shrinks the directions in which prompts of one task differ.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from topolens.analysis.functions.prompt_set import Category

Metric = Literal["whitened", "centred", "raw"]

SHRINKAGE = 0.5  # added to every direction's variance, as a share of the mean variance


@dataclass(frozen=True)
class Accuracy:
    """How often a prompt that was left out of the space lands in its own type and category."""

    type: float
    category: float
    prompts: int


class Space:
    def __init__(
        self, categories: tuple[Category, ...], states: np.ndarray, metric: Metric = "whitened"
    ) -> None:
        """`states` is (prompts, width), in the order of the categories and their prompts."""
        self.categories, self.metric = categories, metric
        self.types = list(dict.fromkeys(category.type for category in categories))
        self._sizes = np.array([len(category.prompts) for category in categories])
        self._labels = np.repeat(np.arange(len(categories)), self._sizes)
        self._members = np.array([[each.type == kind for kind in self.types] for each in categories])
        states = states.astype(np.float64)
        means = np.add.reduceat(states, np.cumsum(self._sizes) - self._sizes) / self._sizes[:, None]
        self._centre = means.mean(axis=0) * (metric != "raw")
        if metric == "whitened":
            _left, spread, self._axes = np.linalg.svd(states - means[self._labels], full_matrices=False)
            self.ridge = SHRINKAGE * (spread**2).sum() / states.shape[1] or 1.0
            self._stretch = (spread**2 + self.ridge) ** -0.5 - self.ridge**-0.5
        self.vectors, self._points = self.project(means), self.project(states)

    def project(self, states: np.ndarray) -> np.ndarray:
        centred = states - self._centre
        if self.metric != "whitened":
            return centred
        return centred * self.ridge**-0.5 + (centred @ self._axes.T * self._stretch) @ self._axes

    def similarities(self, state: np.ndarray) -> np.ndarray:
        """The cosine to each category."""
        return _unit(self.vectors) @ _unit(self.project(state))

    def type_similarities(self, similarities: np.ndarray) -> np.ndarray:
        """A type's is the mean of its categories'."""
        return similarities @ self._members / self._members.sum(axis=0)

    def map(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The categories and the state on three principal axes, and the share of variance that these keep."""
        vectors = _unit(self.vectors)
        centre = vectors.mean(axis=0)
        _left, spread, axes = np.linalg.svd(vectors - centre, full_matrices=False)
        kept = (spread[:3] ** 2).sum() / max((spread**2).sum(), 1e-30)
        return (
            (vectors - centre) @ axes[:3].T,
            (_unit(self.project(state)) - centre) @ axes[:3].T,
            float(kept),
        )

    def left_out(self, prompt: int) -> np.ndarray:
        """The prompt's cosines in the space that is fitted without it, the ridge staying as it is.

        Leaving it out moves its category's mean and the centre, and takes one rank from the scatter,
        whose inverse the Sherman–Morrison formula then gives.
        """
        label = self._labels[prompt]
        size, residual = self._sizes[label], self._points[prompt] - self.vectors[label]
        rows = np.vstack([self.vectors, self._points[prompt]])
        rows[label] -= residual / (size - 1)
        if self.metric != "raw":
            rows -= rows[:-1].mean(axis=0)
        if self.metric == "whitened":
            gain = 1 / ((size - 1) / size - residual @ residual)
            rows = np.column_stack([rows, gain**0.5 * (rows @ residual)])
        return _unit(rows[:-1]) @ _unit(rows[-1])

    def accuracy(self) -> Accuracy:
        similarities = np.array([self.left_out(prompt) for prompt in range(len(self._labels))])
        types = self._members[self._labels, self.type_similarities(similarities).argmax(axis=1)]
        return Accuracy(
            float(types.mean()), float((similarities.argmax(axis=1) == self._labels).mean()), len(types)
        )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
