import ast
import subprocess
import sys
from pathlib import Path

import topolens

LAYERS = ["analysis", "models", "workers", "dashboard"]
ROOT = Path(__file__).parents[1]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def loaded_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split())


def test_imports_run_one_way():
    for number, layer in enumerate(LAYERS):
        banned = [f"topolens.{above}" for above in LAYERS[number + 1 :]]
        banned += ["sqlalchemy", "dash", "rq"] * (layer == "analysis")
        for path in (ROOT / layer).rglob("*.py"):
            wrong = [
                name
                for name in imported_by(path)
                if f"{name}.".startswith(tuple(f"{each}." for each in banned))
            ]
            assert not wrong, path


def test_the_web_process_never_imports_torch():
    assert not {"torch", "transformers"} & loaded_after(
        "from topolens.dashboard.app import create_app; create_app()"
    )


def test_help_imports_nothing_heavy():
    assert not {"numpy", "pydantic", "sqlalchemy"} & loaded_after("import topolens.cli")


def test_every_public_name_exists():
    assert all(callable(getattr(topolens, name)) for name in topolens.__all__)
