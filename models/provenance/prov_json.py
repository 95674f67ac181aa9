"""A lineage as W3C PROV-JSON. A run is an activity and the entity that it generates."""

import json
from collections import defaultdict
from typing import Any

from topolens.models.notes.tables import NoteVersion
from topolens.models.provenance.lineage import Lineage, file_hash
from topolens.models.runs.tables import Run
from topolens.models.schema import fingerprint
from topolens.models.team.tables import User

NAMESPACE = "urn:topolens:"


class _Document:
    def __init__(self) -> None:
        self.parts: dict[str, dict[str, Any]] = defaultdict(dict, prefix={"topolens": NAMESPACE})

    def add(self, part: str, name: str, standard: dict[str, Any], **own: Any) -> str:
        attributes = {f"prov:{key}": value for key, value in standard.items()}
        for key, value in own.items():
            attributes[f"topolens:{key}"] = (
                json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
            )
        self.parts[part][f"topolens:{name}"] = {
            key: value for key, value in attributes.items() if value is not None
        }
        return f"topolens:{name}"

    def relate(self, relation: str, **ends: str) -> None:
        known = self.parts[relation]
        known[f"_:{relation}{len(known)}"] = {f"prov:{key}": value for key, value in ends.items()}

    def person(self, user: User) -> str:
        kind = {"$": "prov:Person", "type": "xsd:QName"}
        return self.add("agent", f"person-{user.id}", {"type": kind, "label": user.name})


def _result(run_id: str) -> str:
    return f"topolens:result-{run_id}"


def _add_run(document: _Document, run: Run) -> None:
    times = {"startTime": run.started_at, "endTime": run.finished_at}
    standard = {"label": run.kind} | {name: time and time.isoformat() for name, time in times.items()}
    own = {name: getattr(run, name) for name in ("status", "parameters", "seed", "versions", "reproduces")}
    activity = document.add("activity", f"run-{run.id}", standard, **own)
    document.relate("wasAssociatedWith", activity=activity, agent=document.person(run.author))
    if run.status == "done":
        result = document.add("entity", f"result-{run.id}", {"label": run.kind}, sha256=file_hash(run))
        document.relate("wasGeneratedBy", entity=result, activity=activity)
    if run.model:
        name = f"model-{fingerprint([run.model, run.model_revision])[:16]}"
        model = document.add("entity", name, {"label": run.model}, revision=run.model_revision)
        document.relate("used", activity=activity, entity=model, role="model")


def _add_version(document: _Document, version: NoteVersion, on_run: str) -> None:
    own = {"claim": version.claim or None, "text": version.text, "created": version.created_at.isoformat()}
    entity = document.add("entity", f"note-{version.note_id}-{version.number}", {"label": "note"}, **own)
    document.relate("wasAttributedTo", entity=entity, agent=document.person(version.author))
    for run_id in dict.fromkeys([on_run, *(citation.target.run_id for citation in version.citations)]):
        document.relate("wasDerivedFrom", generatedEntity=entity, usedEntity=_result(run_id))
    if version.number and version.number > 1:
        earlier = f"topolens:note-{version.note_id}-{version.number - 1}"
        revision: Any = {"$": "prov:Revision", "type": "xsd:QName"}
        document.relate("wasDerivedFrom", generatedEntity=entity, usedEntity=earlier, type=revision)


def prov_json(lineage: Lineage) -> dict[str, Any]:
    document = _Document()
    for run in lineage.runs:
        _add_run(document, run)
    done = {run.id for run in lineage.runs if run.status == "done"}
    for each in lineage.inputs:
        if each.input_id in done:
            document.relate(
                "used", activity=f"topolens:run-{each.run_id}", entity=_result(each.input_id), role=each.name
            )
        if each.run_id in done:
            document.relate(
                "wasDerivedFrom", generatedEntity=_result(each.run_id), usedEntity=_result(each.input_id)
            )
    for exchange in lineage.exchanges:
        own = {name: getattr(exchange, name) for name in ("model", "system", "user", "reply", "error")}
        entity = document.add("entity", f"exchange-{exchange.id}", {"label": exchange.purpose}, **own)
        document.relate(
            "used", activity=f"topolens:run-{exchange.run_id}", entity=entity, role="prompt and reply"
        )
    for version in lineage.versions:
        _add_version(document, version, lineage.notes[version.note_id].target.run_id)
    for review in lineage.reviews:
        standard = {"label": "review", "endTime": review.created_at.isoformat()}
        activity = document.add(
            "activity", f"review-{review.id}", standard, verdict=review.verdict, comment=review.comment
        )
        document.relate("used", activity=activity, entity=f"topolens:note-{review.note_id}-{review.version}")
        document.relate("wasAssociatedWith", activity=activity, agent=document.person(review.author))
    return dict(document.parts)
