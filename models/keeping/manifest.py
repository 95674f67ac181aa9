"""What a bundle says about itself. docs/keeping.md describes the format."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

FORMAT = 1
NAME = "manifest.json"
SUFFIX = ".topolens"

RowId = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Person(BaseModel):
    id: RowId
    name: str = Field(max_length=1000)
    role: str | None  # None for someone who has left the project
    is_stand_in: bool


class Manifest(BaseModel):
    kind: Literal["topolens project"]
    format: int
    exported_at: AwareDatetime
    id: RowId
    name: str = Field(min_length=1, max_length=200)
    description: str = Field(max_length=100_000)
    created_at: AwareDatetime
    people: list[Person] = Field(max_length=10_000)
    rows: dict[str, int]  # by table


def rows_file(table: str) -> str:
    return f"tables/{table}.jsonl"
