"""Settings, read from the environment at each use."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_data_path

DEFAULT_PORT = 8050
LANE_SCRATCH = "_TOPOLENS_LANE_SCRATCH"  # set by a worker for its lanes


def home() -> Path:
    folder = Path(os.environ.get("TOPOLENS_HOME") or user_data_path("topolens")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def scratch() -> TemporaryDirectory[str]:
    """Under `home`, as the system's own folder is often in memory and a model takes gigabytes."""
    return TemporaryDirectory(dir=os.environ.get(LANE_SCRATCH) or home(), prefix="scratch-")


def database_url() -> str:
    url = os.environ.get("TOPOLENS_DATABASE_URL") or f"sqlite:///{home() / 'topolens.db'}"
    scheme, separator, rest = url.partition("://")
    return f"postgresql+psycopg://{rest}" if separator and scheme in ("postgres", "postgresql") else url


def redis_url() -> str | None:
    return os.environ.get("TOPOLENS_REDIS_URL") or None


def run_seconds() -> float | None:
    return float(os.environ.get("TOPOLENS_RUN_SECONDS") or 0) or None


def wants_example() -> bool:
    return os.environ.get("TOPOLENS_EXAMPLE") != "0"


def public_url() -> str | None:
    return os.environ.get("TOPOLENS_PUBLIC_URL", "").rstrip("/") or None


def base_url() -> str:
    """Where printed links point: the public address, else wherever the server last listened."""
    remembered = home() / "address"
    return public_url() or (
        remembered.read_text() if remembered.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    )


def remember_address(url: str) -> None:
    (home() / "address").write_text(url)
