"""Alembic's entry point."""

from contextlib import nullcontext
from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from topolens.models.database import engine
from topolens.models.schema import all_tables


def render_item(kind: str, item: Any, autogen: Any) -> str | Literal[False]:
    # A migration must not depend on types that may change after it.
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


given = context.config.attributes.get("connection")
with nullcontext(given) if given else engine().begin() as connection:
    context.configure(connection, target_metadata=all_tables(), render_as_batch=True, render_item=render_item)
    context.run_migrations()
