import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from sqlalchemy import select

from tests.factories import EXAMPLE, example_model
from tests.services import Process, until
from topolens.cli import main
from topolens.models.runs.tables import Run
from topolens.workers.delivery import worker_hosts
from topolens.workers.kind import LANES

ROOT = Path(__file__).parents[2]


def topolens(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def analyzed(file, *options):
    return json.loads(topolens("analyze", file, "--model", example_model(), "--json", *options).stdout)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_streusle_has_the_papers_token_count_and_a_second_call_reuses_the_runs(database, shared_data):
    report = analyzed(shared_data / "streusle-4.2-train.csv", "--where", "role")
    assert report["tokens"] == 4282
    assert [graph["layer"] for graph in report["graphs"]] == [1, 2, 3]
    assert set(report["graphs"][0]) == {
        "id",
        "layer",
        "eps",
        "nodes",
        "edges",
        "components",
        "coverage",
        "url",
    }
    assert analyzed(shared_data / "streusle-4.2-train.csv", "--where", "role") == report


def test_rq_workers_do_the_work_in_team_mode(actor, redis, monkeypatch):
    worker = Process("worker")
    try:
        until(lambda: all(map(worker_hosts, LANES)), what="the lanes")
        assert topolens("worker", "--check").exit_code == 0
        monkeypatch.setattr("topolens.workers.waiting.execute", lambda run_id: pytest.fail("ran it itself"))
        report = analyzed(EXAMPLE, "--layers", "1,3")
    finally:
        worker.stop()
    assert (report["tokens"], len(report["graphs"])) == (660, 2)
    assert set(actor.session.scalars(select(Run.attempt).filter_by(kind="graph"))) == {1}
    assert topolens("worker", "--check").exit_code == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--where", "role"], "no attribute “role”"),
        (["--layers", "9"], "no layer 9"),
        (["--layers", "a"], "“a”"),
    ],
)
def test_bad_input_is_named(database, options, cause):
    result = topolens("analyze", EXAMPLE, "--model", example_model(), *options)
    assert result.exit_code != 0
    assert cause in result.stderr


def test_any_kind_of_run_can_be_asked_for(actor):
    embedding = actor.session.get(Run, analyzed(EXAMPLE, "--layers", "1")["graphs"][0]["id"]).parameters[
        "embedding"
    ]
    printed = json.loads(
        topolens("run", "graph", f"embedding={embedding}", "layer=1", "kind=ball", "eps=3").stdout
    )
    assert (printed["result"]["eps"], printed["result"]["coverage"]) == (3, 1)
    assert "min_points (default 3)" in topolens("kinds").stdout


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=skipped)
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-compile", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    def listed(folder):
        return {
            Path(root, name).relative_to(folder)
            for root, _, names in os.walk(folder, followlinks=True)
            for name in names
        }

    assert listed(site / "topolens") == listed(source / "src" / "topolens")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "topolens"}
    shutil.rmtree(source)
    environment = os.environ | {"PYTHONPATH": str(site), "TOPOLENS_HOME": str(tmp_path / "home")}
    command = [site / "bin" / "topolens", "analyze", EXAMPLE, "--model", example_model(), "--json"]
    assert json.loads(subprocess.check_output(command, env=environment, cwd=tmp_path))["tokens"] == 660


def test_compose_publishes_only_the_web_port_and_has_no_default_password():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service for service in services.values())
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    for name in ("web", "worker"):
        command, *options = services[name]["command"]
        assert main.commands[command].make_context(command, options).params
