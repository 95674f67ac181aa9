"""Every feature uses the same file names (`tables`, `kinds`, `pages`, `api`), so they are found by name."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def feature_modules(package: str, name: str) -> list[ModuleType]:
    """Import `package.<feature>.name` from each feature that has it."""
    features = sorted(
        found.name for found in pkgutil.iter_modules(import_module(package).__path__) if found.ispkg
    )
    paths = [f"{package}.{feature}.{name}" for feature in features]
    return [import_module(path) for path in paths if find_spec(path)]
