from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from topolens.models.schema import Base


class DraggedNode(Base):
    """Where someone put a node. The layout that the run stored stays as it is."""

    __tablename__ = "dragged_nodes"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    node: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    x: Mapped[float]
    y: Mapped[float]
