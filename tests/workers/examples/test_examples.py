from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from topolens import InputError
from topolens.models.corpus.stored import load_corpus
from topolens.models.runs import runs
from topolens.models.team import projects
from topolens.workers.examples import ambiguous_words, streusle
from topolens.workers.submit import retry
from topolens.workers.waiting import wait


def test_the_first_example_is_made_once(actor):
    ambiguous_words.start(actor)
    ambiguous_words.start(actor)
    [membership] = projects.memberships(actor)
    embedding, corpus, _upload = runs.search(actor, membership.project_id)
    assert embedding.status == "queued"
    assert len(set(load_corpus(corpus).sentences)) == len(load_corpus(corpus).select("sense")) >= 600


def test_streusle_is_fetched_and_a_failed_fetch_can_be_retried(actor, shared_data, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=shared_data)) as mirror:
        Thread(target=mirror.serve_forever, daemon=True).start()
        monkeypatch.setenv("TOPOLENS_STREUSLE_URL", f"http://127.0.0.1:{mirror.server_port}/absent")
        embedding, corpus, _download = runs.search(actor, streusle.start(actor).id)
        with pytest.raises(InputError, match=r"could not be fetched.*404"):
            wait([embedding])
        monkeypatch.setenv(
            "TOPOLENS_STREUSLE_URL", f"http://127.0.0.1:{mirror.server_port}/streusle-4.2-dev.conllulex"
        )
        actor.session.expire_all()
        retry(actor, embedding.id)
        [corpus] = wait([corpus])
        mirror.shutdown()
    assert len(load_corpus(corpus).select("role")) == 433
