"""The manual's links, Python examples and commands. Tiny models stand in for those on the hub."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sqlalchemy import select

import topolens
from tests.circuit_models import circuit_model
from tests.factories import EXAMPLE
from tests.tiny_models import tiny_bert
from topolens.analysis import loading
from topolens.analysis.model_names import DEFAULT_CAUSAL, DEFAULT_ENCODER
from topolens.cli import main
from topolens.models.database import transaction
from topolens.models.runs.tables import Run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ELSEWHERE = ("serve", "worker", "replicate")  # these are only parsed here; other tests run them


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = (re.match(r"(?:\w+=\S+ )*topolens (.*)", line) for line in lines)
    return [shlex.split(each[1], comments=True) for each in found if each]


def pages_with(find):
    return pytest.mark.parametrize("page", [*filter(find, PAGES)], ids=lambda page: page.name)


@pytest.fixture(scope="module")
def deep_bert(tmp_path_factory):
    return tiny_bert(
        tmp_path_factory.mktemp("bert"), EXAMPLE.read_text(encoding="utf-8").splitlines(), layers=12
    )


@pytest.fixture
def desk(tmp_path, monkeypatch, deep_bert):
    """A folder with the files that the examples name."""
    fetch = loading.snapshot_download
    tiny = {
        DEFAULT_ENCODER: deep_bert,
        DEFAULT_CAUSAL: circuit_model("llama"),
        "openai-community/gpt2": circuit_model(),
    }
    monkeypatch.setattr(
        loading, "snapshot_download", lambda name, **more: tiny.get(name) or fetch(name, **more)
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / "workers").symlink_to(ROOT / "workers")
    table = pd.read_csv(EXAMPLE).groupby("sense").head(6)
    table.rename(columns={"sentence": "Utterance"}).to_excel("senses.xlsx", index=False)
    tokens = topolens.read_corpus(table.to_csv(index=False).encode(), name="a.csv", tag=True).tokens
    tokens = tokens.rename(columns={"sense": "role"})[["sentence_id", "word", "upos", "role"]]
    for name in ("train.csv", "dev.csv"):
        tokens.to_csv(name, index=False)
    tokens.head(40).to_csv("words.csv", index=False)
    np.save("vectors.npy", np.random.default_rng(0).normal(size=(40, 5)))
    sentences = (
        "".join(
            f"{at}\t{row.word}\t_\t{row.upos}\t_\t_\t_\t_\t_\t_\n"
            for at, row in enumerate(rows.itertuples(), 1)
        )
        for _id, rows in tokens.groupby("sentence_id")
    )
    Path("reviews.conllu").write_text("\n".join(sentences), encoding="utf-8")
    Path("documents.jsonl").write_text('{"text": "Paris has a tall tower."}\n')
    Path("lineage.prov.json").write_text("{}")


@pages_with(lambda page: True)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, desk):
    names = {"topolens": topolens}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    assert len(names) > 2


def filled(argument):
    """An id in capitals stands for the latest run of that kind, or for its project."""
    with transaction() as session:
        made = session.scalars(select(Run).order_by(Run.created_at)).all()
    ids = {f"{run.kind.upper()}_ID": run.id for run in made} | {"PROJECT_ID": made[0].project_id}
    return re.sub(r"[A-Z_]+_ID", lambda found: ids[found[0]], argument)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pages_with(commands)
def test_commands_run(page, desk, database, monkeypatch):
    assert CliRunner().invoke(main, ["import-corpus", "train.csv"]).exit_code == 0
    for name, *arguments in commands(page):
        if name in ELSEWHERE:
            assert (
                main.commands[name]
                .make_context(name, arguments, resilient_parsing=name == "replicate")
                .params
            )
            continue
        if name == "restore":
            monkeypatch.setenv("TOPOLENS_HOME", "restored")
            arguments = [name, *arguments]
        else:
            arguments = [name, *map(filled, arguments)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, (arguments, result.output)
