import gzip
import io
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolens import InputError
from topolens.analysis.influence import documents
from topolens.analysis.influence.documents import PASSAGE_CHARACTERS, Document, passages, read_documents
from topolens.analysis.influence.training_data import SOURCES, fetch_sample, source_for
from topolens.analysis.model_names import DEFAULT_CAUSAL

LINES = b'{"id": "a", "text": "Gr\\u00fc\\u00dfe.", "source": "wiki"}\n{"text": "Two \\ud83d."}\n'
READ = [Document("a", "Grüße.", "wiki"), Document("2", "Two ?.")]


def read(content, name="docs.jsonl"):
    return list(read_documents(io.BytesIO(content), name))


def test_plain_gzipped_and_windows_files_read_alike():
    assert read(LINES) == read(gzip.compress(LINES), "DOCS.JSON.GZ") == READ
    assert read(b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n") + b"\r\n") == READ


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (LINES + b"{oops\n", "a.jsonl", "Line 3 is not valid JSON"),
        (b'{"body": "x"}', "a.jsonl", "Line 1 has no “text”"),
        (b'{"text": 3}', "a.jsonl", "Line 1 has no “text”"),
        ('{"text": "ü"}'.encode("cp1252"), "a.jsonl", "not UTF-8"),
        (gzip.compress(LINES)[:-12], "a.gz", "cut off"),
        (LINES, "a.gz", "not a gzip file"),
    ],
)
def test_bad_files_name_their_fault(content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_LINE_BYTES", 20)
    with pytest.raises(InputError, match="Line 1 is longer"):
        read(LINES)


def test_reading_streams():
    stream = io.BytesIO(b"".join(json.dumps({"text": f"n {n}"}).encode() + b"\n" for n in range(50_000)))
    reader = read_documents(stream, "a.jsonl")
    assert next(reader).text == "n 0"
    assert stream.tell() < 50_000


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n", "猫" * 300, "x" * 460, " " * 500, "。"]), max_size=150)
)
def test_passages_are_short_and_lose_nothing(parts):
    text = "".join(parts)
    found = [passage.text for passage in passages([Document("d", text)])]
    assert all(each.strip() and len(each) <= PASSAGE_CHARACTERS for each in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_only_known_models_have_training_data():
    assert source_for(DEFAULT_CAUSAL + "@abc") == "fineweb-edu"
    assert source_for("allenai/OLMo-2-1124-7B") == "olmo-mix"
    assert source_for("gpt2") == "webtext"
    assert source_for("distilbert/distilgpt2") is source_for("someone/gpt2-tuned") is None


def test_samples_are_fetched(tmp_path, monkeypatch):
    def serve(key, address):
        monkeypatch.setitem(SOURCES, key, replace(SOURCES[key], address=address))

    (tmp_path / "a.json.gz").write_bytes(gzip.compress(LINES))
    pd.DataFrame({"id": ["a", "b"], "text": ["Grüße.", "B"], "url": "wiki"}).to_parquet(
        tmp_path / "a.parquet"
    )
    serve("fineweb-edu", str(tmp_path / "a.parquet"))
    assert list(fetch_sample("fineweb-edu", 1)) == READ[:1]
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        serve("olmo-mix", f"http://127.0.0.1:{server.server_port}/a.json.gz")
        assert list(fetch_sample("olmo-mix", 1)) == READ[:1]
        serve("webtext", f"http://127.0.0.1:{server.server_port}/gone.jsonl")
        with pytest.raises(InputError, match=r"WebText could not be fetched.*404"):
            list(fetch_sample("webtext", 1))
        server.shutdown()
