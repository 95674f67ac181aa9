"""The explanation that every explainer writes and every checker reads. All of it is JSON-ready."""

from dataclasses import dataclass, field, replace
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
    checked_text: str | None = None  # the text that `checks` were made on, if they were recorded with it

    def __post_init__(self) -> None:
        if self.checked_text not in (None, self.text):
            object.__setattr__(self, "checks", [])
            object.__setattr__(self, "checked_text", None)

    @property
    def standing_claims(self) -> list[Claim]:
        """The claims that the text still makes."""
        return [claim for claim in self.claims if claim.text and claim.text in self.text]

    @property
    def has_free_text(self) -> bool:
        """Whether the text says anything besides its claims."""
        rest = self.text
        for claim in self.standing_claims:
            rest = rest.replace(claim.text, "")
        return bool(rest.strip())

    def checked(self, checks: list[Check]) -> "Explanation":
        """With checks that any later change of the text voids."""
        return replace(self, checks=checks, checked_text=self.text)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Explanation":
        """The inverse of `dataclasses.asdict`."""
        claims = [Claim(**claim) for claim in data.get("claims", [])]
        checks = [Check(**check) for check in data.get("checks", [])]
        return cls(**{**data, "claims": claims, "checks": checks})
