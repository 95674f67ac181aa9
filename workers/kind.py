"""What a kind of run is, and the one table of them that feeds the pages, the HTTP API and the CLI."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from topolens.errors import InputError
from topolens.features import feature_modules
from topolens.i18n import _
from topolens.models.runs.tables import Run
from topolens.models.team.tables import Role

# A worker keeps one process for each, so that slow work never holds up quicker work.
Lane = Literal["instant", "short", "long"]
LANES: tuple[Lane, ...] = get_args(Lane)

Model = TypeVar("Model", bound=BaseModel)


class Parameters(BaseModel):
    """The base of each kind's parameters. A field named `seed` is recorded as the run's seed."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FromRun:
    """In `Annotated`: the field holds an input run's id, or a list of them, of the kinds named if any."""

    def __init__(self, *kinds: str) -> None:
        self.kinds = kinds


class FromTarget:
    """In `Annotated`: the field holds a target's id, and the target's run is an input."""


class ModelName:
    """In `Annotated`: the field names a model, which the author must be allowed to use."""


@dataclass(frozen=True)
class Kind:
    name: str
    title: str  # marked with N_
    parameters: type[BaseModel]
    execute: str | None  # "module:function", from a Job to the result; None if it cannot be asked for
    lane: Lane | Callable[[Any, dict[str, Run]], Lane] = "short"  # a function gets parameters and inputs
    role: Role = "editor"  # the least that may ask for it
    summary: str = ""  # filled from the parameters, as in "layer {layer}"; marked with N_
    page: str = "/projects/{project}/runs/{run}"  # where it is shown; {project} and {run} are filled in
    check: Callable[..., None] | None = None  # (actor, project_id, parameters, inputs); raises to refuse
    # By kind: when such a run finishes, the parameters of the runs of this kind to start in the background.
    follows: Mapping[str, Callable[[Run], Iterable[dict[str, Any]]]] = field(default_factory=dict)


@cache
def kinds() -> dict[str, Kind]:
    return {
        kind.name: kind for module in feature_modules("topolens.workers", "kinds") for kind in module.KINDS
    }


def kind_named(name: str) -> Kind:
    if name not in kinds():
        message = _("There is no run kind “{name}”. The kinds are: {known}.")
        raise InputError(message.format(name=name, known=", ".join(kinds())))
    return kinds()[name]


def validated(model: type[Model], values: Any) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        causes = {str(each["loc"][0]) if each["loc"] else "": each["msg"] for each in error.errors()}
        raise InputError(
            "; ".join(f"{name}: {cause}".lstrip(": ") for name, cause in causes.items())
        ) from None


def marked(parameters: BaseModel, marker: type) -> Iterator[tuple[str, Any, Any]]:
    """The name, value and marker of each filled field that has a marker of this class."""
    for name, declared in type(parameters).model_fields.items():
        for mark in declared.metadata:
            if isinstance(mark, marker) and (value := getattr(parameters, name)) is not None:
                yield name, value, mark


def describe(run: Run) -> str:
    kind = kinds()[run.kind]
    if not kind.summary:
        return _(kind.title)
    parameters = kind.parameters.model_construct(**run.parameters)  # fills defaults that came later
    return f"{_(kind.title)}: {_(kind.summary).format(**dict(parameters))}"


def page_of(run: Run) -> str:
    return kinds()[run.kind].page.format(project=run.project_id, run=run.id)
