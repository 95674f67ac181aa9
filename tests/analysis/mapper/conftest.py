import numpy as np
import pytest


@pytest.fixture
def ring():
    def make(count=500, noise=0.05, width=2, shift=0.0, seed=0):
        random = np.random.default_rng(seed)
        angles = random.uniform(0, 2 * np.pi, count)
        points = random.normal(0, noise, (count, width))
        points[:, :2] += np.column_stack([np.cos(angles) + shift, np.sin(angles)])
        return points

    return make


@pytest.fixture
def blobs():
    """Row i belongs to blob i % 3."""

    def make(count=600, width=2, apart=15.0, seed=0):
        centres = apart * np.eye(3, width, -1)
        return centres[np.arange(count) % 3] + np.random.default_rng(seed).normal(size=(count, width))

    return make
