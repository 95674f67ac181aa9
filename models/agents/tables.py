from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.models.schema import Base, Created, Id, ProjectId, UserId
from topolens.models.team.tables import User


class LLMConsent(Base):
    """An owner's leave to send the project's text to one host."""

    __tablename__ = "llm_consents"
    __table_args__ = ({"info": {"stays": True}},)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    host: Mapped[str | None]  # None once it is withdrawn
    token_limit: Mapped[int] = mapped_column(BigInteger)


class PromptVersion(Base):
    """Never changed, so that a run can name the prompts that it used. Version 0 is the defaults."""

    __tablename__ = "prompt_versions"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    templates: Mapped[dict[str, Any]]  # those that differ from the defaults
    labels: Mapped[bool]  # whether prompts show gold labels
    author_id: Mapped[UserId]
    created_at: Mapped[Created]

    author: Mapped[User] = relationship()


class LLMExchange(Base):
    __tablename__ = "llm_exchanges"
    __table_args__ = (Index(None, "project_id", "key"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    # What was spent stays counted when its run is deleted.
    run_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)
    # Empty for a reply that was reused or imported: such a row costs nothing, and is never served again.
    key: Mapped[str] = mapped_column(default="", info={"stays": True})
    model: Mapped[str]
    purpose: Mapped[str]
    system: Mapped[str]
    user: Mapped[str]
    reply: Mapped[str]
    prompt_tokens: Mapped[int]
    reply_tokens: Mapped[int]
    error: Mapped[str | None]
    created_at: Mapped[Created]


class TokenWork(Base):
    """A token's perturbations, substitutes or perturbed vectors, shared by all graphs of a project."""

    __tablename__ = "token_work"
    __table_args__ = ({"info": {"stays": True}},)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[list[Any]]
