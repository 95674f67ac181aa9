import gzip
import io
import json
from random import Random

import pytest
from click.testing import CliRunner

from tests.factories import make_corpus
from topolens.analysis.influence import size
from topolens.analysis.influence.documents import read_documents
from topolens.cli import main
from topolens.errors import InputError
from topolens.models.influence.stored import open_upload
from topolens.models.runs import runs
from topolens.workers.influence import estimating
from topolens.workers.influence.uploading import estimate_file
from topolens.workers.submit import record, submit
from topolens.workers.waiting import wait


def lines(count):
    random = Random(0)
    texts = (f"Item {random.getrandbits(99)} is here. " * random.randint(1, 30) for _ in range(count))
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def stored(actor, project, name, *chunks):
    described, length = {"name": name, "sha256": name}, sum(map(len, chunks))
    upload = record(actor, project.id, "upload", described, {"bytes": length}, {"file": chunks})
    actor.session.commit()
    return upload


@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.json.gz", gzip.compress)])
def test_a_long_file_is_judged_by_its_start(name, pack, monkeypatch):
    monkeypatch.setattr(size, "SAMPLE_CHARACTERS", 2_000_000)
    data = pack(lines(12_000))
    file, exact = io.BytesIO(data), size.size_of(read_documents(io.BytesIO(data), name))
    assert size.size_of_file(file, name, len(data)).passages == pytest.approx(exact.passages, rel=0.25)
    assert file.tell() < len(data) / 2


def test_estimates_over_http(actor, project, client):
    corpus = make_corpus(actor, project, "a.txt", b"Paris is big. So is Rome.")
    small = client.post("/api/v1/estimates/collection", json={"corpus": corpus.id}).json()
    assert (small["passages"], small["large"], small["refusal"]) == (2, False, None)
    asked = {"training_data": "webtext", "documents": 100_000}
    large = client.post("/api/v1/estimates/collection", json=asked).json()
    assert large["large"]
    assert "hours and stores 1.6 GB" in large["text"]
    sent = client.post(
        f"/api/v1/projects/{project.id}/collections/estimate",
        files={"file": ("a.jsonl", b'{"text": "One."}')},
    )
    assert sent.json()["passages"] == 1
    assert not runs.search(actor, project.id, ["collection"])


@pytest.mark.parametrize(
    ("room", "value", "cause"),
    [("MAX_PASSAGES", 9, "limit is 9"), ("free_disk", lambda: 999, "disk"), ("memory_bytes", int, "memory")],
)
def test_what_cannot_fit_is_refused_and_not_stored(actor, project, client, monkeypatch, room, value, cause):
    monkeypatch.setattr(estimating if room.isupper() else estimating.costs, room, value)
    sent = client.post(f"/api/v1/projects/{project.id}/collections", files={"file": ("a.jsonl", lines(20))})
    assert (sent.status_code, runs.search(actor, project.id)) == (422, [])
    assert cause in sent.text
    with pytest.raises(InputError, match=cause):
        submit(actor, project.id, "collection", {"training_data": "webtext"})


def test_the_worker_counts_a_file_whose_start_misleads(actor, project, monkeypatch):
    monkeypatch.setattr(size, "SAMPLE_CHARACTERS", 1)
    monkeypatch.setattr(estimating, "MAX_PASSAGES", 9)
    start = json.dumps({"text": "One.", "metadata": " " * 50_000}).encode() + b"\n"
    upload = stored(actor, project, "a.jsonl", start + lines(20))
    run = submit(actor, project.id, "collection", {"file": upload.id})
    with pytest.raises(InputError, match="limit is 9"):
        wait([run])


def test_a_stored_file_is_read_across_its_chunks(actor, project):
    data = gzip.compress(lines(50))
    upload = stored(actor, project, "a.gz", data[:1], data[1:700], data[700:])
    assert list(read_documents(open_upload(upload), "a.gz")) == list(read_documents(io.BytesIO(data), "a.gz"))


def test_documents_from_the_command_line(actor, project, tmp_path):
    def topolens(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False).stdout

    (file := tmp_path / "a.jsonl").write_text('{"text": "Bread rises."}\n{"text": "Paris has a tower."}')
    with file.open("rb") as stream:
        assert topolens("import-documents", file, "--estimate").strip() == estimate_file("a", stream).text
    assert not runs.search(actor, project.id)
    collection = json.loads(topolens("import-documents", file, "--project", project.id))["id"]
    found = json.loads(topolens("run", "influence", f"collection={collection}", "prompt=The Eiffel Tower"))
    assert found["result"]["matches"][0]["passage"]["text"] == "Paris has a tower."
