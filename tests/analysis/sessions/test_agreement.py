import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from topolens.analysis.sessions.agreement import alpha, kappa

# Krippendorff (2011), Computing Krippendorff's Alpha-Reliability: examples A, B and C. A dot is a gap.
BINARY = ["0100000010", "1110010000"]
NOMINAL = ["aabbdcccedda", "babbbccceddd"]
WITH_GAPS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def units(observers, read=str):
    return [[read(value) for value in unit if value != "."] for unit in zip(*observers, strict=True)]


@pytest.mark.parametrize(("observers", "published"), [(BINARY, 0.095), (NOMINAL, 0.692), (WITH_GAPS, 0.743)])
def test_nominal_alpha_is_as_published(observers, published):
    assert alpha(units(observers)) == pytest.approx(published, abs=5e-4)


def test_ordinal_alpha_is_as_published():
    assert alpha(units(WITH_GAPS, int), ordinal=True) == pytest.approx(0.815, abs=5e-4)


def test_kappa_is_as_published():
    # Cohen (1960), A Coefficient of Agreement for Nominal Scales, table 2.
    counts = np.array([[88, 14, 18], [10, 40, 10], [2, 6, 12]])
    first, second = (np.repeat(axis.ravel(), counts.ravel()).tolist() for axis in np.indices(counts.shape))
    assert kappa(first, second) == pytest.approx(0.492, abs=5e-4)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=1), st.booleans())
def test_kappa_matches_scikit_learn(pairs, weighted):
    first, second = zip(*pairs, strict=True)
    assume(len({*first, *second}) > 1)
    expected = cohen_kappa_score(first, second, labels=range(1, 6), weights="quadratic" if weighted else None)
    assert kappa(first, second, weighted) == pytest.approx(expected, abs=1e-9)


def test_without_variation_or_pairs_agreement_is_undefined():
    assert alpha([["a", "a"], ["a", "a"], ["b"]]) is alpha([["a"], ["b"]]) is alpha([]) is None
    assert kappa(["a", "a"], ["a", "a"]) is kappa([], []) is None
