import gzip

import numpy as np
import pytest

from tests.causal_models import causal_model
from tests.factories import both_databases, finish, make_corpus, make_member
from tests.llm_stub import StubServer
from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.functions.placing import place_prompt
from topolens.analysis.influence.documents import Document
from topolens.dashboard.functions.tab import parse_categories, parse_pairs
from topolens.errors import ForbiddenError, InputError
from topolens.models.agents import consent
from topolens.models.prompts.stored import Study, latest, recent_studies, result_of
from topolens.models.runs import runs
from topolens.workers.influence import tracing
from topolens.workers.submit import submit
from topolens.workers.waiting import wait

PROMPT = "The Eiffel Tower is in the city of"


def attribution(actor, project, **values):
    return finish(actor, project, "attribution", **{"model": causal_model(), "prompt": PROMPT, **values})


@both_databases
def test_a_stored_attribution_is_the_computed_one(actor, project):
    asked = {"continuation": " Paris 猫", "contrast": "London", "steps": 4}
    run = attribution(actor, project, **asked)
    stored, direct = result_of(run), attribute(causal_model(), PROMPT, **asked)
    np.testing.assert_array_equal(stored.scores, direct.scores)
    assert (stored.outputs, stored.contrast, stored.notices) == (
        direct.outputs,
        direct.contrast,
        direct.notices,
    )
    assert run.model_revision
    study = Study(causal_model(), PROMPT)
    assert recent_studies(actor, project.id) == [study]
    assert latest(actor, project.id, "attribution", study).id == run.id
    assert latest(actor, project.id, "attribution", Study("another", PROMPT)) is None


def test_bad_prompts_give_their_cause(actor, project):
    for prompt, cause in ((" ", "empty"), ("a\0", "null character")):
        with pytest.raises(InputError, match=cause):
            attribution(actor, project, prompt=prompt)
    run = submit(actor, project.id, "attribution", {"model": causal_model(), "prompt": " city" * 300})
    with pytest.raises(InputError, match="300 tokens"):
        wait([run])
    with pytest.raises(ForbiddenError):
        attribution(make_member(actor, project, "viewer"), project)


def test_the_deletion_test_takes_different_methods_on_one_text(actor, project):
    first, second = (attribution(actor, project, method=method) for method in ("saliency", "occlusion"))
    test = result_of(finish(actor, project, "deletion", attributions=[first.id, second.id]))
    assert set(test.drops) == {"saliency", "occlusion"}
    with pytest.raises(InputError, match="different methods"):
        submit(actor, project.id, "deletion", {"attributions": [first.id, first.id]})


def test_placement_reuses_the_space_and_gets_a_narrative_for_each_view(actor, project):
    space = finish(actor, project, "function_space", model=causal_model())
    own = {"Towers": ["A tower", "The tall tower"]}
    run = finish(actor, project, "placement", space=space.id, prompt=PROMPT, own=own)
    stored, direct = result_of(run), place_prompt(causal_model(), PROMPT, own=own)
    assert stored.category_similarities == pytest.approx(direct.category_similarities, abs=1e-5)
    assert latest(actor, project.id, "placement", Study(causal_model(), PROMPT)).id == run.id
    narratives = wait(runs.search(actor, project.id, ["narrative"], made_from=run.id))
    assert {each.result["explanation"]["evidence"]["view"] for each in narratives} == {
        "types",
        "categories",
        "map",
        "layers",
    }


def test_collections_over_http(actor, project, client, monkeypatch):
    monkeypatch.setattr(tracing, "SHARD", 2)
    monkeypatch.setattr("topolens.analysis.influence.index.SHARD", 2)
    texts = [
        "Rates fell.",
        "Knead the dough.",
        "Rain is due.",
        "Der Eiffelturm steht in Paris.",
        "Cats purr.",
    ]
    lines = "".join(f'{{"id": "d{at}", "text": "{text}"}}\n' for at, text in enumerate(texts))
    address = f"/api/v1/projects/{project.id}"
    refused = client.post(f"{address}/collections", files={"file": ("a.jsonl", b"id,text\n")})
    assert (refused.status_code, runs.search(actor, project.id)) == (422, [])
    made = client.post(f"{address}/collections", files={"file": ("a.json.gz", gzip.compress(lines.encode()))})
    asked = client.post(f"{address}/runs/influence", json={"collection": made.json()["id"], "prompt": PROMPT})
    found = result_of(wait([runs.get(actor, asked.json()["id"])])[0])
    assert (found.matches[0].passage.name, found.passages, found.training_data) == ("d3", 5, None)


def test_only_the_models_own_data_counts_as_training_data(actor, project, monkeypatch):
    monkeypatch.setattr(tracing, "fetch_sample", lambda key, count: iter([Document("w", "Paris is a city.")]))
    sample = finish(actor, project, "collection", training_data="webtext")
    corpus = finish(
        actor, project, "collection", corpus=make_corpus(actor, project, "a.txt", b"Paris is big.").id
    )
    labels = [
        finish(actor, project, "influence", collection=collection.id, prompt=PROMPT, model=model).result[
            "training_data"
        ]
        for collection, model in ((sample, "gpt2"), (sample, "allenai/OLMo-2-1124-7B"), (corpus, "gpt2"))
    ]
    assert labels == ["WebText", None, None]


def test_llm_narratives_need_consent_and_are_counted_apart(actor, project, client, monkeypatch):
    run = attribution(actor, project, method="saliency", continuation=" Paris")
    wait(runs.search(actor, project.id, ["narrative"]))
    with StubServer() as stub:
        for name, value in stub.environment.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(ForbiddenError):
            submit(actor, project.id, "narrative", {"result": run.id, "llm": "stub-model#0"})
        claim = {"kind": "value", "item": "Tower", "value": "99.5", "measure": "score"}
        stub.script({"text": "“Tower” scores 99.5."}, {"claims": [claim]})
        finish(actor, project, "narrative", result=run.id, llm=consent.decide(actor, project.id, True).setup)
    rows = client.get(f"/api/v1/projects/{project.id}/faithfulness").json()
    assert [(row["view"], row["writer"], row["verified"], row["contradicted"]) for row in rows] == [
        ("Saliency", "built-in", 5, 0),
        ("Saliency", "llm", 0, 1),
    ]


def test_typed_categories_and_pairs():
    assert parse_categories("\r\nA\r\none\r\n two \r\n \r\nB\r\nthree\r\n") == {
        "A": ["one", "two"],
        "B": ["three"],
    }
    assert parse_pairs("cow, calf\r\n\nsheep\tlamb\nNew York -> NY") == {
        "cow": "calf",
        "sheep": "lamb",
        "New York": "NY",
    }
    for text, cause in (("a, b\nc", "Line 2 should"), ("a, b\na, c", "second answer")):
        with pytest.raises(InputError, match=cause):
            parse_pairs(text)
