"""What the kinds that study a prompt share."""

from typing import Annotated

from pydantic import AfterValidator, Field

from topolens.i18n import _
from topolens.workers.kind import ModelName

PAGE = "/projects/{project}/prompts?run={run}"


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError(_("The text holds a null character."))
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError(_("It is empty."))
    return text


Text = Annotated[str, Field(max_length=100_000), AfterValidator(_storable)]
Prompt = Annotated[Text, AfterValidator(_filled)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_storable)]
Subject = Annotated[
    str, ModelName(), Field(min_length=1, max_length=500, description="A causal language model.")
]
