from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from topolens.analysis.corpus.focus import typed_sentence
from topolens.analysis.embeddings.pooling import Pooling
from topolens.analysis.mapper.settings import MapperSettings
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.i18n import N_
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.mapper.stored import EMBEDDING_KINDS, check_layer, layers_by_interest
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.corpus.estimating import check_embedding
from topolens.workers.kind import FromRun, Kind, Lane, ModelName, Parameters

Layer = Annotated[int, Field(ge=0, le=1000)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
ProjectionMethod = Literal["pca", "mds", "tsne", "umap"]


class EmbeddingParameters(Parameters):
    corpus: Annotated[str, FromRun(*CORPUS_KINDS)]
    model: Annotated[str, ModelName()] = Field(DEFAULT_ENCODER, min_length=1, max_length=1000)
    layers: list[Layer] | None = Field(None, min_length=1, description="By default, 1 to the last.")
    where: str | None = Field(None, max_length=10_000, description="`role`, `upos=ADP,SCONJ` or `*`.")
    pooling: Pooling = "mean"

    @field_validator("layers")
    @classmethod
    def _in_order(cls, layers: list[int] | None) -> list[int] | None:
        return layers and sorted(set(layers))


class GraphParameters(MapperSettings):
    embedding: Annotated[str, FromRun(*EMBEDDING_KINDS)]
    layer: Layer
    seed: Seed = Field(0, description="Of the layout.")

    def settings(self) -> MapperSettings:
        return MapperSettings(**self.model_dump(include=set(MapperSettings.model_fields)))


class ProjectionParameters(Parameters):
    embedding: Annotated[str, FromRun(*EMBEDDING_KINDS)]
    layer: Layer
    method: ProjectionMethod = "pca"
    seed: Seed = 0


class LandingParameters(Parameters):
    graph: Annotated[str, FromRun("graph")]
    sentence: str = Field(max_length=5000, description="With one word in [brackets].")


def _check_sentence(
    actor: Actor, project_id: str, parameters: LandingParameters, inputs: dict[str, Run]
) -> None:
    typed_sentence(parameters.sentence)


def _check_layer(actor: Actor, project_id: str, parameters: Any, inputs: dict[str, Run]) -> None:
    if inputs["embedding"].status == "done":
        check_layer(inputs["embedding"], parameters.layer)


def _lane_by_size(parameters: Any, inputs: dict[str, Run]) -> Lane:
    tokens = inputs["embedding"].result.get("tokens", float("inf"))
    if tokens <= 10_000 and getattr(parameters, "method", "pca") == "pca":
        return "instant"
    return "short" if tokens <= 100_000 and getattr(parameters, "method", "pca") == "pca" else "long"


def _each_layer(embedding: Run) -> list[dict[str, Any]]:
    return [{"embedding": embedding.id, "layer": layer} for layer in layers_by_interest(embedding)]


KINDS = [
    Kind(
        "embedding",
        N_("Embedding"),
        EmbeddingParameters,
        "topolens.workers.mapper.embedding:embed",
        lane="long",
        summary="{model}",
        page="/projects/{project}/mapper?embedding={run}",
        check=check_embedding,
    ),
    Kind(
        "graph",
        N_("Mapper graph"),
        GraphParameters,
        "topolens.workers.mapper.graphs:build",
        lane=_lane_by_size,
        summary=N_("layer {layer}, eps {eps}"),
        page="/projects/{project}/mapper?graph={run}",
        check=_check_layer,
        follows=dict.fromkeys(EMBEDDING_KINDS, _each_layer),
    ),
    Kind(
        "projection",
        N_("Projection"),
        ProjectionParameters,
        "topolens.workers.mapper.graphs:project",
        lane=_lane_by_size,
        role="annotator",
        summary=N_("{method} of layer {layer}"),
        check=_check_layer,
    ),
    Kind(
        "landing",
        N_("Typed sentence"),
        LandingParameters,
        "topolens.workers.mapper.landing:land",
        role="annotator",
        summary="{sentence}",
        check=_check_sentence,
    ),
]
