"""Token attributes that were added to a corpus after it was read.

Such a run names the `attribute` and the original `corpus` run in its result. Its file `corpus` is that corpus
with the attribute added, so every graph of the original can be coloured by it.
"""

from sqlalchemy import select

from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor


def added_attributes(actor: Actor, corpus_run: Run) -> dict[str, Run]:
    """By name; of two runs that use one name, the later."""
    projects.require(actor, corpus_run.project_id)
    query = (
        select(Run)
        .filter_by(project_id=corpus_run.project_id, status="done", reproduces=None)
        .order_by(Run.finished_at)
    )
    query = query.where(Run.kind.in_(CORPUS_KINDS))
    found = [run for run in actor.session.scalars(query) if run.result.get("corpus") == corpus_run.id]
    return {run.result["attribute"]: run for run in found}
