"""How long a user waits for the built-in agents: from the HTTP request to the finished run.

python -m benchmarks.explanations
"""

import os
import tempfile
import time

import httpx2
import numpy as np

from benchmarks.measuring import print_head, print_row, verdict
from benchmarks.workspace import graphs_of, stored_embedding
from tests.services import Server
from topolens.cli.owner import as_owner
from topolens.models.mapper.elements import ids_of, target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.team import accounts

NODES, VERIFIED = 12, 4


def run(client, project, kind, **values):
    """The run's id, and the seconds until it was done."""
    start = time.perf_counter()
    state = client.post(f"/projects/{project}/runs/{kind}", json=values).raise_for_status().json()
    while state["status"] != "done":
        assert state["status"] in ("queued", "running"), state["message"]
        time.sleep(0.03)
        state = client.get(f"/runs/{state['id']}").json()
    return state["id"], time.perf_counter() - start


def show(name, seconds, target=None):
    figure = f"{np.median(seconds):.2f} s" + f" (at most {max(seconds):.2f} s)" * (len(seconds) > 1)
    print_row(name, figure, verdict(f"{target} s", max(seconds) < target) if target else "")


def measure(client, graphs, targets, ends):
    def timed(kind, **values):
        return run(client, graphs[0].project_id, kind, **values)

    print_head("Step", "Wait", "Target")
    written, waits = zip(*(timed("explanation", element=target) for target in targets), strict=True)
    show("First explanation after the start, of the largest component", waits[:1], 0.5)
    show(f"Explanation, {NODES} nodes", waits[1:], 0.5)
    waits = [timed("verification", explanation=each)[1] for each in written[: 1 + VERIFIED]]
    show("First verification after the start, loading the models", waits[:1], 10)
    show(f"First verification, {VERIFIED} nodes", waits[1:], 10)
    rule, _wait = timed("hypothesis", element=targets[1], text="place = early", rule=True)
    show("Verification with cached perturbations", [timed("verification", explanation=rule)[1]])
    for graph in graphs:
        size = f"{graph.result['nodes']} nodes and {graph.result['components']} components"
        show(f"Keywords for {size}", [timed("keywords", graph=graph.id)[1]], 5)
    show("Their verification", [timed("keywords", graph=graphs[-1].id, verified=True)[1]])
    show("Trajectory of 6 steps, verified", [timed("trajectory", graph=graphs[-1].id, **ends)[1]])


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TOPOLENS_HOME=home, TOPOLENS_EXAMPLE="0")
        with as_owner() as actor:
            token = accounts.issue(actor.session, actor.user.id, "token")
            embedding = stored_embedding(actor, "role")
            graphs = graphs_of(actor, embedding)
            graph = load_graph(graphs[-1])
            largest = np.argsort([-len(rows) for rows in graph.nodes])[: 3 * NODES : 3].tolist()
            elements = [graph.component(0), *map(graph.node, largest)]
            targets = [target_of(actor, graphs[-1], element).id for element in elements]
            source, target = (int(ids_of(graph)[element.rows[0]]) for element in elements[1:3])
        server = Server()
        try:
            time.sleep(8)  # as long as it takes to sign in and open a graph
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=f"{server.url}/api/v1", headers=headers, trust_env=False) as client:
                measure(client, graphs, targets, {"source": source, "target": target})
        finally:
            server.stop()


if __name__ == "__main__":
    main()
