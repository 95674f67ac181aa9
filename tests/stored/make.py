"""Store one small study as this version's SQLite backup, Postgres dump and bundle.

    python -m tests.stored.make NAME

Run it once for each release that changes a format. The folders that are there already must never change.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def as_hub_model(folder, name):
    """Put a model in the hub's cache, so that its runs name no folder of this machine."""
    cached, commit = Path(os.environ["HF_HUB_CACHE"], f"models--{name.replace('/', '--')}"), "0" * 40
    shutil.copytree(folder, cached / "snapshots" / commit, dirs_exist_ok=True)
    (cached / "refs").mkdir(exist_ok=True)
    (cached / "refs" / "main").write_text(commit)
    return name


def fill(actor):
    from tests.circuit_models import circuit_model
    from tests.factories import EXAMPLE, finish, make_corpus, make_project
    from tests.stored.contents import PASSWORD
    from tests.study import make_study
    from tests.tiny_models import tiny_bert
    from topolens.models.boards import boards, links
    from topolens.models.runs import runs
    from topolens.models.sessions import results
    from topolens.models.team import passwords
    from topolens.workers.provenance.reproducing import reproduce
    from topolens.workers.waiting import wait

    project, lines = make_project(actor), EXAMPLE.read_text(encoding="utf-8").splitlines()[::8]
    with tempfile.TemporaryDirectory() as folder:
        encoder = as_hub_model(tiny_bert(folder, lines, width=8), "example/tiny-bert")
    causal = {"model": as_hub_model(circuit_model(), "example/tiny-gpt2"), "prompt": "The cat sat"}
    corpus = make_corpus(actor, project, data="\n".join(lines).encode())
    embedding = finish(actor, project, "embedding", corpus=corpus.id, model=encoder)
    study = make_study(
        actor, project, finish(actor, project, "graph", embedding=embedding.id, layer=2, intervals=4)
    )
    results.publish(actor, study.session.id)
    finish(actor, project, "projection", embedding=study.embedding.id, layer=2)
    finish(actor, project, "tuning", corpus=corpus.id, label="sense", model=encoder, epochs=1)
    finish(actor, project, "attribution", **causal, steps=2, new_tokens=2)
    circuit = finish(actor, project, "circuit", **causal)
    finish(actor, project, "intervention", circuit=circuit.id, top=2)
    boards.pin(actor, study.board.id, study.cited)
    reproduce(actor, study.graph)
    wait(runs.search(actor, project.id, reruns=True))
    passwords.store(actor.session, study.colleague.user.id, passwords.hashed(PASSWORD))
    secret = links.create(actor, study.board.id, None)[1]
    actor.session.commit()
    return project, {"login": study.colleague.user.login, "link": f"/shared/{secret}"}


def store(folder, name):
    from tests.factories import the_owner
    from tests.stored.contents import contents
    from topolens.migrations.upgrade import upgrade
    from topolens.models.keeping.backups import back_up
    from topolens.models.keeping.exporting import export_project

    upgrade()
    with the_owner() as actor:
        project, access = fill(actor)
        expected = {name: access | {"contents": (held := contents(actor, project.id))}}
        back_up(folder / name)
        if name == "sqlite.backup":
            with (folder / "project.topolens").open("wb") as file:
                export_project(actor, project.id, file)
            expected["project.topolens"] = {"contents": held}
    return expected


def main(name):
    from tests.services import Postgres

    (folder := HERE / name).mkdir()
    expected, postgres = store(folder, "sqlite.backup"), Postgres()
    try:
        os.environ["TOPOLENS_DATABASE_URL"] = postgres.new_database()
        expected |= store(folder, "postgres.backup")
    finally:
        postgres.close()
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for variable in [each for each in os.environ if each.startswith("TOPOLENS_")]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as scratch:
        # The hub's client reads these as it is imported, so the imports above wait in their functions.
        os.environ.update(TOPOLENS_HOME=scratch, HF_HUB_CACHE=f"{scratch}/hub", HF_HUB_OFFLINE="1")
        main(sys.argv[1])
