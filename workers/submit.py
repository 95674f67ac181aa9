"""Ask for runs. An identical request in the same project gets the same run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from topolens.analysis.model_names import folder_revision, is_folder
from topolens.analysis.tuning.names import is_tuned
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.provenance import activity
from topolens.models.runs import approved_models, attempts, runs
from topolens.models.runs.tables import Chunk, Run
from topolens.models.schema import fingerprint, now
from topolens.models.targets import targets
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.tuning import checkpoints
from topolens.workers import delivery
from topolens.workers.job import package_versions, pieces
from topolens.workers.kind import (
    FromRun,
    FromTarget,
    Kind,
    ModelName,
    describe,
    kind_named,
    kinds,
    marked,
    page_of,
    validated,
)


@dataclass(frozen=True)
class Request:
    kind: Kind
    parameters: BaseModel
    inputs: dict[str, Run]

    @property
    def key(self) -> str:
        # A folder can change under its name, so its state is part of the request.
        names = [name for _field, name, _mark in marked(self.parameters, ModelName)]
        folders = [folder_revision(name) for name in names if is_folder(name)]
        return fingerprint([self.kind.name, self.parameters.model_dump(mode="json"), folders])


def prepare(actor: Actor, kind_name: str, values: dict[str, Any]) -> Request:
    """Validate a request and look up its inputs, as far as the actor may see them."""
    kind = kind_named(kind_name)
    parameters = validated(kind.parameters, values)
    models = {
        field: approved_models.resolve(actor, name) for field, name, _m in marked(parameters, ModelName)
    }
    inputs = {field: targets.get(actor, value).run for field, value, _m in marked(parameters, FromTarget)}
    for field, value, mark in marked(parameters, FromRun):
        named = {field: value} if isinstance(value, str) else {f"{field}.{i}": v for i, v in enumerate(value)}
        inputs |= {name: runs.get(actor, run_id, *mark.kinds) for name, run_id in named.items()}
    inputs |= {field: checkpoints.tuning_of(actor, name) for field, name in models.items() if is_tuned(name)}
    return Request(kind, parameters.model_copy(update=models), inputs)


def existing(actor: Actor, project_id: str, kind: str, values: dict[str, Any]) -> Run | None:
    """The run that `submit` would reuse. It starts nothing, so viewers may ask."""
    return runs.find(actor, project_id, prepare(actor, kind, values).key)


def store(
    actor: Actor, project_id: str, request: Request, key: str, background: bool = False, **columns: Any
) -> Run:
    """The run's row, not yet committed or delivered."""
    kind, parameters = request.kind, request.parameters
    return runs.request(
        actor,
        project_id,
        key,
        request.inputs,
        kind.role,
        kind=kind.name,
        parameters=parameters.model_dump(mode="json"),
        seed=getattr(parameters, "seed", None),
        lane=kind.lane(parameters, request.inputs) if callable(kind.lane) else kind.lane,
        background=background,
        **columns,
    )


def submit(actor: Actor, project_id: str, kind: str, values: dict[str, Any], background: bool = False) -> Run:
    """Queue a run, and commit. It starts once its inputs are done; background runs start last."""
    projects.require(actor, project_id, kind_named(kind).role)
    request = prepare(actor, kind, values)
    if request.kind.execute is None:
        raise InputError(_("Runs of kind “{kind}” cannot be asked for.").format(kind=kind))
    actor.session.commit()  # a check may read its inputs' files, in a transaction of its own
    if request.kind.check:
        request.kind.check(actor, project_id, request.parameters, request.inputs)
    is_new = runs.find(actor, project_id, key := request.key) is None
    run = store(actor, project_id, request, key, background)
    if is_new and not background:
        _log(actor, "run.request", run)
    actor.session.commit()
    if run.status == "queued":
        delivery.deliver()
    return run


def follow_up(actor: Actor, run: Run) -> None:
    """Queue the runs that follow this finished one by themselves. The caller commits and delivers."""
    for kind in () if run.reproduces else kinds().values():
        if run.kind in kind.follows and projects.may(actor, run.project_id, kind.role):
            for values in kind.follows[run.kind](run):
                request = prepare(actor, kind.name, values)
                store(actor, run.project_id, request, request.key, background=True)


def _log(actor: Actor, action: str, run: Run) -> None:
    activity.record(actor, run.project_id, action, run=run.id, label=describe(run), url=page_of(run))


def cancel(actor: Actor, run_id: str) -> Run:
    run = runs.cancel(actor, run_id)
    _log(actor, "run.cancel", run)
    return run


def retry(actor: Actor, run_id: str) -> Run:
    run = runs.retry(actor, run_id)
    _log(actor, "run.retry", run)
    actor.session.commit()
    delivery.deliver()
    return run


def record(
    actor: Actor,
    project_id: str,
    kind: str,
    values: dict[str, Any],
    result: dict[str, Any],
    files: dict[str, Iterable[bytes]] | None = None,
) -> Run:
    """Store work that this process has done, such as an upload, as a finished run. The caller commits."""
    request = prepare(actor, kind, values)
    run = store(actor, project_id, request, request.key)
    session = actor.session
    if attempts.claim(session, run.id):
        for name, parts in (files or {}).items():
            for position, data in enumerate(piece for part in parts for piece in pieces(part)):
                session.add(
                    Chunk(run_id=run.id, attempt=run.attempt, name=name, position=position, data=data)
                )
                session.flush()
        attempts.finish(session, run, result=result, versions=package_versions(), started_at=now())
        session.refresh(run)
        follow_up(actor, run)
        _log(actor, "run.request", run)
    return run
