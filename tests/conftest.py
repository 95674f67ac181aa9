import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests import services

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
os.environ["NUMBA_DISABLE_JIT"] = "1"  # compiling UMAP takes far longer than running it on test data

for name in [name for name in os.environ if name.startswith("TOPOLENS_") or name == "OPENAI_API_KEY"]:
    del os.environ[name]  # tests never touch a real installation


def require(found, what):
    """A missing service is a skip on a laptop and a failure in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    os.environ.update(TOPOLENS_HOME=str(tmp_path_factory.mktemp("home")), TOPOLENS_EXAMPLE="0")


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora, which live beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def chromium_path():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    return require(next(found, None), "Chromium")


@pytest.fixture(scope="session")
def postgres():
    require(services.postgres_programs(), "Postgres")
    server = services.Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def template(postgres):
    """Built by Alembic. Each test gets a copy, so that it can commit as the product does."""
    from topolens.migrations.upgrade import upgrade
    from topolens.models.database import engine

    url = postgres.new_database()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPOLENS_DATABASE_URL", url)
        upgrade()
        engine().dispose()
    return url.rpartition("/")[2]


@pytest.fixture
def database(request, tmp_path, monkeypatch):
    """An empty Postgres database, or with `both_databases` each kind in turn."""
    from topolens.migrations.upgrade import upgrade
    from topolens.models.database import engine

    kind = getattr(request, "param", "postgres")
    monkeypatch.setenv("TOPOLENS_HOME", str(tmp_path / "home"))
    if kind == "postgres":
        server, name = request.getfixturevalue("postgres"), request.getfixturevalue("template")
        monkeypatch.setenv("TOPOLENS_DATABASE_URL", url := server.new_database(name))
    else:
        monkeypatch.delenv("TOPOLENS_DATABASE_URL", raising=False)
        upgrade()
    used = engine()
    yield kind
    used.dispose()
    if kind == "postgres":
        server.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def redis(monkeypatch):
    require(shutil.which("redis-server"), "Redis")
    server = services.Redis()
    monkeypatch.setenv("TOPOLENS_REDIS_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def actor(database):
    """The owner, who is an admin."""
    from tests.factories import the_owner

    with the_owner() as owner:
        yield owner


@pytest.fixture
def project(actor):
    from tests.factories import make_project

    return make_project(actor)


@pytest.fixture
def client(actor):
    """The HTTP API, as the owner."""
    from tests.factories import client_of

    with client_of(actor) as made:
        yield made
