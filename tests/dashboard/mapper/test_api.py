import io
from pathlib import Path
from xml.etree import ElementTree

import networkx
import numpy as np
import pandas as pd
import pytest

from tests.factories import client_of, finish, make_corpus, make_graph, make_member
from topolens.dashboard.mapper import drawing
from topolens.models.mapper import elements
from topolens.models.mapper.stored import load_graph
from topolens.models.runs import runs
from topolens.models.targets import targets
from topolens.workers.waiting import wait


@pytest.fixture
def run(actor, project):
    return make_graph(actor, project)


def drawn(client, run, **view):
    return client.get("/api/v1/mapper/drawing", params={"graph": run.id, **view}).json()


def nodes_in(body):
    return {int(each["data"]["id"][1:]): each for each in body["elements"] if "position" in each}


def exported(client, run, file_type, **view):
    return client.get(
        f"/api/v1/mapper/export.{file_type}", params={"graph": run.id, **view}
    ).raise_for_status()


def test_pies_show_each_nodes_own_largest_labels(client, run):
    body, graph = drawn(client, run), load_graph(run)
    colours = {label: colour for label, colour, _count in body["legend"]["labels"]}
    assert body["colour"] == "sense"
    assert len(set(colours.values())) == len(colours) > 16
    for node, element in nodes_in(body).items():
        shares = graph.cloud.tokens.sense.iloc[graph.nodes[node]].value_counts(normalize=True)
        data = element["data"]
        assert data.get("colour1", data["fill"]) in {
            colours[label] for label in shares[shares == shares.max()].index
        }
        assert data.get("share1", 100) == pytest.approx(100 * shares.max(), abs=0.06)
    assert drawn(client, run, eps=2)["legend"] == body["legend"]


def test_a_draft_is_stored_only_when_kept_and_then_looks_the_same(actor, project, client, run):
    before = len(runs.search(actor, project.id))
    draft = drawn(client, run, eps=2.5)
    assert (draft["run"], len(runs.search(actor, project.id))) == (None, before)
    kept = client.post("/api/v1/mapper/keep", params={"graph": run.id, "eps": 2.5}).json()
    assert drawn(client, run, eps=2.5)["waiting"]["id"] == kept["id"]
    wait([runs.get(actor, kept["id"])])
    assert drawn(client, run, eps=2.5) == draft | {"run": kept["id"]}


def test_dragged_positions_persist_and_recolouring_moves_nothing(actor, project, client, run):
    def places(**view):
        return {node: each["position"] for node, each in nodes_in(drawn(client, run, **view)).items()}

    start, address = places(), f"/api/v1/graphs/{run.id}/positions"
    client.put(f"{address}/1", json={"x": 5, "y": 6}).raise_for_status()
    assert places(colour=":lens") == start | {1: {"x": 5, "y": 6}}
    assert client.put(f"{address}/99999", json={"x": 5, "y": 6}).status_code == 422
    with client_of(make_member(actor, project, "viewer")) as viewer:
        assert viewer.delete(address).status_code == 403
    client.delete(address)
    assert places() == start


def test_search_and_filters(client, run):
    graph = load_graph(run)
    holding = set(graph.nodes_of(graph.cloud.tokens.word.str.lower().isin(["since", "until"])))
    assert {
        n for n, each in nodes_in(drawn(client, run, search="Since, until")).items() if not each["classes"]
    } == holding
    assert set(nodes_in(drawn(client, run, search="word=since,until", only=True))) == holding
    assert drawn(client, run, search="sense=price")["matches_text"] == "Select 22 matches"
    strong = [each for each in drawn(client, run, jaccard=0.3)["elements"] if "source" in each["data"]]
    assert 0 < len(strong) == (graph.jaccard >= 0.3).sum() < len(graph.edges)


def test_details_page_the_sentences_and_stop_at_the_last_page(client, run):
    count = len(load_graph(run).component(0).rows)
    body = client.get(f"/api/v1/mapper/details?graph={run.id}&select=component:0&page=999").json()
    assert body["page"] == (count - 1) // 10
    assert body["regions"]["lines-count"].endswith(f"{count} of {count}")
    assert len(body["regions"]["mapper-lines"]["props"]["children"]) == (count - 1) % 10 + 1


def test_past_the_node_limit_the_largest_components_show_and_it_says_so(client, run, monkeypatch):
    largest = load_graph(run).components[0]
    monkeypatch.setattr(drawing, "MOST_NODES", len(largest))
    body = drawn(client, run)
    assert list(nodes_in(body)) == largest
    assert f"Showing {len(largest)} of" in body["notices"][0]


def test_every_kind_of_element_is_found_again_from_its_tokens(actor, client, run):
    graph = load_graph(run)
    (a, b), ends = graph.edges[0], max(graph.components, key=len)
    path = graph.path(ends[0], ends[-1])
    wanted = {
        f"node:{a}": graph.node(a),
        f"edge:{b}-{a}": graph.edge(b, a),
        "component:1": graph.component(1),
        f"path:{'-'.join(map(str, path.nodes))}": path,
    }
    for selection, element in wanted.items():
        made = client.post(f"/api/v1/graphs/{run.id}/targets", json={"select": selection})
        assert made.is_success, made.text
        made = made.json()
        assert made["anchor"] == {"parts": [graph.cloud.token_ids[part].tolist() for part in element.parts]}
        assert elements.element_of(targets.get(actor, made["id"])).nodes == element.nodes


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        ({"eps": "-1"}, "eps"),
        ({"layer": 9}, "Layer 9 was not embedded"),
        ({"colour": "hue"}, "no attribute “hue”"),
        ({"select": "node:99999"}, "no node 99999"),
        ({"select": "path:0-0"}, "no edge"),
        ({"select": "to_arrays:1"}, "not a selection"),
    ],
)
def test_a_bad_view_is_named(client, run, view, cause):
    response = client.get("/api/v1/mapper/export.json", params={"graph": run.id, **view})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_data_exports_hold_the_whole_graph(client, run):
    graph = load_graph(run)
    members = [graph.cloud.token_ids[rows].tolist() for rows in graph.nodes]
    assert [
        node["tokens"] for node in exported(client, run, "json", search="as", only=True).json()["nodes"]
    ] == members
    network = networkx.parse_graphml(exported(client, run, "graphml").text, node_type=int)
    assert sorted(map(sorted, network.edges)) == sorted(map(list, graph.edges))
    assert networkx.number_connected_components(network) == len(graph.components)
    table = pd.read_csv(io.BytesIO(exported(client, run, "csv").content))
    assert table.groupby("node").token.apply(list).tolist() == members
    assert table.node.isna().sum() == len(graph.noise)
    assert set(pd.read_csv(io.BytesIO(exported(client, run, "csv", select="node:2").content)).token) == set(
        members[2]
    )


def test_figures_have_a_legend_and_state_their_method(client, run):
    text = " ".join(ElementTree.fromstring(exported(client, run, "svg", select="node:0").content).itertext())
    text = " ".join(text.split())
    for expected in (
        "660 tokens from ambiguous-words.csv",
        "layer 3",
        f"eps {run.result['eps']:.4g}",
        "Price (22)",
    ):
        assert expected in text
    assert exported(client, run, "pdf", colour=":lens").content.startswith(b"%PDF")
    assert exported(client, run, "png", eps=1e-6).content.startswith(b"\x89PNG")


def test_markup_stays_text_in_exports(actor, project, client):
    data = (
        Path(__file__).parents[2] / "inputs" / "markup.csv"
    ).read_bytes() + b"It is in here,in,$\\frac{$\n"
    run = make_graph(
        actor, project, corpus=make_corpus(actor, project, "markup.csv", data), eps=100.0, intervals=1
    )
    text = "".join(ElementTree.fromstring(exported(client, run, "svg").content).itertext())
    assert "<b>Locus</b>" in text and "$\\frac{$" in text
    assert "'=SUM(A1:A2)" in exported(client, run, "csv").text


def test_a_sentence_of_the_corpus_lands_on_its_own_token(actor, project, run):
    graph = load_graph(run)
    token = int(graph.cloud.token_ids[graph.nodes[0][0]])
    sentence = "{}[{}]{}".format(*graph.cloud.corpus.context(token))
    result = finish(actor, project, "landing", graph=run.id, sentence=sentence).result
    assert (result["token"], 0 in result["nodes"]) == (token, True)
    assert np.isclose(result["distance"], 0, atol=0.01)
