import pytest

from tests.llm_stub import StubServer
from topolens.analysis.narratives.extraction import extract_claims
from topolens.analysis.narratives.facts import Facts, Series
from topolens.analysis.narratives.wording import Wording

NAMES = ["layer 1", "layer 2", "layer 3"]
LAYERS = Facts(
    "layers",
    "",
    [Series(id, id, ["1", "2", "3"], NAMES, [1, 2, 3], order="layers") for id in ("norm", "change")],
)
MAP = Facts("map", "", [Series("distance", "distance", ["a", "b"], ["Poem", "Lowest price"], [1, 2])])
BOTH = ["highest", "lowest"]


@pytest.fixture(scope="module")
def stub():
    with StubServer() as server:
        yield server


def offered(stub, sentence, facts):
    """By kind of claim and field, what the LLM may reply."""
    stub.script({"claims": []})
    extract_claims(sentence, facts, stub.llm())
    shapes = stub.requests[-1].body["response_format"]["json_schema"]["schema"]["$defs"]
    return {
        kind.lower(): {
            name: each.get("enum") or [each["const"]] for name, each in shape["properties"].items()
        }
        for kind, shape in shapes.items()
    }


@pytest.mark.parametrize(
    ("sentence", "facts", "ends", "place"),
    [
        ("Layer 2 has the second-highest norm.", LAYERS, ["highest"], "second"),
        ("Layer 3, in the last third, changes the state by the largest step.", LAYERS, ["highest"], "first"),
        ("Layer 1 has the most negative change, the largest of its kind.", LAYERS, BOTH, None),
        ("Layer 2 is one of the highest.", LAYERS, BOTH, None),
        ("Layer 3 is the highest and layer 1 comes last.", LAYERS, BOTH, None),
        ("The prompt is closest to “Poem”.", MAP, ["lowest"], "first"),
        ("“Lowest price” stands apart.", MAP, BOTH, None),
    ],
)
def test_only_plain_words_narrow_a_rank(stub, sentence, facts, ends, place):
    rank = offered(stub, sentence, facts)["rank"]
    assert sorted(rank["end"]) == ends
    assert rank["place"] == [place] if place else len(rank["place"]) > 5


def test_what_code_can_test_is_not_offered_to_a_judge(stub):
    peak = offered(stub, "The norm is largest in the late layers.", LAYERS)
    assert peak == {"position": {"kind": ["position"], "part": ["late"], "measure": ["norm"]}}
    assert "semantic" in offered(stub, "The norm grows, so the model gathers meaning.", LAYERS)


def test_a_denial_gets_no_verdict(stub):
    rank = {"kind": "rank", "item": "layer 1", "end": "highest", "place": "first", "measure": "norm"}
    stub.script({"claims": [rank]})
    (claim,) = extract_claims("Layer 1 does not have the highest norm.", LAYERS, stub.llm())
    assert claim.kind == "unread"
    assert not Wording("It has the highest norm, but that does not explain it.").denies
    assert Wording("Sie hat nicht die größte Norm.").denies


def test_one_number_read_for_two_items_contradicts_neither(stub):
    values = [{"kind": "value", "item": name, "value": "3.0", "measure": "norm"} for name in NAMES[1:]]
    stub.script({"claims": values})
    claims = extract_claims("The norm of layer 3 is 3.0, unlike that of layer 2.", LAYERS, stub.llm())
    assert [claim.kind for claim in claims] == ["unread", "value"]
