"""What a session asks, and which values answer it. Every value is text."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from topolens.errors import InputError
from topolens.i18n import N_, _
from topolens.models.notes.content import MAX_WORD, distinct, folded

ACCEPT = "accept"  # any other answer about an explanation is its corrected text
MAX_ANSWER = 2000
KIND_NAMES = {
    "label": N_("Label"),
    "rating": N_("Rating"),
    "explanation": N_("Accept or correct the explanation"),
    "text": N_("Free text"),
}


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["label", "rating", "explanation", "text"]
    prompt: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
    options: list[Annotated[str, Field(max_length=MAX_WORD)]] = Field(
        [], max_length=500, description="The labels to choose from. Without any, people type their own."
    )
    scale: int = Field(5, ge=2, le=9, description="The highest rating; the lowest is 1.")

    @field_validator("options")
    @classmethod
    def _once_each(cls, options: list[str]) -> list[str]:
        return distinct(options)

    @property
    def choices(self) -> list[str]:
        if self.kind == "rating":
            return [str(step) for step in range(1, self.scale + 1)]
        return self.options if self.kind == "label" else []

    def accepted(self, typed: str, explanation: dict[str, Any] | None = None) -> str:
        """The value as it is stored. Only free text may be empty."""
        value = " ".join(typed.split()) if self.kind == "label" else typed.strip()
        if not value and self.kind != "text":
            raise InputError(_("Answer “{prompt}” first.").format(prompt=self.prompt))
        if len(value) > (limit := MAX_WORD if self.kind == "label" else MAX_ANSWER):
            message = _("An answer to “{prompt}” holds up to {limit:,} characters.")
            raise InputError(message.format(prompt=self.prompt, limit=limit))
        if self.kind == "explanation":
            if explanation is None:
                raise InputError(_("The explanation has not been written yet. Try again in a moment."))
            if value == explanation["text"].strip():
                raise InputError(_("The correction is the same as the explanation. Change it, or accept it."))
            return ACCEPT if folded(value) == ACCEPT else value
        matching = [choice for choice in self.choices if folded(choice) == folded(value)]
        if self.choices and not matching:
            message = _("“{value}” is not a choice for “{prompt}”. The choices are: {choices}.")
            raise InputError(message.format(value=value, prompt=self.prompt, choices=", ".join(self.choices)))
        return matching[0] if matching else value

    def category(self, value: str) -> Any:
        """What agreement is measured on. Any two corrections agree that the explanation needed one."""
        if self.kind == "explanation":
            return value == ACCEPT
        return int(value) if self.kind == "rating" else folded(value)
