from tests.factories import client_of, make_corpus, make_graph
from topolens.dashboard.guard import LANGUAGE_COOKIE
from topolens.i18n import reworded, speaking
from topolens.models.schema import all_tables
from topolens.models.targets.tables import Target
from topolens.workers.execute import execute

GERMAN = {"Accept-Language": "de-DE,de;q=0.9,en;q=0.8"}


def test_a_chosen_language_beats_the_browsers(database):
    with client_of(None) as visitor:
        assert "Sign in" in visitor.get("/sign-in").text
        assert "Anmelden" in visitor.get("/sign-in", headers=GERMAN).text
        assert "Melden Sie sich an" in visitor.get("/api/v1/me", headers=GERMAN).json()["detail"]
        for chosen, shown in (("en", "en"), ("unknown", "de")):
            visitor.cookies.set(LANGUAGE_COOKIE, chosen)
            assert f'<html lang="{shown}">' in visitor.get("/sign-in", headers=GERMAN).text


def test_one_failed_run_is_explained_to_each_reader_in_their_language(actor, project, client, tmp_path):
    asked = {"corpus": make_corpus(actor, project).id, "model": str(tmp_path)}
    run = client.post(f"/api/v1/projects/{project.id}/runs/embedding", json=asked).json()
    execute(run["id"])
    address = f"/api/v1/runs/{run['id']}"
    assert client.get(address, headers=GERMAN).json()["message"].startswith("Das Modell „")
    assert client.get(address).json()["message"].startswith("The model “")


def test_a_selection_is_named_in_each_readers_language_whoever_made_it(actor, project, client):
    tokens = f"/api/v1/embeddings/{make_graph(actor, project).parameters['embedding']}/targets"
    made = client.post(tokens, json={"tokens": list(range(1200))}, headers=GERMAN).json()
    assert made["label"].startswith("Menge mit 1.200 Tokens: ")
    assert client.get(f"/api/v1/targets/{made['id']}").json()["label"].startswith("Set of 1,200 tokens: ")


def test_a_label_that_is_not_a_selections_stays_as_it_was_written():
    all_tables()
    with speaking("de"):
        assert reworded("Save note") != Target(kind="view", stored_label="Save note").label == "Save note"
