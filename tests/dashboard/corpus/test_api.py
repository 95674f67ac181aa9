import io
import json
from pathlib import Path

import numpy as np
import pytest

from tests.factories import both_databases, client_of, example_model, finish, make_corpus, make_member
from topolens.analysis.corpus import limits
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import load_cloud
from topolens.models.runs import runs

INPUTS = Path(__file__).parents[2] / "inputs"
OWN_NAMES = ("mine.csv", b"Utterance,Sense\nWe met [on] Friday,Time\n")


def send(client, project, route, file, options=None, **files):
    data = {"options": json.dumps(options)} if options else {}
    return client.post(f"/api/v1/projects/{project.id}/{route}", files={"file": file, **files}, data=data)


def sample(name):
    return name, (INPUTS / name).read_bytes()


@both_databases
def test_an_upload_keeps_the_file_and_its_corpus(client, actor, project):
    file = sample("title-and-semicolons.csv")
    made = send(client, project, "corpora", file).json()
    assert (made["status"], made["result"]["attributes"]) == ("done", {"focus": 3, "sense": 3})
    assert load_corpus(runs.get(actor, made["id"])).sentences[0] == "The café stays open until nine."
    upload, _corpus = client.get(f"/api/v1/runs/{made['id']}/lineage").json()
    assert client.get(f"/api/v1/runs/{upload['id']}/files/file").content == file[1]
    assert send(client, project, "corpora", file).json()["id"] == made["id"]


def test_a_refused_file_and_a_preview_store_nothing(client, actor, project):
    refused = send(client, project, "corpora", sample("short-row.conllu"))
    assert (refused.status_code, refused.json()["detail"]) == (422, "Line 3 has 9 columns, not 10.")
    assert send(client, project, "corpora/preview", sample("ranges.conllu")).json()["words"] == 7
    assert runs.search(actor, project.id) == []


def test_options_correct_the_columns(client, project):
    assert "No column is named" in send(client, project, "corpora", OWN_NAMES).json()["detail"]
    made = send(client, project, "corpora", OWN_NAMES, {"columns": {"Utterance": "sentence"}, "tag": True})
    assert list(made.json()["result"]["attributes"]) == ["focus", "sense", "upos", "lemma"]


def test_malformed_requests_say_what_is_expected(client, project):
    url = f"/api/v1/projects/{project.id}/corpora"
    for request, message in [
        ({"content": b"sentence\nHi\n"}, "curl -F file=@"),
        ({"files": {"corpus": OWN_NAMES}}, "“corpus” is unknown"),
        ({"files": {"file": OWN_NAMES}, "data": {"options": "tag"}}, "JSON object"),
        ({"files": {"file": OWN_NAMES}, "data": {"options": '{"format": "pdf"}'}}, "“format”"),
    ]:
        answer = client.post(url, **request)
        assert (answer.status_code, message in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize("states_its_length", [True, False])
def test_too_large_a_body_is_refused(client, project, monkeypatch, states_its_length):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + b"a " * 100_000
    answer = client.post(
        f"/api/v1/projects/{project.id}/staged",
        content=body if states_its_length else iter([body]),
        headers={"Content-Type": "multipart/form-data; boundary=x"},
    )
    assert (answer.status_code, "larger than the limit" in answer.text) == (422, True)


@pytest.mark.parametrize(("role", "status"), [("annotator", 403), (None, 404)])
def test_only_editors_upload(actor, project, role, status):
    with client_of(make_member(actor, project, role)) as client:
        for route in ("corpora", "corpora/preview", "vectors", "staged"):
            assert send(client, project, route, OWN_NAMES).status_code == status


def test_ready_made_vectors_get_a_graph(client, actor, project):
    vectors, file = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32), io.BytesIO()
    np.save(file, vectors)
    metadata = ("m.tsv", b"word\tkind\n" + b"in\ta\non\tb\n" * 20)
    made = send(client, project, "vectors", ("v.npy", file.getvalue()), metadata=metadata).json()
    run = runs.get(actor, made["id"])
    cloud = load_cloud(run, 0)
    np.testing.assert_array_equal(cloud.vectors, vectors)
    assert (cloud.model, cloud.tokens["kind"][:2].tolist()) == (None, ["a", "b"])
    [followed] = runs.search(actor, project.id, ["graph"], made_from=run.id)
    assert finish(actor, project, "graph", embedding=run.id, layer=0).id == followed.id

    again = finish(actor, project, "corpus", **runs.source(run, "corpus").parameters | {"name": "again.tsv"})
    assert load_corpus(again).tokens.equals(cloud.corpus.tokens)


def test_the_export_is_inert(client, actor, project):
    corpus = make_corpus(actor, project, *sample("markup.csv"))
    assert '"\'=SUM(A1:A2)"' in client.get(f"/api/v1/corpora/{corpus.id}/tokens.csv").text


def test_the_estimate_states_the_bytes_that_are_then_stored(client, actor, project):
    asked = {"corpus": make_corpus(actor, project).id, "model": example_model(), "layers": [1, 3]}
    estimate = client.post("/api/v1/estimates/embedding", json=asked).json()
    run = finish(actor, project, "embedding", **asked)
    stored = sum(len(client.get(f"/api/v1/runs/{run.id}/files/layer-{layer}").content) for layer in (1, 3))
    assert (estimate["tokens"], estimate["bytes"], estimate["refusal"]) == (
        run.result["tokens"],
        stored,
        None,
    )
