"""What can be chosen for a trace, an intervention and a transcoder. Free of torch, for forms and runs."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topolens.errors import InputError

MAX_TOKENS = 256
Recipe = Literal["top-k", "elia"]
BATCHES = {"top-k": 512, "elia": 16 * 48}  # tokens in a step
STEPS = {"top-k": 432, "elia": 1500}
ELIA_FEATURES, MOST_AUTOMATIC_FEATURES = 512, 4096
PASSES = 3  # over each piece of text


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TraceSettings(Settings):
    chat: bool = Field(False, description="Put the prompt in the model's chat template.")
    budget: int = Field(2048, ge=1, le=8192, description="How many features become nodes before pruning.")
    node_threshold: float = Field(0.8, gt=0, le=1, description="The share of influence that nodes keep.")
    edge_threshold: float = Field(0.98, gt=0, le=1, description="The share of influence that edges keep.")


class InterventionSettings(Settings):
    factor: float = Field(0, ge=-100, le=100, description="Multiplies the activations; 0 ablates.")
    contrast: str | None = Field(None, max_length=100_000, description="Patch from this prompt instead.")
    draws: int = Field(20, ge=20, le=500, description="Of each kind of random control.")
    seed: int = Field(0, ge=0, lt=2**31)


class TrainingSettings(Settings):
    recipe: Recipe = "top-k"
    features: int | None = Field(
        None, ge=8, le=16_384, description="In a layer. By default one for each neuron, or 512 for elia."
    )
    active: int = Field(30, ge=1, le=512, description="For top-k: the mean L0 of a layer.")
    skip: bool = Field(False, description="Add a linear map from each MLP's input to its output.")
    steps: int | None = Field(None, ge=1, le=1_000_000, description="By default 432, or 1,500 for elia.")
    seed: int = Field(0, ge=0, lt=2**31)


Chosen = TypeVar("Chosen", bound=Settings)


def checked(settings: type[Chosen], values: dict[str, Any]) -> Chosen:
    try:
        return settings(**values)
    except ValidationError as error:
        raise InputError("; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
