"""The runs that put a circuit's model to work."""

from dataclasses import asdict, replace
from typing import Any

from topolens.analysis.circuits import intervening, surveying, tracing
from topolens.analysis.circuits.circuit import Circuit
from topolens.analysis.circuits.settings import InterventionSettings, TraceSettings
from topolens.analysis.loading import LoadedModel
from topolens.i18n import _
from topolens.models.circuits.stored import SURVEY_JSON, load_circuit, summary_of
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import corpus_of, token_ids
from topolens.models.runs import runs
from topolens.workers.circuits.transcoders import model_for, stored_transcoder
from topolens.workers.job import Job


def trace(job: Job) -> dict[str, Any]:
    asked, transcoder = job.parameters, job.inputs.get("transcoder")
    model = model_for(job, asked.model, transcoder)
    job.step(_("Tracing"))
    circuit = tracing.trace(
        model,
        asked.prompt,
        stored_transcoder(transcoder) if transcoder else None,
        progress=job.progress,
        **asked.model_dump(include=set(TraceSettings.model_fields)),
    )
    job.write_arrays("circuit", replace(circuit, model="").to_arrays())  # the run's parameters name it
    return summary_of(circuit)


def _runnable(job: Job, doing: str) -> tuple[LoadedModel, Circuit]:
    run = job.inputs["circuit"]
    model, circuit = model_for(job, run.parameters["model"], run), load_circuit(run)
    if run.parameters["transcoder"]:
        circuit = replace(circuit, transcoder=stored_transcoder(runs.source(run, "transcoder")))
    job.step(doing)
    return model, circuit


def intervene(job: Job) -> dict[str, Any]:
    asked = job.parameters
    model, circuit = _runnable(job, _("Running the model, with random controls"))
    nodes = circuit.strongest(asked.top) if asked.top else asked.nodes
    options = asked.model_dump(include=set(InterventionSettings.model_fields))
    return asdict(intervening.intervene(circuit, nodes, model=model, progress=job.progress, **options))


def draw_curve(job: Job) -> dict[str, Any]:
    asked = job.parameters
    model, circuit = _runnable(job, _("Running the model on parts of the circuit"))
    curve = intervening.faithfulness(
        circuit, asked.contrast, seed=asked.seed, model=model, progress=job.progress
    )
    return {"curve": asdict(curve), "cpr": curve.cpr, "random_cpr": curve.random_cpr}


def survey(job: Job) -> dict[str, Any]:
    asked, corpus = job.parameters, job.inputs.get("corpus")
    model, circuit = _runnable(job, _("Reading text"))
    circuit.features_among(None)
    texts = load_corpus(corpus).sentences if corpus else None
    found = surveying.survey(model, circuit, texts, asked.tokens, asked.seed, job.progress)
    job.write("survey", SURVEY_JSON.dump_json(found))
    return {"tokens": found.tokens, "features": len(found.profiles)}


def colour(job: Job) -> dict[str, Any]:
    embedding = job.inputs["embedding"]
    model, circuit = _runnable(job, _("Reading the corpus"))
    node, corpus = circuit.node(*circuit.features_among([job.parameters.node])), corpus_of(embedding)
    spans = corpus.spans[token_ids(embedding)]
    values = surveying.word_activations(model, circuit, node, corpus.sentences, spans, job.progress)
    job.write_arrays("values", {"values": values})
    return {"name": circuit.name(node).partition("@")[0], "tokens": len(values)}
