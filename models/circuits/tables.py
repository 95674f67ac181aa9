from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from topolens.models.schema import Base, Created, Id, ProjectId, UserId


class CircuitMark(Base):
    """A pinned node, whose name is its id, or a named group of nodes. The whole project shares them."""

    __tablename__ = "circuit_marks"
    __table_args__ = (UniqueConstraint("run_id", "is_group", "name"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    author_id: Mapped[UserId]
    is_group: Mapped[bool]
    name: Mapped[str]
    nodes: Mapped[list[Any]]
    created_at: Mapped[Created]


class TrainingCheckpoint(Base):
    """A piece of an unfinished training run's state. Unlike the run's files, it outlives its attempt."""

    __tablename__ = "training_checkpoints"
    __table_args__ = ({"info": {"stays": True}},)

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    serial: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    last: Mapped[bool]  # is written last, so a checkpoint that has it is whole
    data: Mapped[bytes]
