import shutil

import numpy as np
import pytest
from sqlalchemy import func, select, update

from tests.factories import example_model, finish, make_corpus, make_graph, make_member
from tests.llm_stub import StubServer
from tests.planted import literal_reader
from tests.study import make_study, make_upload
from topolens.errors import ConflictError, ForbiddenError, InputError
from topolens.models.agents import consent
from topolens.models.keeping import deleting
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.provenance import lineage, reproductions
from topolens.models.provenance.prov_json import prov_json
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Chunk, Run
from topolens.workers.provenance.reproducing import reproduce
from topolens.workers.submit import record
from topolens.workers.waiting import wait


def reproduced(actor, subject):
    made = reproduce(actor, subject)
    assert reproductions.outcome(made) == "running"
    wait([step.comparison for step in made.steps])
    actor.session.expire_all()
    return made


def outcomes(made):
    return {step.original.kind: reproductions.step_outcome(step) for step in made.steps}


def test_a_findings_chain_is_run_anew_and_can_be_cleared_away(actor, project):
    study = make_study(actor, project)
    count, offered = select(func.count(Run.id)), runs.search(actor, project.id)
    before = actor.session.scalar(count)
    made = reproduced(study.colleague, study.finding)

    assert outcomes(made) == dict.fromkeys(
        ["upload", "corpus", "embedding", "graph", "explanation"], "identical"
    )
    chain = runs.lineage(actor.session, made.steps[-1].rerun)
    assert [run.reproduces for run in chain] == [None, *(step.original_id for step in made.steps[1:])]
    assert actor.session.scalar(count) == before + 4 + 5, (
        "reruns and comparisons, and nothing that follows them"
    )
    assert runs.search(actor, project.id) == offered

    with pytest.raises(ConflictError, match="reproductions"):
        deleting.delete_run(actor, made.steps[-1].rerun_id, with_dependents=True)
    deleting.delete_reproduction(actor, made.id)
    actor.session.commit()
    assert actor.session.scalar(count) == before


def test_changed_weights_are_found_at_the_embedding(actor, project, tmp_path):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(example_model(), tmp_path / "model")
    embedding = finish(
        actor, project, "embedding", corpus=make_corpus(actor, project).id, model=str(folder), layers=[1]
    )
    weights = load_file(folder / "model.safetensors")
    save_file(
        {name: array * 1.5 for name, array in weights.items()}, folder / "model.safetensors", {"format": "pt"}
    )
    made = reproduced(actor, embedding)

    assert outcomes(made) == {"upload": "identical", "corpus": "identical", "embedding": "different"}
    step = made.steps[-1]
    assert step.rerun.model_revision != step.original.model_revision
    [part] = step.comparison.result["files"][0]["parts"]
    first, second = (np.frombuffer(files.read(run, "layer-1"), "<f4") for run in (step.original, step.rerun))
    assert part["largest"] == pytest.approx(np.abs(first - second).max())


def test_the_llm_is_asked_again_but_only_with_consent(actor, project, monkeypatch):
    graph = make_graph(actor, project)
    node = target_of(actor, graph, load_graph(graph).component(0))
    with StubServer(literal_reader) as stub:
        for name, value in stub.environment.items():
            monkeypatch.setenv(name, value)
        setup = consent.decide(actor, project.id, True).setup
        explanation = finish(actor, project, "explanation", element=node.id, llm=setup)
        asked = len(stub.requests)
        assert outcomes(reproduced(actor, explanation))["explanation"] == "identical"
        assert len(stub.requests) == 2 * asked > 0
        exported = prov_json(lineage.of(actor, explanation))["entity"].values()
        assert stub.requests[0].user in [entity.get("topolens:user") for entity in exported]

        consent.decide(actor, project.id, False)
        with pytest.raises((ForbiddenError, InputError), match="has not allowed"):
            reproduce(actor, explanation)


def test_an_upload_that_no_longer_has_its_hash_is_reported(actor, project):
    upload, _target = make_upload(actor, project)
    with pytest.raises(ForbiddenError):
        reproduce(make_member(actor, project, "annotator"), upload)
    actor.session.execute(update(Chunk).values(data=b"other words"))
    assert outcomes(reproduced(actor, upload)) == {"upload": "different"}


FLOATS = np.array([1.0, np.nan, -200.0], "<f4")


@pytest.mark.parametrize(
    ("result", "stored", "expected"),
    [
        ({"seconds": 9.0}, {}, "identical"),
        ({"score": 0.500001}, {}, "close"),
        ({"score": 0.51}, {}, "different"),
        ({"count": 1_000_001}, {}, "different"),
        ({}, {"arrays": files.pack_arrays({"x": FLOATS * (1 + 1e-6), "ids": np.array([10**6])})}, "close"),
        ({}, {"arrays": files.pack_arrays({"x": FLOATS, "ids": np.array([10**6 + 1])})}, "different"),
        (
            {},
            {"arrays": files.pack_arrays({"x": np.nan_to_num(FLOATS), "ids": np.array([10**6])})},
            "different",
        ),
        ({}, {"arrays": files.pack_arrays({"x": FLOATS[:2]})}, "different"),
        ({}, {"layer-1": (FLOATS * (1 + 1e-6)).tobytes()}, "close"),
        ({}, {"layer-1": (FLOATS + 1).tobytes()}, "different"),
        ({}, {"arrays": b"PK, but no archive"}, "different"),
        ({}, {"extra": b""}, "different"),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_rounding_is_told_from_a_real_difference(actor, project, result, stored, expected):
    def stored_run(name, result, stored):
        usual = {
            "arrays": files.pack_arrays({"x": FLOATS, "ids": np.array([10**6])}),
            "layer-1": FLOATS.tobytes(),
        }
        held = {key: [data] for key, data in (usual | stored).items()}
        return record(
            actor,
            project.id,
            "upload",
            {"name": name, "sha256": ""},
            {"score": 0.5, "count": 10**6} | result,
            held,
        )

    first, second = stored_run("a", {}, {}), stored_run("b", result, stored)
    assert (
        finish(actor, project, "comparison", first=first.id, second=second.id).result["outcome"] == expected
    )


def test_a_diff_names_the_parameter_and_its_effect(actor, project, client):
    first, second = (make_graph(actor, project, intervals=count) for count in (3, 9))
    found = client.get(f"/api/v1/runs/{first.id}/diff/{second.id}").json()
    assert found["parameters"] == [{"path": "intervals", "first": 3, "second": 9}]
    assert {"path": "nodes", "first": first.result["nodes"], "second": second.result["nodes"]} in found[
        "result"
    ]
    assert found["circumstances"] == []
