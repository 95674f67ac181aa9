"""What the mapper page shows. It is the page's query string, and the API takes the same."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from topolens.analysis.mapper.settings import MapperSettings
from topolens.workers.mapper.kinds import Layer, ProjectionMethod


class View(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    graph: str | None = Field(
        default=None, description="A stored graph. Any setting below changes it into a draft."
    )
    embedding: str | None = Field(
        default=None, description="In place of `graph`: start from the default settings."
    )
    layer: Layer | None = None
    kind: str | None = None
    lens: str | None = None
    cover: str | None = None
    intervals: str | None = None
    overlap: str | None = None
    min_points: str | None = None
    eps: str | None = None
    metric: str | None = None

    colour: str | None = Field(
        default=None, description="An attribute, `word`, `:lens`, `:stability` or `run:ID`."
    )
    size: Literal["count", "constant"] = "count"
    width: Literal["jaccard", "constant"] = "jaccard"
    jaccard: float = Field(
        default=0, ge=0, le=1, description="Edges with a lower Jaccard index are left out."
    )
    layout: Literal["force", "anchored"] = "force"
    projection: ProjectionMethod | None = None
    search: str = Field(
        default="", max_length=1000, description="Words, lemmas or labels, or `attribute=value`."
    )
    only: bool = Field(default=False, description="Leave out the nodes that the search does not match.")

    select: str = Field(
        default="", description="`node:3`, `edge:3-7`, `path:3-7-9`, `component:0` or `tokens:TARGET`."
    )
    compare: str = Field(default="", description="A second selection.")

    def changed_settings(self) -> dict[str, Any]:
        return self.model_dump(include={"layer", *MapperSettings.model_fields}, exclude_none=True)


class DetailsView(View):
    part: str = Field(default="", description="Of an edge, a path or a comparison: 0, 1 or 2.")
    find: str = Field(default="", max_length=1000, description="Only the sentences that have this text.")
    order: Literal["corpus", "word", "label", "left", "right"] = "corpus"
    page: int = Field(default=0, ge=0)
