import json

import numpy as np
import pytest
from click.testing import CliRunner

from tests.factories import example_model
from topolens.cli import main
from topolens.models.runs import runs


@pytest.fixture
def topolens(project):
    return lambda *arguments: CliRunner().invoke(main, [*map(str, arguments), "--project", project.id])


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.csv").write_text("Utterance,Target\nWe met on Friday,on\nOn and on,on\nGo in,in\n")
    return tmp_path / "mine.csv"


def test_preview_correct_and_import(topolens, actor, project, file):
    failed = topolens("import-corpus", file, "--preview")
    assert (failed.exit_code, "'utterance': attribute" in failed.stdout) == (1, True)
    columns = ["--column", "Utterance=sentence", "--column", "Target=focus"]
    assert "Line 3: “on” occurs 2 times" in topolens("import-corpus", file, *columns).stderr
    assert (
        "We met [on] Friday"
        in topolens("import-corpus", file, *columns, "--keep-unclear", "--preview").stdout
    )
    assert runs.search(actor, project.id) == []

    done = topolens("import-corpus", file, *columns, "--keep-unclear", "--json")
    assert json.loads(done.stdout)["result"]["attributes"] == {"focus": 2}
    assert "Line 3" in done.stderr


def test_analyze_takes_the_same_options(topolens, file):
    options = ["--column", "Utterance=sentence", "--tag", "--where", "upos=ADP", "--layers", "2-3", "--json"]
    found = json.loads(topolens("analyze", file, "--model", example_model(), *options).stdout)
    assert (found["tokens"], [graph["layer"] for graph in found["graphs"]]) == (4, [2, 3])


def test_importing_vectors_builds_their_graph(topolens, actor, project, tmp_path):
    np.save(tmp_path / "v.npy", np.random.default_rng(0).normal(size=(30, 4)))
    assert "30 of 4 dimensions" in topolens("import-vectors", tmp_path / "v.npy").stdout
    assert [run.status for run in runs.search(actor, project.id, ["graph"])] == ["done"]
