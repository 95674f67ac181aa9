import csv
import io
import json
from hashlib import sha256

import networkx as nx
from prov.graph import prov_to_graph
from prov.model import ProvAgent, ProvDocument

from tests.factories import EXAMPLE, make_member
from tests.study import make_session, make_study, make_upload
from topolens.models.sessions import sessions


def test_prov_reads_the_export_and_follows_a_review_back_to_the_file(actor, project, client):
    study = make_study(actor, project)
    for path in (f"provenance/{study.finding.id}", f"projects/{project.id}"):
        document = ProvDocument.deserialize(
            content=client.get(f"/api/v1/{path}/prov.json").text, format="json"
        )
        graph = prov_to_graph(document)
        assert all(node.label != node.identifier for node in graph), "every node that is named is declared"
        [review] = [node for node in graph if node.label == "review"]
        reached = nx.descendants(graph, review)
        facts = {(str(name), str(value)) for node in reached for name, value in node.attributes}
        assert {
            ("topolens:sha256", sha256(EXAMPLE.read_bytes()).hexdigest()),
            ("topolens:revision", study.embedding.model_revision),
            ("topolens:claim", "Bank splits by sense"),
            ("topolens:seed", "0"),
            ("prov:label", "explanation"),
        } <= facts
        assert {node.label for node in reached if isinstance(node, ProvAgent)} == {
            "Owner",
            study.colleague.user.name,
        }

    collection = client.get(f"/api/v1/projects/{project.id}/annotations").json()
    finding, reply = collection["first"]["items"]
    assert (collection["@context"], collection["total"]) == ("http://www.w3.org/ns/anno.jsonld", 2)
    assert (reply["motivation"], reply["target"]) == ("replying", finding["id"])
    assert json.loads(finding["target"]["selector"]["value"])["parts"] == study.target.anchor["parts"]
    assert {("describing", "Bank splits by sense"), ("tagging", "sense")} <= {
        (body["purpose"], body.get("value")) for body in finding["body"]
    }


def test_answers_leave_by_no_route_until_the_session_closes(actor, project, client):
    annotator = make_member(actor, project, "annotator")
    session = make_session(actor, project, make_upload(actor, project)[1], {annotator: "=zebra, é"})
    exports = [f"/api/v1/sessions/{session.id}/answers.{suffix}" for suffix in ("csv", "jsonl")]
    others = [
        f"/api/v1/projects/{project.id}/{name}" for name in ("bundle", "activity", "prov.json", "annotations")
    ]
    responses = [client.get(path) for path in exports + others]
    assert [response.status_code for response in responses] == [403, 403, 409, 200, 200, 200]
    assert not any("zebra" in response.text for response in responses)

    sessions.close(actor, session.id)
    actor.session.commit()
    [row] = csv.DictReader(io.StringIO(client.get(exports[0]).content.decode("utf-8-sig")))
    assert (row["annotator"], row["value"]) == ("Annotator", "'=zebra, é")
    assert [json.loads(line)["value"] for line in client.get(exports[1]).text.splitlines()] == ["=zebra, é"]
