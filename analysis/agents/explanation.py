"""The explanation that every explainer writes and every checker reads. All of it is JSON-ready."""

from dataclasses import dataclass, field
from typing import Any, Literal

Writer = Literal["built-in", "llm", "person"]


@dataclass(frozen=True)
class Claim:
    """One thing that an explanation asserts."""

    kind: str
    text: str  # the words of the explanation that state it; once they are edited away it no longer counts
    data: dict[str, Any] = field(default_factory=dict)  # the assertion, independent of language


@dataclass(frozen=True)
class Check:
    """One test that an explanation faced."""

    name: str
    passed: bool | None  # None when the test could not be made
    summary: str
    score: float | None = None
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Explanation:
    text: str
    keywords: list[str]
    claims: list[Claim] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)  # what it was made from
    writer: Writer = "built-in"
    writer_model: str | None = None
    checks: list[Check] = field(default_factory=list)
