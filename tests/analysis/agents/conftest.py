import pytest

from tests.planted import planted_graph, tiny_graph


@pytest.fixture(scope="session")
def planted():
    return planted_graph()


@pytest.fixture(scope="session")
def tiny():
    return tiny_graph()
