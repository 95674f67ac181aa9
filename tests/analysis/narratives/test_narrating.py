import io

import numpy as np
import pytest
from PIL import Image

from tests.causal_models import causal_model
from tests.llm_stub import StubServer, cut_off, status
from topolens import InputError
from topolens.analysis.agents.llm import LLMError
from topolens.analysis.attribution.attributing import attribute
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.functions.placing import place_prompt
from topolens.analysis.functions.result import CausalTest, Head
from topolens.analysis.influence.documents import Passage
from topolens.analysis.influence.result import Influence, Match
from topolens.analysis.narratives.chart import chart_png
from topolens.analysis.narratives.extraction import mentions, split_sentences
from topolens.analysis.narratives.narrating import narrate
from topolens.analysis.narratives.views import VIEW_NAMES, facts_of
from topolens.i18n import LANGUAGES, speaking

PROMPT = "The Eiffel Tower is in the city of"


@pytest.fixture(scope="module")
def results():
    placed = place_prompt(causal_model(), PROMPT)
    return {
        "attribution": attribute(causal_model(), PROMPT, " Paris, and", "occlusion"),
        "deletion": DeletionTest([1], 0.9, {"saliency": np.array([0.5])}, np.zeros((39, 1))),
        "influence": Influence(PROMPT, [Match(Passage(0, r"$\bad$ 猫", "", "Bread."), 0.2, 0, 6)], 9),
        "causal": CausalTest("antonym", [Head(2, 1, 0.1)], 2, 0.2, 0.1, [0.2], 0.9, []),
        **dict.fromkeys(["types", "categories", "map", "layers"], placed),
    }


@pytest.fixture
def stub():
    with StubServer() as server:
        yield server


@pytest.mark.parametrize("view", VIEW_NAMES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_view_has_a_verified_narrative_and_a_chart(results, view, language):
    with speaking(language):
        story = narrate(results[view], view)
    assert len(story.claims) == len(story.checks) >= 3
    assert all(check.passed and check.data["keys"] for check in story.checks)
    assert all(claim.text in story.text for claim in story.claims)
    assert len(Image.open(io.BytesIO(chart_png(facts_of(results[view], view)))).getcolors(10**6)) > 10


def test_built_in_narratives_say_what_the_data_show(results):
    words = results["attribution"].by("word")
    story = narrate(results["attribution"], output=2)
    assert story.keywords[0] == words.inputs[np.nanargmax(words.scores[:, 2])].name
    assert "The model gives “and” a probability" in story.text
    unsure = DeletionTest([1], 0.9, {"saliency": np.array([0.5])}, np.linspace(0, 0.6, 39)[:, None])
    assert narrate(unsure).text.startswith("Saliency does best, so start with that. No method clearly beats")
    assert "does not help" in narrate(results["causal"]).text
    assert "not the model's training data" in narrate(results["influence"]).text
    assert (
        "“Paris” rather than “London”"
        in narrate(attribute(causal_model(), PROMPT, " Paris", contrast="London")).text
    )
    with pytest.raises(InputError, match="no view “map”"):
        narrate(results["causal"], "map")


def rank(item):
    return {
        "claims": [
            {"kind": "rank", "item": item, "end": "highest", "place": "first", "measure": "similarity"}
        ]
    }


def test_an_llms_claims_are_checked_in_code_and_only_semantic_ones_are_judged(results, stub):
    (best, _), (second, _) = results["types"].types[:2]
    stub.script(
        {"text": f"“{best}” leads. “{second}” leads too. So it is a quiz."},
        rank(best),
        rank(second),
        {"claims": [{"kind": "semantic"}]},
        {"reason": "Nothing shows that.", "verdict": "unknown"},
    )
    story = narrate(results["types"], llm=stub.llm())
    assert [(check.passed, check.data.get("judged")) for check in story.checks] == [
        (True, None),
        (False, None),
        (None, True),
    ]
    assert (story.writer, story.keywords, story.evidence["chart"]) == ("llm", [best], True)
    writing, *checking = (request.body for request in stub.requests)
    assert (writing["temperature"], writing["seed"]) == (0.2, 0)
    assert writing["messages"][1]["content"][1]["type"] == "image_url"
    assert [request["temperature"] for request in checking] == [0] * 4
    assert "highest first" not in stub.requests[1].user  # the reader of claims never sees the data


def test_an_llm_without_eyes_gets_the_summary_alone(results, stub):
    stub.script(status(400, "images are not supported"), {"text": "Fine."}, {"claims": []})
    story = narrate(results["types"], llm=stub.llm())
    assert story.evidence["chart"] is False
    assert stub.requests[1].user.startswith(story.evidence["summary"])


@pytest.mark.parametrize(
    "failure", [cut_off(), "no JSON", status(429), rank("a name that is not in the sentence")]
)
def test_an_error_is_never_a_verdict(results, stub, failure):
    stub.script(
        {"text": "“Text generation” leads. It is a quiz."}, failure, {"claims": [{"kind": "semantic"}]}
    )
    story = narrate(results["types"], llm=stub.llm(retries=0))
    assert [check.passed for check in story.checks] == [None, None]


def test_a_figure_that_was_passed_over_is_not_verified(results, stub):
    best = results["types"].types[0][0]
    stub.script({"text": f"“{best}” leads with 7.5."}, rank(best))
    assert [check.passed for check in narrate(results["types"], llm=stub.llm()).checks] == [True, None]


def test_a_judge_at_odds_with_itself_gives_no_verdict(results, stub):
    judged = {"reason": "Contradicted.", "verdict": "supported"}
    stub.script({"text": "It is a quiz."}, {"claims": [{"kind": "semantic"}]}, judged)
    assert narrate(results["types"], llm=stub.llm()).checks[0].passed is None


def test_a_failure_to_write_is_raised(results, stub):
    stub.script(cut_off())
    with pytest.raises(LLMError, match="cut off"):
        narrate(results["types"], llm=stub.llm())


def test_sentences_and_mentions(results):
    text = 'It is “.” in layer 3. Next is "of." Then 0.5 follows! Dr. No said “Stop. Now” twice.'
    assert split_sentences(text) == [
        "It is “.” in layer 3.",
        'Next is "of."',
        "Then 0.5 follows!",
        text[-30:],
    ]
    words, layers = facts_of(results["attribution"]), facts_of(results["layers"], "layers")
    assert mentions("The score of 'Tower' is -0.5, above that of “cat”.", words)[:2] == (
        ["Tower", "cat"],
        ["-0.5"],
    )
    assert mentions('In "the city of", Tower has 12%.', words)[:2] == (["Tower"], ["12%"])
    assert mentions("Layers 1 and 17 reach 3.5.", layers)[:2] == (["layer 1", "layer 17"], ["3.5"])
