from typing import Annotated

from pydantic import Field, field_validator

from topolens.analysis.corpus.corpus import attribute_name
from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.corpus.stored import CORPUS_KINDS, load_corpus
from topolens.models.mapper.stored import root_corpus
from topolens.models.runs.tables import Run
from topolens.models.sessions.sessions import MAX_ITEMS
from topolens.models.targets import targets
from topolens.models.targets.tables import TOKEN_KINDS
from topolens.models.team.actor import Actor
from topolens.workers.kind import FromRun, Kind, Parameters


class TargetValue(Parameters):
    target: str
    value: str = Field(min_length=1, max_length=200)


class AttributeParameters(Parameters):
    corpus: Annotated[str, FromRun(*CORPUS_KINDS)]
    name: str = Field(max_length=100)
    graphs: Annotated[list[str], FromRun("graph")] = Field(description="The graphs that the targets are on.")
    values: list[TargetValue] = Field(min_length=1, max_length=MAX_ITEMS)

    @field_validator("name")
    @classmethod
    def _as_kept(cls, name: str) -> str:
        return attribute_name(name)


def _check(actor: Actor, project_id: str, asked: AttributeParameters, inputs: dict[str, Run]) -> None:
    for each in asked.values:
        target = targets.get(actor, each.target)
        if target.kind not in TOKEN_KINDS or target.run_id not in asked.graphs:
            raise InputError(_("“{label}” is not part of one of these graphs.").format(label=target.label))
    if any(root_corpus(run).id != root_corpus(inputs["corpus"]).id for run in inputs.values()):
        raise InputError(_("An attribute belongs to one corpus, but these graphs come from others too."))
    if not asked.name:
        raise InputError(_("Give the attribute a name."))
    if asked.name in load_corpus(inputs["corpus"]).tokens:
        raise InputError(_("The corpus already has “{name}”. Choose another name.").format(name=asked.name))


KINDS = [
    Kind(
        "attribute",
        N_("Added attribute"),
        AttributeParameters,
        "topolens.workers.sessions.attribute:derive",
        lane="instant",
        summary="{name}",
        page="/projects/{project}/corpora/{run}",
        check=_check,
    )
]
