"""The runs behind ELIA's claim."""

from topolens.analysis.attribution.result import Attribution
from topolens.analysis.circuits.outcomes import Intervention
from topolens.analysis.functions.result import Placement
from topolens.models.prompts.stored import result_of
from topolens.models.targets import targets
from topolens.workers.kind import describe
from topolens.workers.replication.findings import Evidence, Finding, Trial
from topolens.workers.replication.prompt_claim import PROMPT, france
from topolens.workers.replication.study import Bench

TOP_FEATURES = 20


def prompt_finding(bench: Bench, model: str) -> Finding:
    attribution = bench.finish("attribution", model=model, prompt=PROMPT, method="saliency", new_tokens=1)
    placing = bench.finish("placement", space=bench.finish("function_space", model=model).id, prompt=PROMPT)
    circuit = bench.finish("circuit", model=model, prompt=PROMPT)
    ablation = bench.finish("intervention", circuit=circuit.id, top=TOP_FEATURES)
    saliency, placement = result_of(attribution), result_of(placing)
    assert isinstance(saliency, Attribution) and isinstance(placement, Placement)
    shown = [
        (attribution, "view", {"view": "attribution", "unit": "token", "output": 0}),
        (placing, "view", {"view": "types", "unit": "word", "output": 0}),
        (ablation, ablation.kind, {}),
    ]
    evidence = [
        Evidence(targets.point_at(bench.actor, run, kind, anchor, describe(run)), wide=True)
        for run, kind, anchor in shown
    ]
    return Finding(Trial(france(saliency, placement, Intervention.from_json(ablation.result)), evidence))
