import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import delete, select, update

import topolens
from tests.factories import both_databases, client_of, finish, make_corpus, make_member, make_project
from tests.tuning_data import QUICK, base_model, corpus, table
from topolens import settings
from topolens.analysis.loading import load_model
from topolens.analysis.tuning.training import Trainer
from topolens.cli import main
from topolens.errors import InputError, NotFoundError
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import load_cloud, load_graph
from topolens.models.runs import approved_models, files, runs
from topolens.models.runs.tables import Chunk
from topolens.models.team.actor import acting_as
from topolens.models.tuning import checkpoints
from topolens.workers.corpus import estimating
from topolens.workers.corpus.estimating import model_shape
from topolens.workers.execute import execute
from topolens.workers.submit import retry, submit
from topolens.workers.tuning import exploring
from topolens.workers.tuning.estimating import cost_of
from topolens.workers.tuning.kinds import TuningParameters, task_of
from topolens.workers.waiting import wait


@pytest.fixture
def asked(actor, project):
    return {"corpus": make_corpus(actor, project, "senses.csv", table()).id, "model": base_model(), **QUICK}


@pytest.fixture
def tuning(actor, project, asked):
    return finish(actor, project, "tuning", **asked, epochs=2, held_out=0.25)


def stored_names(actor, run):
    return set(actor.session.scalars(select(Chunk.name).filter_by(run_id=run.id)))


@both_databases
def test_a_cancelled_run_resumes_to_the_weights_of_an_unbroken_one(
    actor, project, asked, monkeypatch, tmp_path
):
    run = submit(actor, project.id, "tuning", asked | {"epochs": 3, "held_out": 0})
    learn, steps = Trainer.learn, []

    def learn_and_cancel(trainer, windows):
        steps.append(trainer.step)
        if len(steps) == 11:
            with acting_as(actor.user.id) as someone:
                runs.cancel(someone, run.id)
        learn(trainer, windows)

    monkeypatch.setattr(Trainer, "learn", learn_and_cancel)
    execute(run.id)
    actor.session.expire_all()
    assert run.status == "cancelled"
    before = len(steps)
    [done] = wait([retry(actor, run.id)])
    assert steps[before:] == list(range(8, 24))
    unbroken = topolens.finetune(corpus(), base_model(), epochs=3, out=tmp_path / "out", **QUICK)
    assert files.read(done, "epoch-3.model.safetensors") == (unbroken / "model.safetensors").read_bytes()
    assert {name.partition(".")[0] for name in stored_names(actor, done)} == {
        "split",
        "epoch-1",
        "epoch-2",
        "epoch-3",
    }
    assert done.result["training"]["epoch"][-1] == 3 and len(done.result["training"]["loss"]) == 24


def test_each_epoch_is_a_model_with_the_tuning_in_its_lineage(actor, project, asked, tuning):
    editor = make_member(actor, project, "editor")
    values = {"corpus": asked["corpus"], "where": "role", "layers": [2]}
    base, *epochs = (
        finish(editor, project, "embedding", model=name, **values)
        for name in [base_model(), *(f"run:{tuning.id}@epoch-{epoch}" for epoch in range(3))]
    )
    start, first, last = (load_cloud(each, 2).vectors for each in epochs)
    assert np.array_equal(load_cloud(base, 2).vectors, start)
    assert not np.allclose(start, first, atol=0.01) and not np.allclose(first, last, atol=0.01)
    assert (epochs[2].model, epochs[2].model_revision) == (f"run:{tuning.id}", "epoch-2")
    assert tuning.id in [each.id for each in runs.lineage(actor.session, epochs[1])]
    assert finish(actor, project, "embedding", model=f"run:{tuning.id}", **values).id == epochs[2].id
    assert not any(name.startswith("run:") for name in approved_models.names(actor))


def test_a_model_stays_within_its_project(actor, project, tuning):
    other = make_project(actor, "Other")
    values = {"corpus": make_corpus(actor, other).id, "model": f"run:{tuning.id}"}
    with pytest.raises(InputError, match="its own project"):
        submit(actor, other.id, "embedding", values)
    with pytest.raises(NotFoundError):
        submit(make_member(actor, other, "editor"), other.id, "embedding", values)
    with checkpoints.usable_in(other.id), pytest.raises(InputError, match="missing from this project"):
        load_model(values["model"])
    with pytest.raises(InputError, match="kept in a workspace"):
        load_model(values["model"])
    for name, cause in [
        (f"run:{tuning.id}@epoch-3", "no checkpoint for epoch 3"),
        ("run:../x", "does not name"),
    ]:
        with pytest.raises(InputError, match=cause):
            submit(actor, other.id, "embedding", values | {"model": name})


def test_predictions_and_held_out_tokens_reach_the_graph(actor, project, tuning):
    [embedding] = wait([exploring.explore(actor, tuning, [2])])
    tokens = load_cloud(embedding, 2).corpus.tokens
    held_out = tokens[tokens["split"] == "held-out"]
    assert (len(held_out), embedding.result["tokens"]) == (16, 48)
    assert (held_out["prediction"] == "right").mean() == tuning.result["validation"][-1]["accuracy"]
    assert len(runs.search(actor, project.id, ["embedding"])) == 3
    graph = finish(actor, project, "graph", embedding=embedding.id, layer=2, intervals=1, lens="l2", eps=1.0)
    assert exploring.attachment(actor, tuning, graph, start=False) is None
    [attached] = wait([exploring.attachment(actor, tuning, graph, start=True)])
    with checkpoints.usable_in(project.id):
        vectors = topolens.embed(corpus(), f"run:{tuning.id}", [2], "*")[2].vectors
    nodes = load_graph(graph).nodes
    expected = []
    for token in held_out.index:
        gaps = [
            np.linalg.norm(load_cloud(embedding, 2).vectors[rows] - vectors[token], axis=1).min()
            for rows in nodes
        ]
        expected += [[token, np.argmin(gaps)]] * int(min(gaps) <= 1.0)
    assert files.read_arrays(attached, "attached")["places"].tolist() == expected != []


def test_a_validation_corpus_is_marked_as_held_out(actor, project, asked):
    unseen = make_corpus(actor, project, "unseen.csv", table(["she danced"]))
    tuning = finish(actor, project, "tuning", **asked, epochs=1, validation=unseen.id)
    assert (tuning.result["training_tokens"], tuning.result["validation_tokens"]) == (64, 4)
    kind, values = exploring.prediction(tuning, unseen.id)
    assert set(load_corpus(finish(actor, project, kind, **values)).tokens["split"].dropna()) == {"held-out"}


def test_a_missing_checkpoint_fails_the_run(actor, project, asked, tuning):
    actor.session.execute(delete(Chunk).filter_by(run_id=tuning.id, name="epoch-1.model.safetensors"))
    with pytest.raises(InputError, match=r"checkpoint .*epoch-1” is missing"):
        finish(actor, project, "embedding", corpus=asked["corpus"], model=f"run:{tuning.id}@epoch-1")
    assert not list((settings.home() / "checkpoints").iterdir())


def test_a_checkpoint_cannot_point_at_other_files(actor, tuning, tmp_path):
    planted = {
        "config.json": {
            "transformers_weights": "other.safetensors",
            "attn_implementation": "a/b",
            "tuned_from": "c/d",
        },
        "tokenizer_config.json": {"vocab": "other.txt", "tokenizer_file": "other.json"},
    }
    own = {name: json.loads(files.read(tuning, f"epoch-1.{name}")) for name in planted}
    for name, keys in planted.items():
        chunk = update(Chunk).filter_by(run_id=tuning.id, name=f"epoch-1.{name}")
        actor.session.execute(chunk.values(data=json.dumps(own[name] | keys).encode()))
    listed = tuning.result["checkpoints"]["1"]
    tuning.result = tuning.result | {"checkpoints": {"1": [*listed, "adapter_config.json", "../outside"]}}
    actor.session.commit()
    (folder := tmp_path / "unpacked").mkdir()
    checkpoints.write_folder(tuning, 1, folder)
    assert sorted(path.name for path in folder.iterdir()) == listed
    assert {name: json.loads((folder / name).read_text()) for name in planted} == own


def test_a_changed_starting_folder_is_not_taken_for_epoch_0(actor, project, asked, tmp_path):
    folder = shutil.copytree(base_model(), tmp_path / "base")
    tuning = finish(actor, project, "tuning", **asked | {"model": str(folder)}, epochs=1)
    (folder / "model.safetensors").touch()
    with pytest.raises(InputError, match="has since changed"):
        finish(actor, project, "embedding", corpus=asked["corpus"], model=f"run:{tuning.id}@epoch-0")


def test_a_wrong_label_is_refused_at_once(actor, project, asked):
    with pytest.raises(InputError, match="no attribute “sense”"):
        submit(actor, project.id, "tuning", asked | {"label": "sense"})


def test_the_estimate_of_storage_is_close_to_what_is_stored(actor, asked, tuning):
    parameters = TuningParameters(**tuning.parameters)
    task = task_of(parameters, runs.inputs(actor.session, tuning))
    weights = sum(len(files.read(tuning, f"epoch-{epoch}.model.safetensors")) for epoch in (1, 2))
    alone, mapped = (cost_of(task, model_shape(base_model()), 2, each) for each in (False, True))
    assert 0.75 * weights < alone.kept <= weights  # a tiny model has relatively many positions and biases
    [embedding] = wait([exploring.explore(actor, tuning, every_epoch=False)])
    assert mapped.kept - alone.kept == 3 * sum(
        load_cloud(embedding, layer).vectors.nbytes for layer in (1, 2)
    )


@pytest.mark.parametrize(("room", "cause"), [("free_disk", "of disk"), ("memory_bytes", "of memory")])
def test_a_new_run_that_cannot_fit_is_refused(actor, project, asked, monkeypatch, room, cause):
    begun = submit(actor, project.id, "tuning", asked)
    monkeypatch.setattr(estimating, room, lambda: 1000)
    with pytest.raises(InputError, match=cause):
        submit(actor, project.id, "tuning", asked | {"epochs": 4})
    assert submit(actor, project.id, "tuning", asked).id == begun.id


def test_members_download_a_folder_that_loads(actor, project, tuning, tmp_path):
    with client_of(make_member(actor, project, "viewer")) as client:
        zipfile.ZipFile(io.BytesIO(client.get(f"/api/v1/runs/{tuning.id}/model?epoch=1").content)).extractall(
            tmp_path
        )
        assert [client.get(f"/api/v1/runs/{tuning.id}/model?epoch={n}").status_code for n in (0, 3)] == [
            422,
            422,
        ]
    config = load_model(tmp_path / f"model-{tuning.id}-epoch-1", "tokens").network.config
    assert config.id2label == {0: "Place", 1: "Time"}
    with client_of(make_member(actor, project, None)) as client:
        assert client.get(f"/api/v1/runs/{tuning.id}/model").status_code == 404


def test_the_command_trains_and_writes_a_folder(database, tmp_path):
    (file := tmp_path / "senses.csv").write_bytes(table())
    options = ["--label", "Role", "--model", base_model(), "--epochs", "1", "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(main, ["finetune", str(file), *options], catch_exceptions=False)
    assert "epoch 1: " in result.output and "/tuning/" in result.output
    assert "It takes under a minute" in result.output
    assert load_model(tmp_path / "out", "tokens").network.config.num_labels == 2
