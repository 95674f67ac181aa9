from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from topolens.i18n import N_, reworded
from topolens.models.runs.tables import Run
from topolens.models.schema import Base, Created, Id, ProjectId

TOKEN_KINDS = {
    "node": N_("Node"),
    "edge": N_("Edge"),
    "path": N_("Path"),
    "component": N_("Component"),
    "tokens": N_("Set"),
}


class Target(Base):
    """A part of a run's result. Pointing twice at the same part gives the same row."""

    __tablename__ = "targets"
    __table_args__ = (UniqueConstraint("run_id", "key"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    kind: Mapped[str]
    anchor: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # which part; it may list many tokens
    key: Mapped[str]
    stored_label: Mapped[str] = mapped_column("label")  # in English for a set of tokens
    created_at: Mapped[Created]

    run: Mapped[Run] = relationship()

    @property
    def label(self) -> str:
        """A few words that name it in a list."""
        # Other labels can hold a prompt, which must not be taken for one of our messages.
        return reworded(self.stored_label) if self.kind in TOKEN_KINDS else self.stored_label
