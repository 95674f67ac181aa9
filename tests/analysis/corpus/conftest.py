from pathlib import Path

import pytest

from topolens import read_corpus


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parents[2] / "inputs"


@pytest.fixture(scope="session")
def read():
    """Read text as if it were a file of this name."""
    return lambda text, name="corpus.csv", **options: read_corpus(text.encode(), name=name, **options)


@pytest.fixture(scope="session")
def column():
    """A column of a corpus as a list, with None for missing values."""
    return lambda corpus, name: [value if isinstance(value, str) else None for value in corpus.tokens[name]]
