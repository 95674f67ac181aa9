import pytest

from tests.circuit_models import PROMPT, circuit_model, random_transcoder
from tests.factories import finish
from topolens.analysis.circuits import training
from topolens.analysis.circuits.published import save_transcoder
from topolens.errors import InputError
from topolens.models.circuits import checkpoints
from topolens.models.runs import runs


def test_a_circuit_is_tested_marked_exported_and_imported(actor, project, client):
    run = finish(actor, project, "circuit", model=circuit_model(), prompt=PROMPT)
    finish(actor, project, "feature_survey", circuit=run.id, tokens=2000)
    at = f"/api/v1/circuits/{run.id}"
    path = client.get(f"{at}/paths").json()[0]
    assert finish(actor, project, "intervention", circuit=run.id, nodes=path).result["nodes"] == path[1:-1]
    assert (
        finish(actor, project, "faithfulness_curve", circuit=run.id, contrast="The city of London is").result[
            "cpr"
        ]
        > 0
    )
    assert client.get(f"{at}/labels").json()[path[1]]["checks"][0]["name"] == "detection"
    assert client.post(f"{at}/targets", json={"nodes": ["9_9_9"]}).status_code == 422
    client.post(f"{at}/pins", json={"nodes": path[:2]})
    client.delete(f"{at}/pins", params={"node": path[0]})
    client.post(f"{at}/supernodes", json={"name": "a/b", "nodes": path[1:3]})
    assert "Ungroup" in client.post(f"{at}/supernodes", json={"name": "c", "nodes": path[1:2]}).text

    exported = client.get(f"{at}/neuronpedia.json")
    imported = client.post(
        f"/api/v1/projects/{project.id}/circuits", files={"file": ("g.json", exported.content)}
    )
    again = client.get(f"/api/v1/circuits/{imported.json()['id']}/neuronpedia.json").json()
    assert again == exported.json()
    assert (again["qParams"]["pinnedIds"], again["qParams"]["supernodes"]) == (
        path[1:2],
        [["a/b", *path[1:3]]],
    )
    assert (
        client.post(f"/api/v1/projects/{project.id}/circuits", files={"file": ("g.json", b"{")}).status_code
        == 422
    )
    assert len(runs.search(actor, project.id, ["imported_circuit"])) == 1


def test_a_stopped_training_goes_on_from_its_checkpoint(actor, project, monkeypatch):
    monkeypatch.setattr(training, "ROUND_WINDOWS", 64)
    monkeypatch.setattr(training, "HELD_OUT_WINDOWS", 16)
    asked, save, saved = {"model": circuit_model(), "steps": 40, "active": 8}, checkpoints.save, []

    def save_and_stop_once(run, state):
        save(run, state)
        saved.append(state)
        if len(saved) == 1:
            raise InputError("stopped")

    monkeypatch.setattr(checkpoints, "save", save_and_stop_once)
    with pytest.raises(InputError, match="stopped"):
        finish(actor, project, "transcoder", **asked)
    run = finish(actor, project, "transcoder", **asked)
    assert len(saved) == 2 and checkpoints.latest(run) is None
    assert run.result["nmse"] == training.train_transcoder(**asked).report["nmse"]


def test_a_published_transcoder_serves_its_own_model_only(actor, project, tmp_path):
    save_transcoder(random_transcoder(), tmp_path / "coder")
    coder = finish(
        actor, project, "published_transcoder", model=circuit_model(), name=str(tmp_path / "coder")
    )
    assert finish(
        actor, project, "circuit", model=circuit_model(), prompt=PROMPT, transcoder=coder.id
    ).result["nodes"]
    with pytest.raises(InputError, match="belongs to the model"):
        finish(actor, project, "circuit", model=circuit_model("llama"), prompt=PROMPT, transcoder=coder.id)
