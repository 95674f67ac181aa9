"""Run a chain again from its source, reusing nothing, and compare each step with its original."""

from dataclasses import replace

from sqlalchemy import select

from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.keeping.ids import ids_in, renamed
from topolens.models.notes.tables import Note
from topolens.models.provenance import lineage, reproductions, reviews
from topolens.models.provenance.activity import record
from topolens.models.provenance.tables import Reproduction, Step
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.schema import fingerprint, new_id
from topolens.models.targets import targets
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers import delivery, submit
from topolens.workers.kind import describe


def _checked(actor: Actor, run: Run) -> submit.Request:
    """The actor must be allowed to ask for the run anew, with its models and any LLM."""
    if run.status != "done":
        raise InputError(_("“{run}” has no result to reproduce.").format(run=describe(run)))
    request = submit.prepare(actor, run.kind, run.parameters)
    if request.kind.execute and request.kind.check:
        request.kind.check(actor, run.project_id, request.parameters, request.inputs)
    return request


def _rerun(
    actor: Actor, run: Run, request: submit.Request, twins: dict[str, str], reproduction_id: str
) -> Run:
    """`twins` gives the ids of the reruns so far, and of the targets in them, by their originals' ids."""
    named = select(Target).where(Target.id.in_(ids_in(run.parameters)), Target.run_id.in_(twins))
    for target in actor.session.scalars(named).all():
        there = runs.get(actor, twins[target.run_id])
        twins[target.id] = targets.point_at(
            actor, there, target.kind, renamed(target.anchor, twins), target.stored_label
        ).id
    parameters = request.kind.parameters.model_validate(
        renamed(request.parameters.model_dump(mode="json"), twins)
    )
    inputs = {name: runs.get(actor, twins[source.id]) for name, source in request.inputs.items()}
    # Work that an input's size assigns to a lane would go to the slowest, as the reruns have no result yet.
    kind = replace(request.kind, lane=run.lane)  # type: ignore[arg-type]
    key = fingerprint([reproduction_id, run.id])
    return submit.store(
        actor, run.project_id, submit.Request(kind, parameters, inputs), key, reproduces=run.id
    )


def reproduce(actor: Actor, subject: Run | Note) -> Reproduction:
    """Queue the chain behind a run, or behind all that a finding cites, and commit."""
    project_id = projects.require(actor, subject.project_id, "editor").id
    chain = lineage.chain(actor, reviews.runs_of(subject) if isinstance(subject, Note) else [subject])
    actor.session.commit()  # a check may read its inputs' files, in a transaction of its own
    requests = [_checked(actor, run) for run in chain]
    made = Reproduction(id=new_id(), project_id=project_id, subject_id=subject.id, author=actor.user)
    twins: dict[str, str] = {}
    for position, (run, request) in enumerate(zip(chain, requests, strict=True)):
        rerun = _rerun(actor, run, request, twins, made.id) if request.kind.execute else run
        twins[run.id] = rerun.id
        asked = submit.prepare(actor, "comparison", {"first": run.id, "second": rerun.id})
        comparison = submit.store(
            actor, project_id, asked, fingerprint([made.id, asked.key]), reproduces=run.id
        )
        made.steps.append(
            Step(position=position, original_id=run.id, rerun_id=rerun.id, comparison_id=comparison.id)
        )
    actor.session.add(made)
    actor.session.flush()
    label = subject.current.claim if isinstance(subject, Note) else describe(subject)
    record(
        actor, project_id, "run.reproduce", subject=subject.id, label=label, url=reproductions.url_of(made)
    )
    actor.session.commit()
    delivery.deliver()
    return made
