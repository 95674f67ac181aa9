from tests.factories import EXAMPLE, example_model
from topolens.models.runs import runs
from topolens.workers.waiting import wait


def test_the_documented_requests_lead_from_a_file_to_a_note(actor, client):
    def post(path, **options):
        return client.post(f"/api/v1{path}", **options).raise_for_status().json()

    def run(kind, **parameters):
        asked = post(f"/projects/{project}/runs/{kind}", json=parameters)
        wait([runs.get(actor, asked["id"])])
        return client.get(f"/api/v1/runs/{asked['id']}").json()

    project = post("/projects", json={"name": "Study"})["id"]
    corpus = post(f"/projects/{project}/corpora", files={"file": ("words.csv", EXAMPLE.read_bytes())})
    embedding = run("embedding", corpus=corpus["id"], model=example_model(), layers=[2], where="sense")
    graph = run("graph", embedding=embedding["id"], layer=2)
    target = post(f"/graphs/{graph['id']}/targets", json={"select": "component:0"})["id"]
    verification = run("verification", explanation=run("explanation", element=target)["id"])
    assert verification["result"]["verdict"] in ("supported", "weak", "unsupported", "too few")
    post(f"/targets/{target}/notes", json={"text": "Seen"})
    assert "Seen" in client.get(f"/api/v1/projects/{project}/notes").text
    kinds = [step["kind"] for step in client.get(f"/api/v1/runs/{verification['id']}/lineage").json()]
    assert kinds == ["upload", "corpus", "embedding", "graph", "explanation", "verification"]


def test_the_schema_has_a_typed_route_for_a_kind_and_unknown_routes_are_errors(client):
    schema = client.get("/api/v1/openapi.json").json()
    assert "/api/v1/projects/{project_id}/runs/graph" in schema["paths"]
    assert "min_points" in schema["components"]["schemas"]["GraphParameters"]["properties"]
    assert client.get("/api/v1/project").status_code == 404
