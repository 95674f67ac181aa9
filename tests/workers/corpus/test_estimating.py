import json
import shutil
from types import SimpleNamespace

import pytest

from tests.factories import both_databases, example_model, make_corpus
from topolens.errors import InputError
from topolens.models.runs import runs
from topolens.workers.corpus.estimating import FIRST_GUESS_FLOPS, estimate_for
from topolens.workers.corpus.layers import layers_text, parse_layers
from topolens.workers.submit import submit
from topolens.workers.waiting import wait

BERT = {"num_hidden_layers": 12, "hidden_size": 768, "intermediate_size": 3072}


@pytest.fixture
def bert(tmp_path):
    (tmp_path / "bert").mkdir()
    (tmp_path / "bert" / "config.json").write_text(json.dumps(BERT))
    return str(tmp_path / "bert")


@both_databases
def test_the_largest_corpus_of_the_paper_is_refused_where_it_cannot_fit(actor, project, bert, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=25e9))
    corpus = make_corpus(actor, project, "large.csv", b"sentence\n" + (b"go " * 100 + b"\n") * 8000)
    asked = {"corpus": corpus.id, "model": bert, "layers": list(range(13))}
    with pytest.raises(InputError, match=r"need 31\.9 GB"):
        submit(actor, project.id, "embedding", asked)
    assert runs.search(actor, project.id, ["embedding"]) == []
    assert estimate_for(actor, asked | {"layers": [12]}).refusal is None


def test_the_worker_checks_again(actor, project, monkeypatch):
    asked = {"corpus": make_corpus(actor, project).id, "model": example_model()}
    run = submit(actor, project.id, "embedding", asked)
    monkeypatch.setenv("TOPOLENS_MAX_EMBEDDING_GB", "0.0001")
    with pytest.raises(InputError, match="TOPOLENS_MAX_EMBEDDING_GB"):
        wait([run])


def test_time_follows_the_last_layer_and_the_speed_seen_here(actor, project, bert):
    asked = {"corpus": make_corpus(actor, project).id, "model": bert}
    whole = estimate_for(actor, asked).seconds
    assert estimate_for(actor, asked | {"layers": [1, 3]}).seconds == pytest.approx(whole / 4)
    earlier = submit(actor, project.id, "embedding", asked)
    earlier.status, earlier.result = "done", {"seconds": 10, "flops": 100 * FIRST_GUESS_FLOPS}
    assert estimate_for(actor, asked).seconds == pytest.approx(whole / 10)


def test_a_missing_layer_or_model_shows_before_the_run(actor, project, bert, tmp_path):
    asked = {"corpus": make_corpus(actor, project).id, "model": bert}
    with pytest.raises(InputError, match="no layer 13"):
        estimate_for(actor, asked | {"layers": [13]})
    assert "unknown" in str(estimate_for(actor, asked | {"model": str(tmp_path)}))


def test_layers_as_people_type_them():
    assert (
        parse_layers("12, 1 4;9 - 11")
        == parse_layers(layers_text([1, 4, 9, 10, 11, 12]))
        == [1, 4, 9, 10, 11, 12]
    )
    assert parse_layers(" All ") is parse_layers(None) is None
    for typed in ("last", "-1", "4-2", "1.5", ","):
        with pytest.raises(InputError, match="list of layers"):
            parse_layers(typed)
