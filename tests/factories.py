"""Rows and runs for tests. Each factory commits."""

import tempfile
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

import pytest
from starlette.testclient import TestClient

from topolens.models.database import transaction
from topolens.models.team import accounts, projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Membership, User
from topolens.workers.corpus.importing import import_corpus
from topolens.workers.submit import submit
from topolens.workers.waiting import wait

both_databases = pytest.mark.parametrize("database", ["postgres", "sqlite"], indirect=True)

EXAMPLE = files("topolens.workers.examples") / "ambiguous-words.csv"
_scratch = tempfile.TemporaryDirectory()


@contextmanager
def the_owner():
    with transaction() as session:
        owner = Actor(session, accounts.owner(session))
        session.commit()
        yield owner


def make_project(actor, name="Study"):
    project = projects.create(actor, name)
    actor.session.commit()
    return project


def make_member(actor, project, role, login=None):
    """Another user, in the actor's session, with this role in the project; with None, in no project."""
    user = User(login=login or role or "outsider", name=(login or role or "outsider").title())
    actor.session.add(Membership(user=user, project_id=project.id, role=role) if role else user)
    actor.session.commit()
    return Actor(actor.session, user)


def secret_of(actor, kind):
    secret = accounts.issue(actor.session, actor.user.id, kind)
    actor.session.commit()
    return secret


def client_of(actor, **options):
    """Enter it with `with`. With None it is signed out."""
    from topolens.dashboard.app import create_app

    headers = {"Authorization": f"Bearer {secret_of(actor, 'token')}"} if actor else {}
    return TestClient(create_app(), "http://127.0.0.1", headers=headers, follow_redirects=False, **options)


@cache
def example_model():
    """A tiny BERT that knows the example's words."""
    from tests.tiny_models import tiny_bert

    return tiny_bert(_scratch.name, texts=EXAMPLE.read_text(encoding="utf-8").splitlines(), layers=3)


def finish(actor, project, kind, **values):
    """Ask for a run and execute it in this process."""
    [run] = wait([submit(actor, project.id, kind, values)])
    actor.session.expire_all()
    return run


def make_corpus(actor, project, name="ambiguous-words.csv", data=None):
    run = import_corpus(actor, project.id, name, data or EXAMPLE.read_bytes())
    actor.session.commit()
    return run


def make_graph(actor, project, layer=3, corpus=None, **settings):
    """A graph of the example corpus, embedded by a tiny model in layers 1 to 3."""
    corpus = corpus or make_corpus(actor, project)
    embedding = finish(actor, project, "embedding", corpus=corpus.id, model=example_model())
    return finish(actor, project, "graph", embedding=embedding.id, layer=layer, **settings)
