"""The settings of fine-tuning, shared by Python, runs, the API and the command line."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topolens.errors import InputError
from topolens.i18n import N_, _

MOST_EPOCHS = 30


class TuningSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    label: str = Field(min_length=1, max_length=200, description=N_("The attribute that the model learns."))
    epochs: int = Field(
        3, ge=1, le=MOST_EPOCHS, description=N_("How many times the model reads every labelled sentence.")
    )
    held_out: float = Field(
        0.0,
        ge=0,
        le=0.5,
        description=N_("The share of sentences kept out of training, if there is no validation corpus."),
    )
    learning_rate: float = Field(
        1e-4, gt=0, le=0.1, description=N_("The size of the steps at their peak, a tenth into training.")
    )
    batch_size: int = Field(16, ge=1, le=256, description=N_("Sentences per step, on average."))
    seed: int = Field(0, ge=0, lt=2**31, description=N_("Of the split, the order and the dropout."))


def checked_settings(**values: Any) -> TuningSettings:
    try:
        return TuningSettings(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        message = _("The fine-tuning setting {name} is not valid: {cause}.")
        raise InputError(message.format(name=fault["loc"][0], cause=fault["msg"])) from None
