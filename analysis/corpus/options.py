"""What the user may say about a file. Everything left out is worked out from the file."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topolens.errors import InputError
from topolens.i18n import _

Format = Literal["conllu", "conll", "csv", "xlsx", "parquet", "jsonl", "text", "lines"]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Format | None = Field(
        default=None, description="`csv` covers any separator; `lines` is a sentence a line."
    )
    columns: dict[str, str | None] | None = Field(
        default=None,
        description="What a column holds, by its header: word, sentence, tokens, focus, sentence_id, "
        "position, attribute or ignore. Any other text renames an attribute.",
    )
    tag: bool = Field(default=False, description="Add model-labelled parts of speech and lemmas (English).")
    keep_unclear: bool = Field(
        default=False, description="Keep a row whose focus is unclear, without a focus."
    )
    brackets: bool | None = Field(default=None, description="Whether [brackets] mark the focus.")
    header: bool = Field(default=True, description="Whether a table starts with the names of its columns.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    encoding: str | None = Field(default=None, description="The encoding of a text file, such as cp1250.")

    @classmethod
    def of(cls, /, **options: Any) -> "ReadOptions":
        try:
            return cls(**options)
        except ValidationError as error:
            first = error.errors()[0]
            message = _("The option “{name}” cannot be used: {cause}.")
            raise InputError(message.format(name=first["loc"][0], cause=first["msg"])) from error
