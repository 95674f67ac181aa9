"""A project's cache of model work on single tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from topolens.models.agents.tables import TokenWork
from topolens.models.database import get_or_insert, transaction


@dataclass(frozen=True)
class ProjectStore:
    project_id: str

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        query = select(TokenWork).filter_by(project_id=self.project_id).where(TokenWork.key.in_(keys))
        with transaction() as session:
            return {row.key: row.value[0] for row in session.scalars(query)}

    def put(self, values: dict[str, Any]) -> None:
        with transaction() as session:
            for key in sorted(values):  # one order, so that two workers cannot deadlock
                get_or_insert(
                    session, TokenWork, {"project_id": self.project_id, "key": key}, value=[values[key]]
                )
